// Runs `work` until it returns or calls `stop`. Returns whether it was stopped.
int protect(void (*work)(void));
void stop(void);
