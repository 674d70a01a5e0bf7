// C++ objects that begin with a vtable pointer, which tells their class with or without DWARF.
#include "debuginfo/vtables.h"
#include "base/bitmap.h"
#include "debuginfo/type_names.h"
#include "debuginfo/variables.h"
#include "typing/inference.h"

enum { FUNCTIONS_TRIED = 12 };

static bool is_code(struct program *program, uint64_t address)
{
	const struct module *module = program_module_at(program, address);
	const Elf64_Phdr *segment = module ? module_segment_at(module, address) : NULL;
	return segment && segment->p_flags & PF_X;
}

// The demangler and DWARF spell some names differently. The class's own virtual functions then lead to it.
static struct type *class_of_functions(struct typer *typer, uint64_t vtable, const char *name)
{
	size_t length, other_length;
	const char *stem = name_stem(name, &length);
	for (uint64_t i = 0; i < FUNCTIONS_TRIED; i++) {
		uint64_t function = program_word(typer->program, vtable + i * typer->graph->word_size);
		struct type *class =
			is_code(typer->program, function) ? program_function_class(typer->program, function) : NULL;
		const char *other = class ? name_stem(class->name, &other_length) : NULL;
		if (other && other_length == length && memcmp(stem, other, length) == 0)
			return class;
	}
	return NULL;
}

static struct type *resolve(struct typer *typer, uint64_t vtable, uint64_t span)
{
	const char *name = program_vtable_class(typer->program, vtable);
	if (!name)
		return NULL;
	name = name_normalise(&typer->types->pool, name, LANGUAGE_CXX);
	type_vector namesakes = {0};
	types_find_all(typer->types, name, &namesakes);
	struct type *class = namesakes.count == 1 ? NULL : class_of_functions(typer, vtable, name);
	for (size_t i = 0; !class && i < namesakes.count; i++)
		if (namesakes.items[i]->size <= span)
			class = namesakes.items[i];
	vector_free(&namesakes);
	return layout_of(typer->typing->values, class ? class : type_opaque(typer->types, name))->stand_in;
}

struct type *typer_class_of(struct typer *typer, uint32_t object)
{
	if (!bitmap_get(typer->graph->begins_in_module, object))
		return NULL;
	uint64_t vtable = graph_word(typer->graph, object, 0), span = block_span(typer->graph->objects, object);
	struct type *class = map_get_pointer(&typer->vtables, vtable);
	if (!class) {
		class = resolve(typer, vtable, span);
		class = class ? class : typer->types->void_type;
		map_put_pointer(&typer->vtables, vtable, class);
	}
	return class->kind == TYPE_VOID || class->size > span ? NULL : class;
}

/** The distance to the next copy of the vtable pointer, if the object is an array of such; else 0. */
static uint64_t find_repetition(const struct typer *typer, uint32_t object, uint64_t size, struct room room)
{
	uint64_t vtable = graph_word(typer->graph, object, 0), word = typer->graph->word_size;
	for (uint64_t at = size ? size : word; at <= (size ? size : min_u64(room.most / 2, 4096)); at += word)
		if (graph_word(typer->graph, object, at) == vtable && room_fits_array(room, at))
			return at;
	return 0;
}

bool typer_place_by_vtable(struct typer *typer, uint32_t object, struct route route)
{
	struct type *class = typer_class_of(typer, object);
	if (!class)
		return false;
	struct room room = typer_room(typer, object, 0);
	struct label label = {class, FORM_ONE, EVIDENCE_EXACT,
	                      .reason = "it begins with that class's vtable pointer"};
	bool fills =
		class->size >= room.least || !class->size || layout_of(typer->typing->values, class)->is_storage;
	if ((!fills || !class->size) && find_repetition(typer, object, class->size, room)) {
		label.form = FORM_ARRAY;
	} else if (!fills) {
		if (typing_label(typer->typing, object)->form)
			return false;
		typer->typing->label_of[object] =
			typing_intern_label(typer->typing, (struct label){class, FORM_PART, EVIDENCE_EXACT});
		typer_add_part(typer, (struct work){object, route, 1, .type = class});
		inference_defer(typer, &(struct fact){object, 0, class, route, EVIDENCE_EXACT});
		return true;
	}
	label.is_certain = label.form == FORM_ONE && class->size;
	if (typing_label(typer->typing, object)->type != class || !typer_is_typed(typer, object))
		typer_label(typer, object, label, route);
	return true;
}
