/* The tests build this without the plugin. */
long write(int, const void *, unsigned long);

void apply(void (*callback)(void)) {
  callback();
  /* A lowered `puts` would notice the unwind, and print nothing. */
  write(1, "ran on\n", 7);
}

void apply_twice(void (*callback)(void)) {
  callback();
  callback();
}

void (*find_apply_twice(void))(void (*)(void)) { return apply_twice; }
