int puts(const char *);
void each(void (*visit)(void)) { visit(), puts("ran on"); }
