# Stored objects call libc's functions that call back by names of ours. Each such name gets a member of the
# library to itself, because a program may use libc's other names for things of its own.
function(add_callbacks library)
  foreach(entry bsearch:5:word glob:4:word lfind:5:word lsearch:5:word nftw:4:word qsort:4:void qsort_r:5:void
                scandir:4:word scandirat:5:word tdelete:3:word tdestroy:2:void tfind:3:word tsearch:3:word twalk:2:void)
    string(REGEX MATCH "(.+):(.):(.+)" entry ${entry})
    set(names a b c d e)
    list(SUBLIST names 0 ${CMAKE_MATCH_2} names)
    list(JOIN names ", " arguments)
    list(JOIN names ", word " parameters)
    file(CONFIGURE OUTPUT stored-${CMAKE_MATCH_1}.c CONTENT [[
#include "abi.h"
typedef void *word;
@CMAKE_MATCH_3@ @CMAKE_MATCH_1@(word @parameters@);
@CMAKE_MATCH_3@ ABI(@CMAKE_MATCH_1@)(word @parameters@) { return (@CMAKE_MATCH_3@)@CMAKE_MATCH_1@(@arguments@); }
]])
    target_sources(${library} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/stored-${CMAKE_MATCH_1}.c")
  endforeach()
endfunction()
