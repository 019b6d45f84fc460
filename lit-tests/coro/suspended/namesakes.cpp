// Static coroutines of one name each have their own table, in one file or in a
// shared library, and after ThinLTO has renamed them.
// RUN: %support
// DEFINE: %{compile} = clang++ -std=c++20 -O2 -I%S/Inputs -I%S/../run/Inputs \
// DEFINE:   --config=%tree/share/wasmlower/coroutines.cfg %S/Inputs/namesake.cpp
// DEFINE: %{lto} = --config=%tree/share/wasmlower/lto.cfg -flto=thin
// RUN: %{compile} -DSTART=first -DVARIABLE=one -DVALUE=1 %{lto} -c -o %t.1.o
// RUN: %{compile} -DSTART=second -DVARIABLE=two -DVALUE=2 %{lto} -c -o %t.2.o
// RUN: %{compile} -DSTART=third -DVARIABLE=three -DVALUE=3 -gsplit-dwarf -c -o %t.3.o
// RUN: %{compile} -DSTART=fourth -DVARIABLE=four -DVALUE=4 -fPIC -shared -o %t.so
// RUN: %build -O2 %{lto} %s %t.1.o %t.2.o %t.3.o %t.so -rdynamic -o %t && %debug %s %t

#include "tasks.h"

void first(void *volatile &), second(void *volatile &);
void third(void *volatile &), fourth(void *volatile &);
void *volatile frames[4];

int main() {
  first(frames[0]), second(frames[1]), third(frames[2]), fourth(frames[3]);
  probe();
}

// COMMAND: coro-locals frames[0]
// CHECK: {{^}}one = 1
// COMMAND: coro-locals frames[1]
// CHECK: {{^}}two = 2
// COMMAND: coro-locals frames[2]
// CHECK: {{^}}three = 3
// COMMAND: coro-locals frames[3]
// CHECK: {{^}}four = 4
