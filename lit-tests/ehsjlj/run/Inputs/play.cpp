#include "play.h"
#include <stdio.h>
#include <stdlib.h>
#ifdef __EMSCRIPTEN__
#include <emscripten.h>
#else
#define emscripten_set_main_loop_arg(frame, game, rate, forever) frame(game)
#define emscripten_cancel_main_loop() exit(0)
#endif

static void frame(void *game) {
  volatile char scratch[512];
  for (auto &byte : scratch)
    byte = 0x55;
  printf("score %d\n", static_cast<Game *>(game)->score[3]);
  emscripten_cancel_main_loop();
}

void run_forever(Game *game) {
  emscripten_set_main_loop_arg(frame, game, 0, true);
}

void play_elsewhere() {
  Game game = {{0, 0, 0, 42}};
  run_forever(&game);
}

void play_copy(Game game) { run_forever(&game); }
