/* The tests build this without the plugin. */
int puts(const char *);

void apply(void (*callback)(void)) {
  callback();
  puts("ran on");
}

void apply_twice(void (*callback)(void)) {
  callback();
  callback();
}

void (*find_apply_twice(void))(void (*)(void)) { return apply_twice; }
