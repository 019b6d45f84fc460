/* Only this header tells that a name below means the function of libc. */
#pragma redefine_extname nftw __wasmlower_portable_v1_nftw
#include_next <ftw.h>
