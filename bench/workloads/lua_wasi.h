// What Lua's `os` and `io` libraries ask for and WASI lacks. Force it into each
// of Lua's files with -include.
#ifdef __wasi__
#define _WASI_EMULATED_SIGNAL
#define _WASI_EMULATED_PROCESS_CLOCKS
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define L_tmpnam 1
#define tmpnam(buffer) ((char *)0)
#define tmpfile() ((FILE *)0)
#define system(command) ((command) ? -1 : 0)
#define clock() ((clock_t)(-1))
#endif
