#include "heapwalkers/lua/layouts.h"

#define LUA_51_BUT_TABLES                                                                                          \
	.dialect = LUA_51, .value_size = 16,                                                                       \
	.global = {.size = 432,                                                                                    \
	           .main_thread = 176,                                                                             \
	           .registry = 160,                                                                                \
	           .strings = 0,                                                                                   \
	           .string_buckets = 12,                                                                           \
	           .lists = {40, 80},                                                                              \
	           .event_names = 296,                                                                             \
	           .roots = 224,                                                                                   \
	           .root_count = 26},                                                                              \
	.thread = {.size = 184,                                                                                    \
	           .global = 32,                                                                                   \
	           .top = 16,                                                                                      \
	           .stack = 64,                                                                                    \
	           .stack_last = 56,                                                                               \
	           .call = 40,                                                                                     \
	           .open_upvalues = 152,                                                                           \
	           .globals = 120},                                                                                \
	.call = {.size = 40, .function = 8, .top = 16, .base = 0, .pc = 24},                                       \
	.node = {.size = 40, .key = 16, .key_tag = 24},                                                            \
	.closure = {.count = 11, .environment = 24, .code = 32, .upvalues = 40},                                   \
	.upvalue = {.size = 40, .pointer = 16},                                                                    \
	.userdata = {.size = 40, .metatable = 16, .environment = 24, .length = 32},                                \
	.proto = {.size = 120,                                                                                     \
	          .source = 64,                                                                                    \
	          .line = 96,                                                                                      \
	          .constants = {16, 76, 16},                                                                       \
	          .children = {32, 88, 8},                                                                         \
	          .upvalues = {56, 72, 8},                                                                         \
	          .locals = {48, 92, 16},                                                                          \
	          .code = {24, 80, 4},                                                                             \
	          .lines = {40, 84, 4}}

#define TABLE_51                                                                                                   \
	{                                                                                                          \
		.size = 64, .metatable = 16, .array = 24, .array_size = 56, .nodes = 32, .log_nodes = 11,          \
		.last_free = 40                                                                                    \
	}
#define TABLE_53                                                                                                   \
	{                                                                                                          \
		.size = 56, .metatable = 40, .array = 16, .array_size = 12, .nodes = 24, .log_nodes = 11,          \
		.last_free = 32                                                                                    \
	}
#define CLOSURE_52                                                                                                 \
	{                                                                                                          \
		.count = 10, .code = 24, .upvalues = 32                                                            \
	}

#define LUA_52_BUT_TABLES                                                                                          \
	.dialect = LUA_52, .value_size = 16,                                                                       \
	.global = {.size = 496,                                                                                    \
	           .main_thread = 264,                                                                             \
	           .registry = 64,                                                                                 \
	           .strings = 48,                                                                                  \
	           .string_buckets = 60,                                                                           \
	           .lists = {96, 104, 168},                                                                        \
	           .event_names = 288,                                                                             \
	           .roots = 280,                                                                                   \
	           .root_count = 27},                                                                              \
	.thread = {.size = 208,                                                                                    \
	           .global = 24,                                                                                   \
	           .top = 16,                                                                                      \
	           .stack = 56,                                                                                    \
	           .stack_last = 48,                                                                               \
	           .call = 32,                                                                                     \
	           .open_upvalues = 96},                                                                           \
	.call = {.size = 80, .function = 0, .top = 8, .base = 48, .pc = 56},                                       \
	.node = {.size = 40, .key = 16, .key_tag = 24}, .closure = CLOSURE_52,                                     \
	.upvalue = {.size = 40, .pointer = 16},                                                                    \
	.userdata = {.size = 40, .metatable = 16, .environment = 24, .length = 32},                                \
	.proto = {.size = 128,                                                                                     \
	          .source = 72,                                                                                    \
	          .line = 104,                                                                                     \
	          .constants = {16, 84, 16},                                                                       \
	          .children = {32, 96, 8},                                                                         \
	          .upvalues = {56, 80, 16},                                                                        \
	          .locals = {48, 100, 16},                                                                         \
	          .code = {24, 88, 4},                                                                             \
	          .lines = {40, 92, 4}}

#define LUA_54_AND_55                                                                                              \
	.value_size = 16,                                                                                          \
	.thread = {.size = 200,                                                                                    \
	           .global = 24,                                                                                   \
	           .top = 16,                                                                                      \
	           .stack = 48,                                                                                    \
	           .stack_last = 40,                                                                               \
	           .call = 32,                                                                                     \
	           .open_upvalues = 56},                                                                           \
	.call = {.size = 64, .function = 0, .top = 8, .pc = 32}, .node = {.size = 24, .key = 16, .key_tag = 9},    \
	.closure = CLOSURE_52, .upvalue = {.size = 40, .pointer = 16},                                             \
	.userdata = {.size = 32, .metatable = 24, .length = 16},                                                   \
	.proto = {.size = 128,                                                                                     \
	          .source = 112,                                                                                   \
	          .line = 44,                                                                                      \
	          .constants = {56, 20, 16},                                                                       \
	          .children = {72, 32, 8},                                                                         \
	          .upvalues = {80, 16, 16},                                                                        \
	          .locals = {104, 36, 16},                                                                         \
	          .code = {64, 24, 4},                                                                             \
	          .lines = {88, 28, 1},                                                                            \
	          .absolute_lines = {96, 40, 8}}

// In November 2025 LuaJIT's global state gained a word, before the last members that we read.
#define LUAJIT_GC64(added)                                                                                         \
	{                                                                                                          \
		.name = "LuaJIT 2.1", .dialect = LUA_JIT, .value_size = 8,                                         \
		.global = {.size = 720 + (added),                                                                  \
		           .main_thread = 192,                                                                     \
		           .registry = 272,                                                                        \
		           .strings = 152,                                                                         \
		           .string_buckets = 160,                                                                  \
		           .lists = {40, 80},                                                                      \
		           .event_names = 424 + (added),                                                           \
		           .roots = 424 + (added),                                                                 \
		           .root_count = 39,                                                                       \
		           .ctypes = 384 + (added),                                                                \
		           .light_segments = 112},                                                                 \
		.thread = {.size = 96,                                                                             \
		           .global = 16,                                                                           \
		           .top = 40,                                                                              \
		           .stack = 56,                                                                            \
		           .stack_last = 48,                                                                       \
		           .open_upvalues = 64,                                                                    \
		           .globals = 72},                                                                         \
		.table = {.size = 64,                                                                              \
		          .metatable = 32,                                                                         \
		          .array = 16,                                                                             \
		          .array_size = 48,                                                                        \
		          .nodes = 40,                                                                             \
		          .log_nodes = 52},                                                                        \
		.node = {.size = 24, .key = 8},                                                                    \
		.closure = {.count = 11, .environment = 16, .code = 32, .upvalues = 40},                           \
		.upvalue = {.size = 48, .pointer = 32},                                                            \
		.userdata = {.size = 48, .metatable = 32, .environment = 16, .length = 24}, .proto = {             \
			.size = 104,                                                                               \
			.source = 64,                                                                              \
			.line = 72,                                                                                \
			.constants = {32, 48, 8}                                                                   \
		}                                                                                                  \
	}

const struct lua_layout lua_layouts[] = {
	{.name = "Lua 5.1", LUA_51_BUT_TABLES, .table = TABLE_51},
	{.name = "Lua 5.1",
         LUA_51_BUT_TABLES, // as Redis builds it, with a flag for read-only tables
         .table = {.size = 72,
                   .metatable = 24,
                   .array = 32,
                   .array_size = 64,
                   .nodes = 40,
                   .log_nodes = 16,
                   .last_free = 48}},
	{.name = "Lua 5.2", LUA_52_BUT_TABLES, .table = TABLE_53}, // 5.2.4
	{.name = "Lua 5.2", LUA_52_BUT_TABLES, .table = TABLE_51},
	{.name = "Lua 5.3",
         .dialect = LUA_53,
         .value_size = 16,
         .global = {.size = 488,
                    .main_thread = 200,
                    .registry = 64,
                    .strings = 48,
                    .string_buckets = 60,
                    .lists = {88, 104, 152, 160},
                    .fixed = 160,
                    .event_names = 224,
                    .roots = 216,
                    .root_count = 34},
         .thread = {.size = 208,
                    .global = 24,
                    .top = 16,
                    .stack = 56,
                    .stack_last = 48,
                    .call = 32,
                    .open_upvalues = 64},
         .call = {.size = 72, .function = 0, .top = 8, .base = 32, .pc = 40},
         .table = TABLE_53,
         .node = {.size = 32, .key = 16, .key_tag = 24},
         .closure = CLOSURE_52,
         .upvalue = {.size = 32, .pointer = 0},
         .userdata = {.size = 40, .metatable = 16, .length = 24},
         .proto = {.size = 120,
                   .source = 104,
                   .line = 40,
                   .constants = {48, 20, 16},
                   .children = {64, 32, 8},
                   .upvalues = {88, 16, 16},
                   .locals = {80, 36, 16},
                   .code = {56, 24, 4},
                   .lines = {72, 28, 4}}},
	{.name = "Lua 5.4",
         .dialect = LUA_54,
         LUA_54_AND_55,
         .global = {.size = 1416,
                    .main_thread = 264,
                    .registry = 64,
                    .strings = 48,
                    .string_buckets = 60,
                    .lists = {112, 128, 176, 184},
                    .fixed = 184,
                    .event_names = 280,
                    .roots = 272,
                    .root_count = 35},
         .table = TABLE_53},
	{.name = "Lua 5.5",
         .dialect = LUA_55,
         LUA_54_AND_55,
         .global = {.size = 1624,
                    .main_thread = 1416,
                    .registry = 64,
                    .strings = 48,
                    .string_buckets = 60,
                    .lists = {112, 128, 176, 184},
                    .fixed = 184,
                    .event_names = 272,
                    .roots = 264,
                    .root_count = 35},
         .table = {.size = 48, .metatable = 32, .array = 16, .array_size = 12, .nodes = 24, .log_nodes = 11}},
	LUAJIT_GC64(0),
	LUAJIT_GC64(8),
	{0},
};
