// A running coroutine's variables are whole, and its frame is found, when the
// frame's pointer has been spilled to the stack.
// RUN: %support
// RUN: %build -O2 %s -o %t && %debug %s %t
// RUN: llvm-dwarfdump --name=user %t | FileCheck %s --check-prefix=SPILLED
// RUN: %build -O2 -mllvm -wasmlower-coro=keep %s -o %t && %debug %s %t

// SPILLED: DW_OP_breg7 RSP+{{[0-9]+}}, DW_OP_deref

#include "tasks.h"
#include <string>

#define EVICT                                                                  \
  asm volatile("" ::                                                           \
                   : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "r8",    \
                     "r9", "r10", "r11", "r12", "r13", "r14", "r15")

[[gnu::noinline]] Task handle(int id) {
  std::string user = "user" + std::to_string(id);
  long wide[3] = {in(1), in(2), in(3)};
  touch(wide);
  co_await Tick{};
  EVICT;
  probe();
  EVICT;
  touch(&user), touch(wide);
  co_return id;
}

[[gnu::noinline]] Task serve(int id) { co_return co_await handle(id) + 1; }

int main() { serve(in(5)).run(); }

// COMMAND: p user
// CHECK: "user5"
// COMMAND: p wide[2]
// CHECK: {{[=)]}} 3{{$}}
// COMMAND: coro-backtrace
// CHECK:      #0 handle at
// CHECK-NEXT: #1 serve at
// COMMAND: coro-locals
// CHECK-DAG: {{^}}id = 5
// CHECK-DAG: {{^}}user = "user5"
