// The types of closures. A closure is the address of its code and then what it has captured, and has no descriptor.
//
// From Go 1.23 DWARF gives the place of each captured variable. Before that it lists them among the function's
// own, so we hold each against the first closure that we meet: a variable is taken to lie where it alone fits, and
// only there.
#include "heapwalkers/go/go.h"

enum { MOST_VARIABLES = 64, MOST_WORDS = 64 };

/** Whether the variable's pointers are the closure's there, and the first leads to what its type calls for. */
static bool fits(struct go *go, const struct go_object *closure, struct go_type *type, uint64_t offset)
{
	uint64_t mask = go_mask(&go->types, type);
	if (!mask || type->size > closure->size - offset ||
	    low_bits(go_object_mask(go, closure) >> offset / WORD, min_u64(type->size / WORD, 64)) != mask)
		return false;
	uint64_t first = (uint64_t)__builtin_ctzll(mask) * WORD;
	struct go_leaf leaf = go_word_leaf(&go->types, type, first);
	uint64_t pointer = read_u64(&go->reader, closure->address + offset + first);
	struct go_object target = go_object_at(go, pointer);
	if (!target.span || !leaf.type)
		return false;
	if (leaf.type->kind == GO_FUNC) // to ask for its type could lead round a ring of closures
		return range_holds(go->binary.text, read_u64(&go->reader, pointer));
	uint64_t address = closure->address + offset + leaf.offset;
	if (leaf.type->kind == GO_INTERFACE)
		return go_dynamic_type(&go->types, read_u64(&go->reader, address));
	struct go_type *wanted = go_target_type(go, leaf.type, address);
	return wanted && go_can_be(go, &target, wanted, pointer);
}

static void place_variables(struct go *go, const struct go_object *closure, go_field_vector *variables)
{
	uint64_t places[MOST_VARIABLES] = {0}, taken = 0, ambiguous = 0; // bitmaps of words
	for (size_t i = 0; i < min_u64(variables->count, MOST_VARIABLES); i++) {
		for (uint64_t word = 1; word < min_u64(closure->size / WORD, MOST_WORDS); word++)
			places[i] |= (uint64_t)fits(go, closure, variables->items[i].type, word * WORD) << word;
		ambiguous |= taken & places[i];
		taken |= places[i];
	}
	for (size_t i = 0; i < min_u64(variables->count, MOST_VARIABLES); i++)
		if (__builtin_popcountll(places[i]) == 1 && !(places[i] & ambiguous))
			variables->items[i].offset = (uint64_t)__builtin_ctzll(places[i]) * WORD;
}

static int compare_offsets(const void *left, const void *right)
{
	return COMPARE(((const struct go_field *)left)->offset, ((const struct go_field *)right)->offset);
}

static void add_captured(struct go *go, const struct go_object *closure, uint64_t code, struct go_type *type)
{
	go_field_vector variables = {0};
	go_find_captured(&go->types, code, &variables);
	if (!variables.count)
		return;
	if (!variables.items[0].offset)
		place_variables(go, closure, &variables);
	qsort(variables.items, variables.count, sizeof *variables.items, compare_offsets);
	type->fields = pool_allocate(&go->heap->pool, variables.count * sizeof *type->fields);
	vector_each(variable, &variables) {
		if (variable->offset < type->size || variable->offset + variable->type->size > closure->size)
			continue;
		type->fields[type->field_count++] = *variable;
		type->size = variable->offset + variable->type->size;
	}
	vector_free(&variables);
}

struct go_type *go_closure_type(struct go *go, const struct go_object *object)
{
	uint64_t code = read_u64(&go->reader, object->address);
	struct go_type *type = map_get_pointer(&go->closures, code);
	if (type || !range_holds(go->binary.text, code))
		return type;
	struct go_function function = go_function_at(&go->binary, code);
	if (function.entry != code)
		return NULL;
	const char *name = pool_format(&go->heap->pool, "func %s", go_function_name(function));
	type = go_new_type(&go->types,
	                   (struct go_type){.name = name, .kind = GO_STRUCT, .size = WORD, .is_open = true});
	map_put_pointer(&go->closures, code, type);
	add_captured(go, object, code, type);
	return type;
}
