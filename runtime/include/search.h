/* A libc that was not lowered gets wrappers that let an unwind pass. The plugin
   cannot redirect these names, because without this header they may be the
   program's own. */
#if !__has_include(<wasmlower/lowered.h>)
#pragma redefine_extname lfind __wasmlower_portable_v1_lfind
#pragma redefine_extname lsearch __wasmlower_portable_v1_lsearch
#pragma redefine_extname tdelete __wasmlower_portable_v1_tdelete
#pragma redefine_extname tdestroy __wasmlower_portable_v1_tdestroy
#pragma redefine_extname tfind __wasmlower_portable_v1_tfind
#pragma redefine_extname tsearch __wasmlower_portable_v1_tsearch
#pragma redefine_extname twalk __wasmlower_portable_v1_twalk
#endif
#include_next <search.h>
