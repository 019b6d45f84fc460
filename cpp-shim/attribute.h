// Apart from shim.h, because attribute.cpp is compiled without the bridge.
#pragma once

namespace wasmlower {
void registerClangAttribute();
} // namespace wasmlower
