// A C program that embeds Lua. Each of its states has images: userdata with pixels from malloc behind them.
// $STATES is the number of states, and with $POOL they get their memory from one mapping.
// build: ${CC:-cc} -O2 -I"$KIT" "$SRC" -o "$OUT" $FLAGS -l:liblua5.4.a -lm
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { IMAGES = 100, PIXELS = 20000, MOST_STATES = 64, POOL_BYTES = 64 << 20 };

lua_State *volatile states[MOST_STATES];

static void *from_pool(void *unused, void *old, size_t old_size, size_t size)
{
	static char *next;
	if (!next)
		next = mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!size)
		return NULL;
	char *block = next;
	next += (size + 15) & ~(size_t)15;
	if (old)
		memcpy(block, old, old_size < size ? old_size : size);
	return block;
}

static int new_image(lua_State *state)
{
	char **pixels = lua_newuserdatauv(state, sizeof *pixels, 1);
	*pixels = calloc(1, PIXELS);
	luaL_setmetatable(state, "Image");
	return 1;
}

static lua_State *open_state(void)
{
	lua_State *state = getenv("POOL") ? lua_newstate(from_pool, NULL) : luaL_newstate();
	luaL_openlibs(state);
	luaL_newmetatable(state, "Image");
	lua_register(state, "new_image", new_image);
	lua_pushinteger(state, IMAGES);
	lua_setglobal(state, "count");
	if (luaL_dostring(state, "album = {} for n = 1, count do album[n] = new_image() end"))
		abort();
	lua_gc(state, LUA_GCCOLLECT);
	return state;
}

int main(int argc, char **argv)
{
	const char *wanted = getenv("STATES");
	long count = wanted ? strtol(wanted, NULL, 10) : 1, bytes = 0;
	FILE *truth = argc > 1 && count <= MOST_STATES ? fopen(argv[1], "w") : NULL;
	if (!truth)
		return 1;
	for (int i = 0; i < count; i++) {
		states[i] = open_state();
		bytes += lua_gc(states[i], LUA_GCCOUNT) * 1024L + lua_gc(states[i], LUA_GCCOUNTB);
	}
	fprintf(truth, "count\tlua\tuserdata Image\t%ld\t0\n", count * IMAGES);
	fprintf(truth, "count\tlua\tLua state\t%ld\t0\n", count);
	fprintf(truth, "retained\t%s\t%ld\t3\n", count > 8 ? "states" : "_G\\.album", count * IMAGES * PIXELS);
	if (getenv("POOL")) // where blocks are not rounded
		fprintf(truth, "heap\tlua\tused_bytes\t%ld\t0.5\n", bytes);
	fclose(truth);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF) {
	}
	return 0;
}
