// The names of references, and the rows of the `fields` view.
#include "heapwalkers/common/fields.h"
#include "heapwalkers/lua/lua.h"

#include <inttypes.h>

/** A slot of an object or of one of its parts. */
struct slot {
	struct object owner;
	struct run run;
	uint64_t index;
};

static void add_value(struct lua *lua, struct value value, struct text *ret)
{
	uint32_t string = lua_index_if(lua, value, KIND_STRING);
	if (string != NO_OBJECT) {
		text_add(ret, "\"");
		read_text(&lua->reader, lua_string_bytes(lua_object_at(lua, string).state, value.bits),
		          LONGEST_VALUE, ret);
		text_add(ret, "\"");
	} else if (value.form == VALUE_NIL || value.form == VALUE_BOOLEAN) {
		text_add(ret, value.form == VALUE_NIL ? "nil" : value.bits ? "true" : "false");
	} else if (value.form == VALUE_INTEGER) {
		text_format(ret, "%" PRId64, (int64_t)value.bits);
	} else if (value.form == VALUE_FLOAT) {
		text_format(ret, "%.14g", as_double(value.bits));
	} else {
		text_format(ret, "0x%" PRIx64, value.bits);
	}
}

/** The slot's key, if the program's source has it, and so it is no data; else NULL. */
static const char *constant_key(struct lua *lua, const struct slot *slot)
{
	struct value key = lua_node_key(slot->owner.state, run_slot(&slot->run, slot->index));
	uint32_t string = lua_index_if(lua, key, KIND_STRING), table = lua_index_of(lua, slot->owner.address);
	bool is_name =
		string != NO_OBJECT && (lua->flags[string] & IS_CONSTANT ||
	                                (lua->flags[table] & IS_NAMESPACE && slot->run.count <= MOST_VARIABLES));
	return is_name ? lua_string_name(lua, string) : NULL;
}

static const char *local_name(struct lua *lua, const struct slot *slot)
{
	uint64_t address = run_slot(&slot->run, slot->index);
	if (lua->framed_thread != slot->owner.address)
		lua_find_frames(slot->owner, &lua->frames);
	lua->framed_thread = slot->owner.address;
	const struct lua_frame *frame = lua_frame_at(&lua->frames, address);
	return frame ? lua_name(lua, lua_local_name(slot->owner.state, frame, address)) : NULL;
}

/** NULL for an element of a collection. */
static const char *name_of(struct lua *lua, const struct slot *slot)
{
	switch (slot->run.role) {
	case ROLE_NODES:
		return constant_key(lua, slot);
	case ROLE_STACK:
		return local_name(lua, slot);
	case ROLE_UPVALUES:
		return lua_name(lua, lua_upvalue_name(slot->owner, slot->index));
	case ROLE_METATABLE:
		return "(metatable)";
	case ROLE_ENVIRONMENT:
		return "(environment)";
	case ROLE_PROTOTYPE:
		return "(prototype)";
	case ROLE_USER_VALUES:
		return "(user value)";
	default:
		return NULL;
	}
}

/** Appends the key or the index in brackets, if the slot is a table's. */
static void add_subscript(struct lua *lua, const struct slot *slot, struct text *ret)
{
	text_add(ret, "[");
	if (slot->run.role == ROLE_NODES)
		add_value(lua, lua_node_key(slot->owner.state, run_slot(&slot->run, slot->index)), ret);
	else if (slot->run.role == ROLE_ITEMS)
		text_format(ret, "%" PRIu64, slot->index + (slot->owner.state->layout->dialect != LUA_JIT));
	text_add(ret, "]");
}

static uint32_t owner_of(const struct lua *lua, uint32_t object)
{
	return lua->kinds[object] >= FIRST_PART ? lua->owners[object] : object;
}

static const char *name_at(struct lua *lua, uint32_t holder, uint64_t offset, bool shows_keys)
{
	uint32_t owner = owner_of(lua, holder);
	uint64_t address = block_start(&lua->heap->all->objects, holder) + offset;
	if (owner == NO_OBJECT || lua->kinds[owner] == KIND_UPVALUE)
		return "";
	struct slot slot = {.owner = lua_object_at(lua, owner)};
	lua_find_runs(slot.owner, &lua->runs);
	vector_each(run, &lua->runs) {
		if (run->part && run->pointer == address)
			return "";
		int64_t distance = (int64_t)(address - run->first) * (run->stride < 0 ? -1 : 1);
		if (!run->count || distance < 0 || (uint64_t)distance / abs(run->stride) >= run->count ||
		    lua_place_run(lua, owner, run) != holder)
			continue;
		slot.run = *run;
		slot.index = distance / abs(run->stride);
		if (distance % run->stride)
			return "(key)";
		const char *name = name_of(lua, &slot);
		if (!name && !shows_keys)
			return "[]";
		AUTO_TEXT text = {0};
		if (name)
			text_format(&text, "%s%s", *name == '(' ? "" : ".", name);
		else
			add_subscript(lua, &slot, &text);
		return pool_intern(&lua->heap->pool, text.items);
	}
	return NULL;
}

const char *lua_name_reference(struct heap *heap, uint32_t object, uint64_t offset)
{
	return name_at(heap->state, object, offset, false);
}

const char *lua_name_element(struct heap *heap, uint32_t object, uint64_t offset)
{
	return name_at(heap->state, object, offset, true);
}

static const char *type_name(struct lua *lua, struct value value)
{
	static const char *const names[] = {"nil", "boolean", "number", "number", "light userdata", NULL};
	uint32_t index = value.form == VALUE_OBJECT ? lua_index_of(lua, value.bits) : NO_OBJECT;
	return index == NO_OBJECT ? names[value.form] : lua->notes->types.items[lua->notes->type_of[index]].name;
}

// A key that is data goes with the value, so that --no-values hides it.
static struct field row_of(struct lua *lua, const struct slot *slot, struct value value, struct pool *pool)
{
	const char *name = name_of(lua, slot);
	AUTO_TEXT label = {0}, shown = {0};
	if (!name && slot->run.role == ROLE_NODES) {
		add_subscript(lua, slot, &shown);
		text_add(&shown, " = ");
	} else if (!name) {
		add_subscript(lua, slot, &label);
	}
	uint32_t upvalue = lua_index_if(lua, value, KIND_UPVALUE);
	if (upvalue != NO_OBJECT)
		value = lua_value(slot->owner.state,
		                  read_u64(&lua->reader, value.bits + slot->owner.state->layout->upvalue.pointer));
	add_value(lua, value, &shown);
	return (struct field){.name = name          ? name
	                              : label.count ? pool_intern(pool, label.items)
	                                            : "[]",
	                      .type = type_name(lua, value),
	                      .value = pool_intern(pool, shown.items),
	                      .target = value.form >= VALUE_POINTER ? value.bits : 0};
}

void lua_describe(struct heap *heap, uint32_t object, struct pool *pool, field_vector *ret)
{
	struct lua *lua = heap->state;
	uint32_t owner = owner_of(lua, object);
	if (owner == NO_OBJECT)
		return;
	struct slot slot = {.owner = lua_object_at(lua, owner)};
	if (slot.owner.kind == KIND_STRING) {
		AUTO_TEXT text = {0};
		add_value(lua, (struct value){.form = VALUE_OBJECT, .bits = slot.owner.address}, &text);
		vector_push(ret, (struct field){.offset = STRING_TEXT,
		                                .name = "text",
		                                .type = "string",
		                                .value = pool_intern(pool, text.items)});
	}
	uint64_t left_out = 0, start = block_start(&heap->all->objects, object);
	lua_find_runs(slot.owner, &lua->runs);
	vector_each(run, &lua->runs) {
		uint32_t holder = lua_place_run(lua, owner, run);
		slot.run = *run;
		for (slot.index = 0; (holder == object || owner == object) && slot.index < run->count;
		     slot.index++) {
			struct value value = lua_run_value(slot.owner.state, run, slot.index);
			if (value.form == VALUE_NIL ||
			    (value.form == VALUE_OBJECT && lua_index_of(lua, value.bits) == NO_OBJECT))
				continue;
			if (ret->count == MAX_FIELD_ROWS) {
				left_out++;
				continue;
			}
			uint64_t place = holder != object          ? run->pointer
			                 : run->role == ROLE_VALUE ? start
			                                           : run_slot(run, slot.index);
			vector_push(ret, row_of(lua, &slot, value, pool))->offset = place - start;
		}
	}
	if (left_out)
		vector_push(ret, field_for_rest(pool, vector_last(ret)->offset, left_out, 0));
}
