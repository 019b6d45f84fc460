/* Installed only for a libc that has qsort_r. With any other, that name is the
   program's own, and may take its arguments in another order. */
#pragma redefine_extname qsort_r __wasmlower_portable_v1_qsort_r
