// The names of types. Lua has few of its own, so we use what the programmer wrote: a table goes by the name of its
// metatable or else by its keys, a function by its place in the source, and a coroutine by its function.
#include "heapwalkers/lua/ctypes.h"
#include "heapwalkers/lua/lua.h"

#include <inttypes.h>

enum { LARGEST_RECORD = 64, KEYS_IN_A_NAME = 4 };

static const char *const kind_names[KIND_COUNT] = {
	[KIND_STRING] = "string",       [KIND_TABLE] = "table",
	[KIND_FUNCTION] = "function",   [KIND_C_FUNCTION] = "C function",
	[KIND_USERDATA] = "userdata",   [KIND_CDATA] = "cdata",
	[KIND_COROUTINE] = "coroutine", [KIND_STATE] = "Lua state",
	[KIND_PROTOTYPE] = "prototype", [KIND_UPVALUE] = "upvalue",
	[KIND_TRACE] = "trace",         [PART_ARRAY] = "array",
	[PART_HASH] = "hash",           [PART_STACK] = "stack",
	[PART_FRAME] = "call frames",   [PART_CODE] = "prototype code",
	[PART_TEXT] = "string data",    [PART_STRING_TABLE] = "string table",
};

static uint32_t known_type(const struct lua *lua, enum kind kind, uint64_t key)
{
	return map_get(&lua->types, hash_pair(kind, key));
}

/** Makes the type that objects of that kind have from now on, if they have that key. */
static uint32_t new_type(struct lua *lua, enum kind kind, uint64_t key, const char *name)
{
	bool is_builtin = kind >= FIRST_PART || equal(name, kind_names[kind]);
	uint32_t type = is_builtin ? notes_builtin_type(lua->notes, name) : notes_type(lua->notes, name);
	map_put(&lua->types, hash_pair(kind, key), type);
	return type;
}

/** The type that is named after the kind and a detail, which may be NULL and must be interned. */
static uint32_t type_with(struct lua *lua, enum kind kind, const char *detail)
{
	uint32_t type = known_type(lua, kind, (uintptr_t)detail);
	if (type)
		return type;
	bool is_class = kind == KIND_TABLE || kind == KIND_USERDATA;
	AUTO_FREE char *name = !detail    ? string_copy(kind_names[kind])
	                       : is_class ? string_format("%s%s", kind == KIND_TABLE ? "" : "userdata ", detail)
	                       : kind < FIRST_PART ? string_format("%s %s", kind_names[kind], detail)
	                                           : string_format("%s %s", detail, kind_names[kind]);
	return new_type(lua, kind, (uintptr_t)detail, name);
}

static uint32_t prototype_index(struct lua *lua, struct object function)
{
	return lua_index_if(lua, (struct value){.form = VALUE_OBJECT, .bits = lua_prototype(function)},
	                    KIND_PROTOTYPE);
}

// A chunk's name is a path after `@`, a label after `=`, or else the code itself, which may be the target's data.
const char *lua_source_of(struct lua *lua, struct object function)
{
	uint32_t proto = prototype_index(lua, function);
	if (proto == NO_OBJECT)
		return "?";
	uint64_t source =
		read_u64(&lua->reader, lua_object_at(lua, proto).address + function.state->layout->proto.source);
	if (lua_index_if(lua, (struct value){.form = VALUE_OBJECT, .bits = source}, KIND_STRING) == NO_OBJECT)
		return "?";
	struct range bytes = lua_string_bytes(function.state, source);
	char mark = (char)read_u8(&lua->reader, bytes.start++);
	if (mark != '@' && mark != '=')
		return "[string]";
	// Two parts of a path tell most files apart, even those named init.lua.
	uint64_t start = bytes.end;
	for (int slashes = 0; start > bytes.start && bytes.end - start < LONGEST_NAME; start--)
		if (read_u8(&lua->reader, start - 1) == '/' && ++slashes == 2)
			break;
	const char *name = lua_name(lua, (struct range){start, bytes.end});
	return !name ? "?" : starts_with(path_base(name), "init.") ? name : path_base(name);
}

static const char *place_of(struct lua *lua, struct object function)
{
	uint32_t line = read_u32(&lua->reader, lua_prototype(function) + function.state->layout->proto.line);
	AUTO_FREE char *place = string_format(line ? "%s:%" PRIu32 : "%s", lua_source_of(lua, function), line);
	return pool_intern(&lua->heap->pool, place);
}

const char *lua_function_name(struct lua *lua, const struct lua_state *state, uint64_t function)
{
	uint32_t index = lua_index_of(lua, function);
	const char *name = map_get_pointer(&lua->names, index);
	if (name || index == NO_OBJECT || lua->kinds[index] != KIND_FUNCTION)
		return name ? name : "C function";
	return place_of(lua, lua_object(state, function));
}

void lua_type_functions(struct lua *lua)
{
	lua_objects_each(index, lua) {
		if (lua->kinds[index] != KIND_FUNCTION)
			continue;
		struct object function = lua_object_at(lua, index);
		uint64_t key = hash_number(lua_prototype(function));
		if (!known_type(lua, KIND_FUNCTION, key))
			map_put(&lua->types, hash_pair(KIND_FUNCTION, key),
			        type_with(lua, KIND_FUNCTION, place_of(lua, function)));
		notes_set_type(lua->notes, index, known_type(lua, KIND_FUNCTION, key));
	}
}

/** Whether a variable's name could be that of a class. Many a module calls its own `mt` or `_M`. */
static bool is_telling(const char *name)
{
	return name && strlen(name) > 2 && !equal(name, "meta") && !equal(name, "metatable") &&
	       !equal(name, "self");
}

static const char *name_of_class(struct lua *lua, uint32_t table)
{
	static const char *const name_keys[] = {"__name", "__type", "__classname", "__cname"};
	if (table == NO_OBJECT)
		return NULL;
	for (size_t i = 0; i < LENGTH(name_keys); i++) {
		const char *name =
			lua_string_name(lua, lua_index_if(lua, lua_lookup(lua, table, name_keys[i]), KIND_STRING));
		if (name)
			return name;
	}
	const char *variable = map_get_pointer(&lua->names, table);
	return is_telling(variable) ? variable : NULL;
}

const struct class *lua_class_of(struct lua *lua, struct object object)
{
	static const struct class none;
	uint32_t metatable =
		lua_index_if(lua, (struct value){.form = VALUE_OBJECT, .bits = lua_metatable(object)}, KIND_TABLE);
	if (metatable == NO_OBJECT)
		return &none;
	struct class *class = map_get_pointer(&lua->classes, metatable);
	if (class)
		return class;
	class = POOL_NEW(&lua->heap->pool, struct class);
	map_put_pointer(&lua->classes, metatable, class);
	const char *mode =
		lua_string_name(lua, lua_index_if(lua, lua_lookup(lua, metatable, "__mode"), KIND_STRING));
	class->has_weak_keys = mode && strchr(mode, 'k');
	class->has_weak_values = mode && strchr(mode, 'v');
	class->name = name_of_class(lua, metatable);
	uint32_t methods = lua_index_if(lua, lua_lookup(lua, metatable, "__index"), KIND_TABLE);
	if (!class->name &&
	    methods != NO_OBJECT) // many metatables may lead to one large table, so it is not searched
		class->name = is_telling(map_get_pointer(&lua->names, methods))
		                      ? map_get_pointer(&lua->names, methods)
		                      : NULL;
	return class;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static uint32_t new_record_type(struct lua *lua, uint64_t key, const uint32_t *strings, size_t count)
{
	const char *names[LARGEST_RECORD];
	for (size_t i = 0; i < count; i++) {
		const char *name = lua_string_name(lua, strings[i]);
		names[i] = name ? name : "";
	}
	qsort((void *)names, count, sizeof *names, compare_names);
	AUTO_TEXT name = {0};
	for (size_t i = 0; i < min_u64(count, KEYS_IN_A_NAME); i++)
		text_format(&name, "%s%s", i ? ", " : "table {", names[i]);
	text_add(&name, count > KEYS_IN_A_NAME ? ", ...}" : "}");
	return new_type(lua, KIND_TABLE, key, name.items);
}

// A table is a record if the source code spells out most of its keys. Other keys are data, and name nothing.
static uint32_t type_by_keys(struct lua *lua, uint32_t table)
{
	const struct lua_state *state = lua_object_at(lua, table).state;
	struct run nodes = lua_nodes_at(lua, table);
	uint32_t strings[LARGEST_RECORD];
	uint64_t count = 0, others = 0, key = 0;
	for (uint64_t i = 0; nodes.count <= LARGEST_RECORD && i < nodes.count; i++) {
		if (lua_run_value(state, &nodes, i).form == VALUE_NIL)
			continue;
		uint32_t string = lua_index_if(lua, lua_node_key(state, run_slot(&nodes, i)), KIND_STRING);
		if (string != NO_OBJECT && lua->flags[string] & IS_CONSTANT) {
			strings[count++] = string;
			key += hash_number(string + 1);
		} else {
			others++;
		}
	}
	if (!count || count < others)
		return type_with(lua, KIND_TABLE, NULL);
	uint32_t type = known_type(lua, KIND_TABLE, key);
	return type ? type : new_record_type(lua, key, strings, count);
}

/** The name of the function that a coroutine was made for; NULL if it has ended. */
static const char *body_of(struct lua *lua, struct object coroutine)
{
	lua_find_frames(coroutine, &lua->frames);
	for (size_t i = lua->frames.count; i--;)
		if (lua_object(coroutine.state, lua->frames.items[i].function).kind == KIND_FUNCTION)
			return lua_function_name(lua, coroutine.state, lua->frames.items[i].function);
	return NULL;
}

static uint32_t type_of_cdata(struct lua *lua, struct object cdata)
{
	uint64_t key =
		hash_pair(cdata.state->global, read_unsigned(&lua->reader, cdata.address + JIT_CDATA_TYPE, 2));
	uint32_t type = known_type(lua, KIND_CDATA, key);
	if (type)
		return type;
	AUTO_TEXT name = {0};
	text_add(&name, "cdata ");
	lua_add_cdata_type(cdata, &name);
	return new_type(lua, KIND_CDATA, key, name.items);
}

static uint32_t type_of(struct lua *lua, uint32_t index)
{
	struct object object = lua_object_at(lua, index);
	const char *detail = NULL;
	if (object.kind == KIND_TABLE || object.kind == KIND_USERDATA)
		detail = lua_class_of(lua, object)->name;
	else if (object.kind == KIND_COROUTINE)
		detail = body_of(lua, object);
	if (object.kind == KIND_TABLE && !detail)
		return type_by_keys(lua, index);
	return object.kind == KIND_CDATA ? type_of_cdata(lua, object) : type_with(lua, object.kind, detail);
}

static uint32_t type_of_part(struct lua *lua, uint32_t part)
{
	enum kind kind = lua->kinds[part];
	uint32_t owner = lua->owners[part];
	const char *detail = NULL;
	if (kind == PART_ARRAY || kind == PART_HASH)
		detail = owner == NO_OBJECT ? kind_names[KIND_TABLE]
		                            : lua->notes->types.items[lua->notes->type_of[owner]].name;
	else if (kind == PART_STACK)
		detail = kind_names[owner == NO_OBJECT ? KIND_COROUTINE : lua->kinds[owner]];
	return type_with(lua, kind, detail);
}

void lua_type_objects(struct lua *lua)
{
	lua_objects_each(index, lua)
		if (lua->kinds[index] != KIND_FUNCTION)
			notes_set_type(lua->notes, index, type_of(lua, index));
	for (uint32_t part = 0; part < lua->heap->all->objects.count; part++)
		if (lua->kinds[part] >= FIRST_PART)
			notes_set_type(lua->notes, part, type_of_part(lua, part));
}
