/* A libc that was not lowered gets wrappers that let an unwind pass. The plugin
   cannot redirect these names, because without this header they may be the
   program's own. */
#if !__has_include(<wasmlower/lowered.h>)
#pragma redefine_extname bsearch __wasmlower_portable_v1_bsearch
#pragma redefine_extname qsort __wasmlower_portable_v1_qsort
#if __has_include(<wasmlower/qsort_r.h>)
#include <wasmlower/qsort_r.h>
#endif
#endif
#include_next <stdlib.h>
