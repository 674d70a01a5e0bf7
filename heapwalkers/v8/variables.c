// The roots: the program's variables, and then what holds objects from outside the heap.
//
// V8 keeps a variable in the heap if a function captures it, in a context for its scope. A scope that has just one
// context is a module's, or as good as one, and each of its variables is a root. So is each export of an ES module,
// and each property of the global object.
//
// Most of these lead to each other. So an object goes to the first variable that holds it, with the program's own
// before those of Node.js, and any other reference to it is only borrowed.
#include "heapwalkers/common/named_roots.h"
#include "heapwalkers/v8/v8.h"

enum { MOST_GLOBALS_OF_AN_ISOLATE = 3 };

struct variable {
	const char *script, *name; // the former is NULL for a global
	uint32_t value;
	enum rank rank;
	int order;
};

struct finder {
	struct v8 *v8;
	u32_vector contexts;
	struct map copies; // how many contexts each scope has, by its script and variables
	VECTOR(struct variable) variables;
};

static void add_variable(struct finder *finder, const char *script, const char *name, uint64_t value, bool is_builtin)
{
	struct v8 *v8 = finder->v8;
	struct v8_object object = v8_object(&v8->reader, value);
	if (has_shape(object, SHAPE_CELL))
		value = v8_word(&v8->reader, object, CELL_VALUE);
	uint32_t index = v8_index_of(v8, value);
	// A package's names come after the application's, and `this` or a name of the compiler's tells least.
	int order = !name ? 0 : (script && strchr(script, '/')) + 2 * (equal(name, "this") || *name == '.');
	if (name && index != NO_OBJECT)
		vector_push(&finder->variables, (struct variable){script, name, index, is_builtin ? RANK_LOCAL : RANK_GLOBAL, order});
}

static bool is_of_node(const char *script)
{
	return starts_with(script, "node:");
}

static void add_globals(struct finder *finder, struct v8_object global)
{
	enum { CELL_NAME = 8, CELL_FLAGS = 16, PROPERTY_VALUE = 24, IS_HIDDEN = 8 };
	struct v8_reader *reader = &finder->v8->reader;
	uint32_t table = v8_index_of(finder->v8, v8_word(reader, global, OBJECT_PROPERTIES));
	uint64_t size = table == NO_OBJECT ? 0 : block_size(&finder->v8->heap->all->objects, table);
	for (uint64_t at = ARRAY_ITEMS; at < size; at += WORD) {
		struct v8_object cell = v8_field(reader, v8_object_at(finder->v8, table), at);
		if (has_shape(cell, SHAPE_PROPERTY_CELL))
			add_variable(finder, NULL, v8_name(reader, v8_field(reader, cell, CELL_NAME)), v8_word(reader, cell, PROPERTY_VALUE),
			             small_integer(v8_word(reader, cell, CELL_FLAGS)) & IS_HIDDEN);
	}
}

// A module's first field is a table from the names of its exports to their cells.
static void add_exports(struct finder *finder, struct v8_object module, const char *script)
{
	struct v8_reader *reader = &finder->v8->reader;
	uint32_t index = v8_index_of(finder->v8, v8_word(reader, module, WORD));
	uint64_t size = index == NO_OBJECT ? 0 : block_size(&finder->v8->heap->all->objects, index);
	for (uint64_t at = ARRAY_ITEMS; at + WORD < size; at += WORD) {
		struct v8_object table = v8_object_at(finder->v8, index);
		if (has_shape(v8_field(reader, table, at + WORD), SHAPE_CELL))
			add_variable(finder, script, v8_name(reader, v8_field(reader, table, at)), v8_word(reader, table, at + WORD), is_of_node(script));
	}
}

// Only a function knows its script. Its contexts are of the same one.
static void pass_on_script(struct v8_reader *reader, struct v8_object function)
{
	struct v8_object context = v8_field(reader, function, reader->schema.function_context);
	for (; has_shape(context, SHAPE_CONTEXT); context = v8_field(reader, context, CONTEXT_PREVIOUS)) {
		struct v8_scope *scope = v8_scope_of(reader, context);
		if (scope->script || !scope->names || !(scope->script = v8_script_name(reader, function)))
			return;
	}
}

/** Equal for the scopes of a file that was loaded more than once. */
static uint64_t identity_of(struct v8_scope *scope)
{
	if (!scope->identity)
		scope->identity = hash_pair(hash_pair((uintptr_t)scope->script, (uintptr_t)scope->function),
		                            hash_bytes((const void *)scope->names, scope->slot_count * sizeof *scope->names));
	return scope->identity;
}

static void add_context(struct finder *finder, uint32_t index)
{
	struct v8 *v8 = finder->v8;
	struct v8_object context = v8_object_at(v8, index);
	struct v8_scope *scope = v8_scope_of(&v8->reader, context);
	if (scope->context_count > 1 || map_get(&finder->copies, identity_of(scope)) > v8->isolates.count)
		return;
	const char *script = scope->script ? scope->script : "script";
	bitmap_set(v8->is_rooted, index);
	for (uint64_t i = 0; i < min_u64(scope->slot_count, v8_length(&v8->reader, context)); i++)
		add_variable(finder, script, scope->names[i], v8_word(&v8->reader, context, ARRAY_ITEMS + i * WORD), is_of_node(script));
	struct v8_object module = v8_field(&v8->reader, context, CONTEXT_EXTENSION);
	if (has_shape(module, SHAPE_MODULE))
		add_exports(finder, module, script);
}

static void find_variables(struct finder *finder)
{
	struct v8 *v8 = finder->v8;
	u32_vector globals = {0};
	bitmap_each(index, v8->is_live, v8->heap->all->objects.count) {
		struct v8_object object = v8_object_at(v8, index);
		if (has_shape(object, SHAPE_FUNCTION))
			pass_on_script(&v8->reader, object);
		else if (has_shape(object, SHAPE_GLOBAL))
			vector_push(&globals, index);
		else if (has_shape(object, SHAPE_CONTEXT) && !v8_scope_of(&v8->reader, object)->names)
			bitmap_set(v8->is_hub, index);
		else if (has_shape(object, SHAPE_CONTEXT) && !v8_scope_of(&v8->reader, object)->context_count++)
			vector_push(&finder->contexts, index);
	}
	vector_each(index, &finder->contexts) {
		uint64_t identity = identity_of(v8_scope_of(&v8->reader, v8_object_at(v8, *index)));
		map_put(&finder->copies, identity, map_get(&finder->copies, identity) + 1);
	}
	vector_each(index, &finder->contexts)
		add_context(finder, *index);
	// Many global objects are sandboxes of `vm`, which belong to whoever made them.
	vector_each(index, &globals)
		if (globals.count <= MOST_GLOBALS_OF_AN_ISOLATE * v8->isolates.count)
			add_globals(finder, v8_object_at(v8, *index));
	vector_free(&globals);
}

static int compare_variables(const void *left, const void *right)
{
	const struct variable *a = left, *b = right;
	if (a->rank != b->rank || a->order != b->order)
		return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->order, b->order);
	int by_script = strcmp(a->script ? a->script : "", b->script ? b->script : ""), by_name = strcmp(a->name, b->name);
	return by_script ? by_script : by_name ? by_name : COMPARE(a->value, b->value);
}

static void add_root(struct v8 *v8, struct root root, uint32_t value)
{
	root.type_name = v8_type_name(v8, value);
	notes_add_root_reference(v8->notes, named_root(v8->notes, &v8->roots, root), NULL, value);
}

static void add_outside_roots(struct v8 *v8)
{
	AUTO_TEXT name = {0};
	vector_each(reference, &v8->outside) {
		uint32_t index = v8_index_of(v8, reference->value);
		if (index == NO_OBJECT || bitmap_get(v8->is_rooted, index))
			continue;
		struct root root = {"V8 isolate", ROOT_RUNTIME, RANK_RAW};
		if (reference->kind == HELD_BY_STACK) {
			root = (struct root){"JavaScript stack", ROOT_STACK, RANK_LOCAL, .thread = reference->thread};
		} else if (reference->kind == HELD_BY_HANDLE) {
			text_truncate(&name, 0);
			text_format(&name, "handle to %s", v8_type_name(v8, index));
			root = (struct root){name.items, ROOT_RUNTIME, RANK_LOCAL};
		}
		add_root(v8, root, index);
	}
}

void v8_note_variables(struct v8 *v8)
{
	struct finder finder = {v8};
	find_variables(&finder);
	vector_sort(&finder.variables, compare_variables);
	vector_each(variable, &finder.variables) {
		if (!bitmap_claim(v8->is_rooted, variable->value))
			continue;
		AUTO_FREE char *name = variable->script ? string_format("%s: %s", variable->script, variable->name)
		                                        : string_format("globalThis.%s", variable->name);
		add_root(v8, (struct root){name, ROOT_GLOBAL, variable->rank, variable->script}, variable->value);
	}
	add_outside_roots(v8);
	vector_free(&finder.contexts);
	vector_free(&finder.variables);
	map_free(&finder.copies);
}
