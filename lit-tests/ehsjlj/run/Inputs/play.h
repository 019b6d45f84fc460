struct Game {
  int score[16];
};

// Each prints a score from the event loop, and does not return.
[[gnu::nothrow]] void run_forever(Game *game);
[[gnu::nothrow]] void play_elsewhere();
void play_copy(Game game);
