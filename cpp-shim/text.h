// Passing Rust's text to LLVM.
#pragma once

#include "rust/cxx.h"
#include "llvm/ADT/StringRef.h"

namespace wasmlower {

inline llvm::StringRef toRef(rust::Str Text) {
  return {Text.data(), Text.size()};
}

} // namespace wasmlower
