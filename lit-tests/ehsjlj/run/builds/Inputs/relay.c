__attribute__((noinline)) void relay(void (*volatile callback)(void)) {
  callback();
}
