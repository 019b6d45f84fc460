// Lua states that switch fibers from a C function, inside nested pcalls.
#include "turns.h"

#include <lauxlib.h>
#include <lualib.h>

static const char script[] =
    "local id = ...\n"
    "local function nest(depth)\n"
    "  pass()\n"
    "  if depth == 0 then error({id}) end\n"
    "  local ok, thrown = pcall(nest, depth - 1)\n"
    "  pass()\n"
    "  print(id, depth, ok, thrown[1])\n"
    "  error({thrown[1] + 10})\n"
    "end\n"
    "print(id, pcall(nest, id + 2) or 'done')\n"
    "local words = {'pear', 'fig', 'apple'}\n"
    "table.sort(words, function(a, b) pass() return a < b end)\n"
    "print(id, (words[1]:gsub('p', function() pass() return id end)))\n";

static int pass_from_lua(lua_State *state) { return pass(), 0; }

static void play(int id) {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  lua_register(state, "pass", pass_from_lua);
  luaL_loadstring(state, script);
  lua_pushinteger(state, id);
  if (lua_pcall(state, 1, 0, 0))
    puts(lua_tostring(state, -1));
  lua_close(state);
}

int main(void) { take_turns(play); }
