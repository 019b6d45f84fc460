// Apart from shim.h, because clang.cpp is compiled without the bridge.
#pragma once

namespace wasmlower {
void extendClang();
} // namespace wasmlower
