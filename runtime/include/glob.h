/* Redirects libc's functions to wrappers that let an unwind pass. The plugin
   cannot do so, because without this header a name may be the program's own. */
#pragma redefine_extname glob __wasmlower_portable_v1_glob
#include_next <glob.h>
