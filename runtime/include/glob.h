/* A libc that was not lowered gets wrappers that let an unwind pass. The plugin
   cannot redirect these names, because without this header they may be the
   program's own. */
#if !__has_include(<wasmlower/lowered.h>)
#pragma redefine_extname glob __wasmlower_portable_v1_glob
#endif
#include_next <glob.h>
