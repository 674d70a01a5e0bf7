/* Debian's Lua 5.4. The truth is the tag of each object in its collector's list, which begins at the newest.
 * build: ${CC:-cc} -g -O2 -I"$KIT" "$SRC" -o "$OUT" -llua5.4
 */
#include "truth.h"

#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>

static const char script[] = "kept = {}\n"
			     "for i = 1, 5000 do\n"
			     "  local seen = i\n"
			     "  kept[i] = {name = 'n' .. i, text = string.rep('x', 50 + i % 200) .. i,\n"
			     "             get = function() return seen end, list = {1, 2, i}}\n"
			     "end\n"
			     "collectgarbage()\n";

static const char *const names[256] = {[4] = "TString",   [20] = "TString", [5] = "Table", [6] = "LClosure",
                                       [38] = "CClosure", [7] = "Udata",    [9] = "UpVal", [10] = "Proto"};

lua_State *state;

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	state = luaL_newstate();
	luaL_openlibs(state);
	if (luaL_dostring(state, script))
		return 1;
	lua_newtable(state);
	for (const void *object = lua_topointer(state, -1); object; object = *(void *const *)object) {
		const char *name = names[((const unsigned char *)object)[sizeof object]];
		if (name)
			truth_say("object\t%p\t1\tstruct %s\n", object, name);
	}
	truth_ready();
}
