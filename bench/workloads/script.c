// Runs JavaScript in MuJS, which unwinds by longjmp. Mode 0: it sorts, matches
// and builds strings. Mode 1: it throws out of nested calls, and catches.
#include "bench.h"
#include <mujs.h>

static const char *const SCRIPTS[] = {
    "function work(round) {"
    "  var words = [];"
    "  for (var i = 0; i < 60; i++)"
    "    words.push('w' + (i * 37 + round) % 101);"
    "  words.sort();"
    "  var table = {};"
    "  words.forEach(function(w) { table[w] = w.replace(/[0-4]/g, '#'); });"
    "  return JSON.stringify(table).length;"
    "}",
    "function fail(depth) { if (!depth) throw depth + 7; fail(depth - 1); }"
    "function work(round) {"
    "  var sum = round;"
    "  for (var i = 0; i < 40; i++)"
    "    try { fail(i % 4); } catch (code) { sum += code; }"
    "  return sum;"
    "}"};

unsigned bench(int mode, int size) {
  js_State *state = js_newstate(0, 0, JS_STRICT);
  js_dostring(state, SCRIPTS[mode]);
  unsigned sum = 0;
  for (int round = 0; round < size; round++) {
    js_getglobal(state, "work");
    js_pushundefined(state);
    js_pushnumber(state, round);
    if (js_pcall(state, 1))
      abort();
    sum = sum * 31 + js_touint32(state, -1);
    js_pop(state, 1);
  }
  js_freestate(state);
  return sum;
}
