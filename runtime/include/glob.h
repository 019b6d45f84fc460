/* Only this header tells that a name below means the function of libc. */
#pragma redefine_extname glob __wasmlower_portable_v1_glob
#include_next <glob.h>
