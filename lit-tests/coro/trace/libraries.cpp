// A chain passes through shared libraries, even those that export nothing else.
// One that was compiled without the config cuts it short, and the trace says
// so.
// RUN: echo '{ global: through; local: *; };' > %t.map
// RUN: %traced -O2 -DLIBRARY -fPIC -shared -Wl,--version-script=%t.map %s -o %t.traced.so
// RUN: clang++ -std=c++20 -O2 -g -DLIBRARY -fPIC -shared -I%include -I"%S/Inputs" %s -o %t.plain.so
// RUN: %traced -O2 -ffunction-sections -Wl,--gc-sections %s -o %t
// RUN: %t %t.traced.so | %symbolize | FileCheck %s --check-prefixes=CHECK,WHOLE
// RUN: %t %t.plain.so | %symbolize | FileCheck %s --check-prefixes=CHECK,CUT
// RUN: %traced -O2 -fuse-ld=lld -no-pie -Wl,--gc-sections,--icf=all %s -o %t
// RUN: %t %t.traced.so | %symbolize | FileCheck %s --check-prefixes=CHECK,WHOLE

#include "task.h"

// CHECK:      {{.*}} at task.h
// WHOLE-NEXT: through at libraries.cpp:[[#@LINE+5]]:
// WHOLE-NEXT: outer at libraries.cpp:
// CUT-NEXT:   cut short
// CHECK-NEXT: {{resume|main}} at
#ifdef LIBRARY
extern "C" Task through(Task next()) { co_await next(); }
#else
Task inner() {
  print_trace("trace");
  co_return;
}

Task outer(Task through(Task())) { co_await through(inner); }

int main(int, char **words) {
  void *library = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
  outer((Task (*)(Task()))dlsym(library, "through")).handle.resume();
}
#endif
