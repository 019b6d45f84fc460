// Runs JavaScript in Duktape, which unwinds by longjmp. It calls, sorts, and
// converts to and from JSON.
#include "bench.h"
#include <duktape.h>

static const char SCRIPT[] =
    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
    "function work(round) {"
    "  var rows = [];"
    "  for (var i = 0; i < 40; i++)"
    "    rows.push({key: (i * 37 + round) % 101, name: 'row ' + fib(i % 8)});"
    "  rows.sort(function(a, b) { return a.key - b.key; });"
    "  return JSON.parse(JSON.stringify(rows))[7].key;"
    "}";

unsigned bench(int mode, int size) {
  duk_context *context = duk_create_heap_default();
  duk_eval_string_noresult(context, SCRIPT);
  unsigned sum = 0;
  for (int round = 0; round < size; round++) {
    duk_get_global_string(context, "work");
    duk_push_int(context, round);
    if (duk_pcall(context, 1))
      abort();
    sum = sum * 31 + duk_get_uint(context, -1);
    duk_pop(context);
  }
  duk_destroy_heap(context);
  return sum;
}
