__attribute__((noinline)) static void in_tail(void (*visit)(void)) { visit(); }

void each(void (*visit)(void)) { in_tail(visit); }
