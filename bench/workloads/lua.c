// Embeds Lua 5.4. Mode 0: plain compute. Mode 1: pcall that never fails.
// Mode 2: pcall that fails every second time, a few frames down. Mode 3:
// raises and catches errors of several kinds, and prints them.
#include "lua.h"
#include "bench.h"
#include "lauxlib.h"
#include "lualib.h"
static const char *const scripts[] = {
    "local n = ... local function fib(k) if k < 2 then return k end return "
    "fib(k-1) + fib(k-2) end\n"
    "local s = fib(17) local t = {}\n"
    "for i = 1, 2000 do t[i] = (i * 7919 + n) % 1009 end table.sort(t)\n"
    "for i = 1, #t do s = s + t[i] * math.floor(i / 3) + #tostring(i) end\n"
    "return s % 1000003",
    "local n = ... local function f(a, b) return a + b end local s = n\n"
    "for i = 1, 10000 do local ok, v = pcall(f, s, i) s = v % 1000003 end "
    "return s",
    "local n = ... local function g(i) if i % 2 == 0 then error(i) end return "
    "i end\n"
    "local function f(i) return 1 + g(i) end local s = n\n"
    "for i = 1, 2000 do local ok, v = pcall(f, i) s = (s + v + (ok and 1 or "
    "5)) % 1000003 end return s",
    "print('error:    ', pcall(error, 'disk full'))\n"
    "print('type:     ', pcall(string.rep))\n"
    "print('syntax:   ', load('x = = 1', '=input'))\n"
    "print('handler:  ', xpcall(error, string.upper, 'timeout'))\n"
    "print('coroutine:', coroutine.resume(coroutine.create(function()\n"
    "  pcall(error) error('no route', 0) end)))\n"
    "return 0"};
unsigned bench(int mode, int size) {
  lua_State *L = luaL_newstate();
  unsigned sum = 0;
  luaL_openlibs(L);
  if (luaL_loadstring(L, scripts[mode]) != LUA_OK)
    abort();
  for (int i = 0; i < size; i++) {
    lua_pushvalue(L, -1);
    lua_pushinteger(L, i);
    if (lua_pcall(L, 1, 1, 0) != LUA_OK)
      abort();
    sum = sum * 31 + (unsigned)lua_tointeger(L, -1);
    lua_pop(L, 1);
  }
  lua_close(L);
  return sum;
}
