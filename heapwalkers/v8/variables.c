// The roots: the program's variables, and then what holds objects from outside the heap.
//
// V8 keeps a variable in the heap if a function captures it, in a context for its scope. Each variable at the top
// of a file is a root, and so is each export of an ES module and each property of the global object. A function
// that has run only once, such as main(), has variables that are just as lasting. They become roots if no other
// root of the program leads to them, since else they are parts of what that one holds.
//
// Most variables lead to each other. So an object goes to the first that holds it, with the program's own before
// those of Node.js, and any other reference to it is only borrowed.
#include "heapwalkers/common/named_roots.h"
#include "heapwalkers/v8/v8.h"

enum { MOST_GLOBALS_OF_AN_ISOLATE = 3, DEEPEST_SCOPE = 100, MOST_NAMESAKES = 3 };

struct variable {
	const char *script, *name; // the former is NULL for a global
	uint32_t value;
	enum rank rank;
	int order;
};

struct inner_context {
	uint32_t index;
	int depth;
};

struct finder {
	struct v8 *v8;
	u32_vector contexts; // one for each scope
	VECTOR(struct inner_context) inner;
	u32_vector pending; // objects that the program's roots own, whose references are not followed yet
	struct map copies;  // how many contexts each scope has, by its script and variables
	VECTOR(struct variable) variables;
};

static void add_variable(struct finder *finder, const char *script, const char *name, uint64_t value,
                         bool is_builtin)
{
	struct v8 *v8 = finder->v8;
	struct v8_object object = v8_object(&v8->reader, value);
	if (has_shape(object, SHAPE_CELL))
		value = v8_word(&v8->reader, object, CELL_VALUE);
	uint32_t index = v8_index_of(v8, value);
	// A package's names come after the application's, and `this` tells least.
	int order = !name ? 0 : (script && strchr(script, '/')) + 2 * equal(name, "this");
	if (name && *name != '.' && index != NO_OBJECT) // the dot marks one that the compiler made
		vector_push(&finder->variables, (struct variable){.script = script,
		                                                  .name = name,
		                                                  .value = index,
		                                                  .rank = is_builtin ? RANK_LOCAL : RANK_GLOBAL,
		                                                  .order = order});
}

static bool is_of_node(const char *script)
{
	return starts_with(script, "node:");
}

/** Node.js defines most of its globals by a getter, and the rest are its functions. */
static bool is_given_by_node(struct v8_reader *reader, struct v8_object value)
{
	if (!has_shape(value, SHAPE_FUNCTION))
		return !is_js_object(value) && !has_shape(value, SHAPE_STRING);
	const char *script = v8_script_name(reader, value);
	return !script || is_of_node(script);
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
			add_variable(finder, NULL, v8_name(reader, v8_field(reader, cell, CELL_NAME)),
			             v8_word(reader, cell, PROPERTY_VALUE),
			             small_integer(v8_word(reader, cell, CELL_FLAGS)) & IS_HIDDEN ||
			                     is_given_by_node(reader, v8_field(reader, cell, PROPERTY_VALUE)));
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
			add_variable(finder, script, v8_name(reader, v8_field(reader, table, at)),
			             v8_word(reader, table, at + WORD), is_of_node(script));
	}
}

// Only a function knows its script. Its contexts are of the same one.
static void pass_on_script(struct v8_reader *reader, struct v8_object function)
{
	struct v8_object context = v8_field(reader, function, reader->schema.function_context);
	for (; is_inner_context(reader, context); context = v8_field(reader, context, CONTEXT_PREVIOUS)) {
		struct v8_scope *scope = v8_scope_of(reader, context);
		if (scope->script || !scope->names || !(scope->script = v8_script_name(reader, function)))
			return;
	}
}

/** Equal for the scopes of a file that was loaded more than once. */
static uint64_t identity_of(struct v8_scope *scope)
{
	if (!scope->identity)
		scope->identity =
			hash_pair(hash_pair((uintptr_t)scope->script, (uintptr_t)scope->function),
		                  hash_bytes((const void *)scope->names, scope->slot_count * sizeof *scope->names));
	return scope->identity;
}

static bool is_only_copy(struct finder *finder, struct v8_scope *scope)
{
	return scope->context_count == 1 &&
	       map_get(&finder->copies, identity_of(scope)) <= finder->v8->isolates.count;
}

/** How many functions with a name lie around the context's variables. Blocks and wrappers of modules have none. */
static int depth_of(struct finder *finder, struct v8_object context)
{
	struct v8_reader *reader = &finder->v8->reader;
	int depth = 0;
	for (int i = 0; i < DEEPEST_SCOPE && is_inner_context(reader, context); i++) {
		struct v8_scope *scope = v8_scope_of(reader, context);
		depth += scope->names && (scope->function || !is_only_copy(finder, scope));
		context = v8_field(reader, context, CONTEXT_PREVIOUS);
	}
	return depth;
}

/** For a module in which no function is left. */
static const char *script_of_module(struct v8_reader *reader, struct v8_object module)
{
	const char *script = NULL;
	for (uint64_t offset = WORD; !script && offset < module.class->size; offset += WORD) {
		struct v8_object code = v8_field(reader, module, offset);
		script = v8_script_name(reader, has_shape(code, SHAPE_GENERATOR)
		                                        ? v8_field(reader, code, OBJECT_FIRST_FIELD)
		                                        : code);
	}
	return script;
}

static void add_context(struct finder *finder, uint32_t index)
{
	struct v8 *v8 = finder->v8;
	struct v8_object context = v8_object_at(v8, index),
			 module = v8_field(&v8->reader, context, CONTEXT_EXTENSION);
	struct v8_scope *scope = v8_scope_of(&v8->reader, context);
	const char *script = !scope->script && has_shape(module, SHAPE_MODULE)
	                             ? script_of_module(&v8->reader, module)
	                             : scope->script;
	script = script ? script : "script";
	bitmap_set(v8->is_rooted, index);
	for (uint64_t i = 0; i < min_u64(scope->slot_count, v8_length(&v8->reader, context)); i++)
		add_variable(finder, script, scope->names[i], v8_word(&v8->reader, context, ARRAY_ITEMS + i * WORD),
		             is_of_node(script));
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
		else if (is_inner_context(&v8->reader, object) && v8_scope_of(&v8->reader, object)->names &&
		         !v8_scope_of(&v8->reader, object)->context_count++)
			vector_push(&finder->contexts, index);
	}
	vector_each(index, &finder->contexts) {
		uint64_t identity = identity_of(v8_scope_of(&v8->reader, v8_object_at(v8, *index)));
		map_put(&finder->copies, identity, map_get(&finder->copies, identity) + 1);
	}
	vector_each(index, &finder->contexts) {
		struct v8_scope *scope = v8_scope_of(&v8->reader, v8_object_at(v8, *index));
		int depth = depth_of(finder, v8_object_at(v8, *index));
		if (!depth)
			add_context(finder, *index);
		else if (is_only_copy(finder, scope) && !is_of_node(scope->script))
			vector_push(&finder->inner, (struct inner_context){.index = *index, .depth = depth});
	}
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
	int by_script = strcmp(a->script ? a->script : "", b->script ? b->script : ""),
	    by_name = strcmp(a->name, b->name);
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
		struct root root = {.name = "V8 isolate", .kind = ROOT_RUNTIME, .rank = RANK_RAW};
		if (reference->kind == HELD_BY_STACK) {
			root = (struct root){.name = "JavaScript stack",
			                     .kind = ROOT_STACK,
			                     .rank = RANK_LOCAL,
			                     .thread = reference->thread};
		} else if (reference->kind == HELD_BY_HANDLE) {
			text_truncate(&name, 0);
			text_format(&name, "handle to %s", v8_type_name(v8, index));
			root = (struct root){.name = name.items, .kind = ROOT_RUNTIME, .rank = RANK_LOCAL};
		}
		add_root(v8, root, index);
	}
}

/** Makes roots of the variables that were found since the last call. */
static void add_roots(struct finder *finder)
{
	vector_sort(&finder->variables, compare_variables);
	AUTO_MAP uses = {0}; // of each name for each value
	vector_each(variable, &finder->variables) {
		uint64_t key = hash_pair((uintptr_t)variable->name, variable->value);
		map_put(&uses, key, map_get(&uses, key) + 1);
	}
	vector_each(variable, &finder->variables) {
		if (!bitmap_claim(finder->v8->is_rooted, variable->value))
			continue;
		// What many files import, such as `process`, is not named after any one of them.
		bool is_common =
			map_get(&uses, hash_pair((uintptr_t)variable->name, variable->value)) > MOST_NAMESAKES;
		AUTO_FREE char *name = !variable->script ? string_format("globalThis.%s", variable->name)
		                       : is_common       ? string_copy(variable->name)
		                                   : string_format("%s: %s", variable->script, variable->name);
		add_root(finder->v8,
		         (struct root){.name = name,
		                       .kind = ROOT_GLOBAL,
		                       .rank = variable->rank,
		                       .module = variable->script},
		         variable->value);
		if (variable->rank == RANK_GLOBAL)
			vector_push(&finder->pending, variable->value);
	}
	finder->variables.count = 0;
}

/** Marks what the program's new roots own, until the wanted object is among it. */
static bool is_owned(struct finder *finder, uint64_t *owned, uint32_t wanted)
{
	struct v8 *v8 = finder->v8;
	while (finder->pending.count && !bitmap_get(owned, wanted)) {
		uint32_t index = vector_pop(&finder->pending);
		struct v8_object object = v8_object_at(v8, index);
		uint64_t end = v8_references_end(&v8->reader, object, block_size(&v8->heap->all->objects, index));
		for (uint64_t offset = WORD; offset < end; offset += WORD) {
			uint32_t target = v8_index_of(v8, v8_word(&v8->reader, object, offset));
			if (target != NO_OBJECT && !v8_is_borrowed(v8, target) &&
			    !v8_is_weak_field(object, offset) && bitmap_claim(owned, target))
				vector_push(&finder->pending, target);
		}
	}
	return bitmap_get(owned, wanted);
}

static int compare_contexts(const void *left, const void *right)
{
	const struct inner_context *a = left, *b = right;
	return a->depth != b->depth ? COMPARE(a->depth, b->depth) : COMPARE(a->index, b->index);
}

void v8_note_variables(struct v8 *v8)
{
	struct finder finder = {.v8 = v8};
	find_variables(&finder);
	add_roots(&finder);
	AUTO_FREE uint64_t *owned = bitmap_new(v8->heap->all->objects.count);
	vector_sort(&finder.inner, compare_contexts);
	vector_each(context, &finder.inner) {
		if (!is_owned(&finder, owned, context->index)) {
			add_context(&finder, context->index);
			add_roots(&finder);
		}
	}
	add_outside_roots(v8);
	vector_free(&finder.contexts);
	vector_free(&finder.inner);
	vector_free(&finder.pending);
	vector_free(&finder.variables);
	map_free(&finder.copies);
}
