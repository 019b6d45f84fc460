/* Redirects libc's functions to wrappers that let an unwind pass. The plugin
   cannot do so, because without this header a name may be the program's own. */
#pragma redefine_extname scandir __wasmlower_portable_v1_scandir
#pragma redefine_extname scandirat __wasmlower_portable_v1_scandirat
#include_next <dirent.h>
