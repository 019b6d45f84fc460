// Whatever the allocator, a destroyed coroutine is never counted as suspended,
// and a living one is never called destroyed.
// RUN: %support
// DEFINE: %{marked} = %build -O2 --config=%tree/share/wasmlower/coroutines.cfg %s -o %t
// DEFINE: %{bare} = %build -O2 %s -o %t
// DEFINE: %{sure} = %debug %s %t --check-prefixes=CHECK,SURE --implicit-check-not=unconfirmed
// DEFINE: %{unsure} = %debug %s %t --check-prefixes=CHECK,UNSURE --implicit-check-not='has been destroyed'

// RUN: %{marked} && %{sure}
// RUN: %{marked} %jemalloc && %{sure}
// RUN: %{marked} %S/../run/Inputs/pool.cpp && %{sure}
// RUN: %{marked} -DKEEPS_BLOCKS -static && %{sure}
// RUN: %{marked} --config=%tree/share/wasmlower/lto.cfg -flto=thin %jemalloc && %{sure}
// RUN: %{marked} -O0 -DOWN_DELETE && %{sure}

// Without the mark, only glibc's own heap can tell. That gives a block of this
// size its own pages, with almost a whole one to spare.
// RUN: %{bare} && %{sure}
// RUN: %{bare} -DSIZE=262094 && %{sure}
// RUN: %{bare} %jemalloc && %{unsure}
// RUN: %{bare} %S/../run/Inputs/pool.cpp && %{unsure}
// RUN: %{bare} -DKEEPS_BLOCKS && %{unsure}
// RUN: %{bare} -DOWN_DELETE && %{unsure}
// RUN: %{bare} -O0 -DOWN_FREE && %{unsure}

#include "tasks.h"
#include <cstdlib>

#ifndef SIZE
#define SIZE 8
#endif

// Methods of these names do not replace the libraries' functions.
struct Arena {
  [[gnu::used]] static void *operator new(size_t size) { return malloc(size); }
  [[gnu::used]] void free(void *block) { touch(block); }
};

// With any of these, a destroyed frame is still a block that glibc thinks is in
// use.
#ifdef OWN_FREE
extern "C" void free(void *block) noexcept { touch(block); }
#endif
#ifdef KEEPS_BLOCKS
struct Keeper {
  static void operator delete(void *block) { touch(block); }
};
void operator delete(void *block) noexcept { Keeper::operator delete(block); }
void operator delete(void *block, std::size_t) noexcept {
  Keeper::operator delete(block);
}
#endif
struct Links {
  Links() {}
#ifdef OWN_DELETE
  static void operator delete(void *block) { touch(block); }
#endif
};

void *volatile alive, *volatile destroyed;

[[gnu::noinline]] Linked<Links> connection(int id, void *volatile &frame) {
  char buffer[SIZE];
  touch(buffer);
  co_await Park{frame};
  touch(buffer);
  out(id);
}

int main() {
  std::coroutine_handle<> all[20];
  for (int id = 0; id < 20; id++) {
    all[id] = connection(id, id < 3 ? alive : destroyed).handle;
    all[id].resume();
  }
  for (int id = 3; id < 20; id++)
    all[id].destroy();
  probe();
}

// COMMAND: coro-list
// SURE:        {{^}}3 coroutines at
// UNSURE:      {{^}}20 unconfirmed frames at
// CHECK-NEXT:  #0 connection at
// SURE:        {{^}}3 suspended coroutines in all
// UNSURE:      {{^}}0 suspended coroutines in all
// UNSURE-NEXT: note: that leaves out 20 unconfirmed frames
// UNSURE-NEXT: note: an unconfirmed frame {{.*}} compile with coroutines.cfg

// COMMAND: coro-locals alive
// CHECK:  {{^}}id = 2
// UNSURE: note: an unconfirmed frame

// COMMAND: coro-locals destroyed
// SURE:   has been destroyed
// UNSURE: note: an unconfirmed frame
