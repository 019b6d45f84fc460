# Ports Ruby 3.3 to portable-fibers.cfg. docs/runtimes.md explains it.

# Its code for Asyncify goes, so setjmp and <ucontext.h> are used as they are natively.
s/^#if defined(__wasm__) && !defined(__EMSCRIPTEN__)$/#if 0/
s/^#include "ruby\/internal\/config.h"$/&\n#include <wasmlower\/fiber.h>/

# main.c: Ruby raises an exception only in the fiber that is running.
s/^#undef RUBY_EXPORT$/&\n#include <wasmlower\/fiber.h>\nWASMLOWER_LONGJMPS_STAY_IN_FIBER/

# thread_none.c: the main stack.
s/^    return 0; \/\/ success$/    void *low; wasmlower_stack_bounds(\&low, (void **)\&th->ec->machine.stack_start);\n&/

# gc.c and cont.c: the collector scans the running fiber, and each suspended one.
s/^static VALUE \*rb_stack_range_tmp\[2\];$/&\nvoid rb_mark_range(void *begin, void *end, void *data) { rb_gc_mark_locations(begin, end); }/
s/^    rb_wasm_scan_locals(rb_mark_locations);$/    wasmlower_fiber_scan(NULL, rb_mark_range, NULL); return;/
s/^            if (!FIBER_TERMINATED_P(fiber)) {$/            void rb_mark_range(void *, void *, void *);\n            if (FIBER_SUSPENDED_P(fiber))\n                wasmlower_fiber_scan(wasmlower_context_fiber(\&fiber->context.state), rb_mark_range, NULL);\n&/

# cont.c: WASI has no guard pages, and the linker's tests take their place.
s/if (mprotect(page, RB_PAGE_SIZE, PROT_NONE) < 0)/if (0)/
