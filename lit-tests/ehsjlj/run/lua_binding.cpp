// A C++ binding raises a Lua error inside a try block; another throws a C++
// exception through lua_pcall.
// RUN: %agree --large %s --no-eh %lua/*.c --flags='-I%lua -include %workloads/lua_wasi.h' | FileCheck %s
// CHECK: false bad argument #1 to 'half' (number expected, got string)
// CHECK-NEXT: caught 7

#include <stdio.h>
extern "C" {
#include "lauxlib.h"
#include "lualib.h"
}
static int half(lua_State *L) {
  try {
    lua_pushinteger(L, luaL_checkinteger(L, 1) / 2);
  } catch (int) {
    return 0;
  }
  return 1;
}
static int boom(lua_State *) { throw 7; }
int main() {
  lua_State *L = luaL_newstate();
  luaL_requiref(L, "_G", luaopen_base, 1);
  lua_register(L, "half", half);
  luaL_dostring(L, "print(pcall(half, 'word'))");
  try {
    lua_pushcfunction(L, boom);
    printf("pcall returned %d\n", lua_pcall(L, 0, 0, 0));
  } catch (int v) {
    printf("caught %d\n", v);
  }
}
