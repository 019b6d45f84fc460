// The plugin has the backend fix irreducible loops only where there are some.
// The object is the same as if the backend had searched every function.
// RUN: %agree %s
// DEFINE: %{compile} = %portable -O2 -c %s
// RUN: %{compile} -o %t.spared.o
// From LLVM 23 the search is fast, and the plugin leaves it alone.
// RUN: %{compile} -o %t.searched.o %if !llvm-23+ %{ -mllvm -wasm-disable-fix-irreducible-control-flow-pass=false %}
// RUN: cmp %t.spared.o %t.searched.o

#include <stdio.h>

__attribute__((noinline)) void two_entries(int count) {
  if (count % 2)
    goto odd;
even:
  printf("even %d\n", count--);
odd:
  printf("odd %d\n", count--);
  if (count > 0)
    goto even;
}

int main(void) {
  for (volatile int count = 3; count < 5; count++)
    two_entries(count);
}
