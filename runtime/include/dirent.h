/* Only this header tells that a name below means the function of libc. */
#pragma redefine_extname scandir __wasmlower_portable_v1_scandir
#pragma redefine_extname scandirat __wasmlower_portable_v1_scandirat
#include_next <dirent.h>
