// Stack objects stay alive when Emscripten leaves for its event loop, wherever
// they would with LLVM's pass: a wrapper frees the stack below it.
// DEFINE: %{agree} = %agree %s %S/Inputs/play.cpp --modes js-eh --levels 2,s
// RUN: %{agree} --run local --run other-file --run by-value --run after-setjmp | FileCheck %s
// RUN: %{agree} --run local --run other-file --at-link
// CHECK-COUNT-4: score 42

#include "Inputs/play.h"
#include <setjmp.h>

static void quiet() {}
void (*volatile step)() = quiet;

[[gnu::noinline, gnu::nothrow]] static void play_here() {
  Game game = {{0, 0, 0, 42}};
  run_forever(&game);
}

template <class Action> [[gnu::noinline]] void repeat(int times, Action play) {
  try {
    for (int i = 0; i < times; i++) {
      step();
      play();
    }
  } catch (...) {
  }
}

[[gnu::noinline]] static void after_setjmp(const Game &game) {
  jmp_buf failed;
  if (setjmp(failed))
    return;
  step();
  play_copy(game);
}

int main(int count, char **arguments) {
  static Game game = {{0, 0, 0, count * 21}};
  switch (arguments[1][0]) {
  case 'l':
    return repeat(count, [] { play_here(); }), 1;
  case 'o':
    return repeat(count, [] { play_elsewhere(); }), 1;
  case 'b':
    return repeat(count, [] { play_copy(game); }), 1;
  default:
    return after_setjmp(game), 1;
  }
}
