#include "typing/facts/vtables.h"

#include "debuginfo/type_names.h"
#include "debuginfo/variables.h"
#include "debuginfo/vtables.h"

enum { FUNCTIONS_TRIED = 12 };

// The demangler and DWARF spell some names differently. The class's own virtual functions then lead to it.
static struct type *class_of_functions(struct values *values, uint64_t vtable, const char *name)
{
	struct program *program = values->types->program;
	size_t length, other_length;
	const char *stem = name_stem(name, &length);
	for (uint64_t i = 0; i < FUNCTIONS_TRIED; i++) {
		uint64_t function = program_word(program, vtable + i * values->graph->word_size);
		struct type *class =
			program_is_code(program, function) ? program_function_class(program, function) : NULL;
		const char *other = class ? name_stem(class->name, &other_length) : NULL;
		if (other && other_length == length && memcmp(stem, other, length) == 0)
			return class;
	}
	return NULL;
}

static struct type *resolve(struct values *values, uint64_t vtable, uint64_t span)
{
	const char *name = program_vtable_class(values->types->program, vtable);
	if (!name)
		return NULL;
	name = name_normalise(&values->types->pool, name, LANGUAGE_CXX);
	type_vector namesakes = {0};
	types_find_all(values->types, name, &namesakes);
	struct type *class = namesakes.count == 1 ? NULL : class_of_functions(values, vtable, name);
	for (size_t i = 0; !class && i < namesakes.count; i++)
		if (namesakes.items[i]->size <= span)
			class = namesakes.items[i];
	vector_free(&namesakes);
	return layout_of(values, class ? class : type_opaque(values->types, name))->stand_in;
}

struct type *vtables_class_at(struct vtables *vtables, uint32_t object, uint64_t offset)
{
	const struct graph *graph = vtables->values->graph;
	if (!offset && !bitmap_get(graph->begins_in_module, object))
		return NULL;
	uint64_t vtable = graph_word(graph, object, offset),
		 available = block_span(graph->objects, object) - offset;
	struct type *class = map_get_pointer(&vtables->classes, vtable);
	if (!class && program_module_at(graph->heaps->program, vtable)) {
		class = resolve(vtables->values, vtable, available);
		map_put_pointer(&vtables->classes, vtable,
		                class = class ? class : vtables->values->types->void_type);
	}
	return !class || class->kind == TYPE_VOID || class->size > available ? NULL : class;
}

void vtables_free(struct vtables *vtables)
{
	map_free(&vtables->classes);
}
