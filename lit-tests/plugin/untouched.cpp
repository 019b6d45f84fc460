// Code that needs no pass compiles to the same bytes with the plugin as
// without.
// DEFINE: %{flags} = -O2 -g -c %s
// RUN: clang %{flags} -o %t.stock.o
// RUN: clang %{flags} -o %t.ours.o -fpass-plugin=%plugin
// RUN: cmp %t.stock.o %t.ours.o
// REDEFINE: %{flags} = --target=wasm32-unknown-emscripten -mllvm -enable-emscripten-sjlj -O2 -g -c %s
// RUN: clang %{flags} -o %t.stock.o
// RUN: clang %{flags} -o %t.ours.o -fpass-plugin=%plugin
// RUN: cmp %t.stock.o %t.ours.o

thread_local int total;
int step(int);
void add(int count) {
  while (count--)
    total += step(count);
}
