// Gives the notes each block's type and site, from its label.
#include "base/text.h"
#include "heapwalkers/ocaml/ocaml.h"

#include <inttypes.h>

enum { MAX_COUNTED_FIELDS = 16, NOTABLE_PERCENT = 1 };

struct annotator {
	struct ocaml *ocaml;
	struct map known; // types and sites, by a hash of what makes them
	uint64_t reached_bytes;
};

static uint32_t note_type(struct annotator *annotator, const struct label *label)
{
	struct notes *notes = annotator->ocaml->notes;
	const struct ocaml_type *type = label->type;
	uint64_t key = hash_pair((uintptr_t)type->name, label->is_inferred);
	if (!map_get(&annotator->known, key)) {
		bool is_evident = equal(type->name, "string") || equal(type->name, "float array");
		uint32_t note = label->is_inferred && !is_evident ? notes_inferred_type(notes, type->name)
		                                                  : notes_type(notes, type->name);
		notes->types.items[note].is_declared = !is_evident && !label->is_inferred;
		notes->types.items[note].is_builtin = type->is_standard;
		map_put(&annotator->known, key, note);
	}
	return map_get(&annotator->known, key);
}

// A library's closures only lead to the program's own, as those that wrap a callback do.
static bool has_own_code(struct ocaml *ocaml, uint64_t value)
{
	bool is_partial;
	const struct ocaml_function *function = ocaml_closure_function(ocaml, value, &is_partial);
	const struct ocaml_class *class = ocaml_class_of(ocaml, value);
	struct ocaml_unit *unit = function ? function->unit : class && class->name ? class->unit : NULL;
	if (!unit || ocaml_unit_is_standard(unit))
		return false;
	catalog_signature(&ocaml->catalog, unit);
	return !unit->is_installed;
}

static uint32_t note_evident(struct annotator *annotator, const char *name, uint64_t value)
{
	struct ocaml *ocaml = annotator->ocaml;
	if (!map_get(&annotator->known, (uintptr_t)name)) {
		bool is_own = has_own_code(ocaml, value) || starts_with(name, "custom ");
		map_put(&annotator->known, (uintptr_t)name,
		        is_own ? notes_type(ocaml->notes, name) : notes_builtin_type(ocaml->notes, name));
	}
	return map_get(&annotator->known, (uintptr_t)name);
}

static uint32_t note_untyped(struct annotator *annotator, const char *origin, uint64_t header)
{
	uint64_t fields = min_u64(header_fields(header), MAX_COUNTED_FIELDS + 1);
	uint64_t key = hash_pair((uintptr_t)origin, fields << 8 | header_tag(header));
	if (!map_get(&annotator->known, key)) {
		AUTO_FREE char *shape = string_format("tag %u, %s%" PRIu64 " field%s", header_tag(header),
		                                      fields > MAX_COUNTED_FIELDS ? "over " : "",
		                                      min_u64(fields, MAX_COUNTED_FIELDS), plural(fields));
		AUTO_FREE char *name = origin ? string_format("? via %s (%s)", origin, shape)
		                              : string_format("? garbage (%s)", shape);
		struct notes *notes = annotator->ocaml->notes;
		uint32_t note = notes_type(notes, name);
		const char *builders =
			fields > MAX_COUNTED_FIELDS ? NULL : ocaml_name_builders(annotator->ocaml, header);
		if (builders)
			notes->types.items[note].makers =
				pool_format(&notes->pool, "(%s), a shape built in %s", shape, builders);
		map_put(&annotator->known, key, note);
	}
	return map_get(&annotator->known, key);
}

static uint32_t type_note(struct annotator *annotator, uint32_t object, const struct label *label)
{
	struct ocaml *ocaml = annotator->ocaml;
	if (label->type)
		return note_type(annotator, label);
	const char *name = ocaml_evident_type(ocaml, object);
	return name ? note_evident(annotator, name, ocaml_value_of(ocaml, object))
	            : note_untyped(annotator, label->origin, ocaml_header(ocaml, ocaml_value_of(ocaml, object)));
}

static uint32_t site_of_function(struct annotator *annotator, const struct ocaml_function *function)
{
	if (!map_get(&annotator->known, (uintptr_t)function)) {
		call_vector calls = {0};
		program_calls_at(annotator->ocaml->heap->program, function->start, &calls);
		struct site site = {.function = function->name,
		                    .module = function->module,
		                    .source = calls.count ? vector_last(&calls)->source : NULL};
		map_put(&annotator->known, (uintptr_t)function, notes_site(annotator->ocaml->notes, site));
		vector_free(&calls);
	}
	return map_get(&annotator->known, (uintptr_t)function);
}

static uint32_t site_of_module(struct annotator *annotator, const char *module)
{
	uint64_t key = catalog_key("values of", module, NULL);
	if (!map_get(&annotator->known, key)) {
		AUTO_FREE char *function = string_format("values of %s", module);
		map_put(&annotator->known, key,
		        notes_site(annotator->ocaml->notes, (struct site){.function = function, .module = module}));
	}
	return map_get(&annotator->known, key);
}

// OCaml does not record who allocated a block. A closure has its function, and a record may have only one that
// builds it. The rest can only get a module.
static uint32_t site_note(struct annotator *annotator, uint64_t value, const struct label *label)
{
	struct ocaml *ocaml = annotator->ocaml;
	uint64_t header = ocaml_header(ocaml, value);
	bool is_partial;
	struct builder builder = {.function = ocaml_closure_function(ocaml, value, &is_partial)};
	// Arrays and the blocks with higher tags come from the runtime's C code.
	if (header_tag(header) < TAG_FORCING && (!label->type || label->type->kind != OCAML_ARRAY))
		builder = ocaml_sole_builder(ocaml, header, label->type);
	if (builder.function)
		return site_of_function(annotator, builder.function);
	const char *module = builder.unit ? builder.unit->shown_name : label->module;
	return module ? site_of_module(annotator, module) : 0;
}

// All that decides the notes of a record, tuple or constructor is its label and its header.
static void annotate_block(struct annotator *annotator, uint32_t object)
{
	struct ocaml *ocaml = annotator->ocaml;
	struct label *label = &ocaml->labels.items[ocaml->label_of[object]];
	uint64_t value = ocaml_value_of(ocaml, object), header = header_without_colour(ocaml_header(ocaml, value));
	bool is_plain =
		label->type || (header_tag(header) < TAG_FORCING && !map_get(&ocaml->special_blocks, object));
	if (!is_plain || header != label->noted.header) {
		label->noted.header = is_plain ? header : 0;
		label->noted.type = type_note(annotator, object, label);
		label->noted.site = site_note(annotator, value, label);
	}
	notes_set_type(ocaml->notes, object, label->noted.type);
	notes_set_site(ocaml->notes, object, label->noted.site);
}

static void warn_of_nameless(struct annotator *annotator)
{
	struct ocaml *ocaml = annotator->ocaml;
	AUTO_TEXT without_interface = {0}, without_structure = {0};
	vector_each(linked, &ocaml->units) {
		struct ocaml_unit *unit = linked->unit;
		struct text *list = unit->signature ? &without_structure : &without_interface;
		bool is_notable = unit->nameless_bytes >=
		                  max_u64(annotator->reached_bytes / 100 * NOTABLE_PERCENT, SMALLEST_PAGE);
		if (is_notable && !unit->structure)
			text_format(list, "%s%s", list->count ? ", " : "", unit->shown_name);
		unit->nameless_bytes = 0;
	}
	if (without_interface.count)
		journal_warn(ocaml->heap->journal,
		             "OCaml variables and blocks have no names for want of the .cmi file of %s; give "
		             "--debug-dir with the folder of the program's build",
		             text_string(&without_interface));
	if (without_structure.count)
		journal_warn(
			ocaml->heap->journal,
			"OCaml variables that an .mli hides have no names for want of the .cmt file of %s; build "
			"with -bin-annot (`dune build @check`), and give --debug-dir with the folder of the build",
			text_string(&without_structure));
}

void ocaml_add_types(struct ocaml *ocaml)
{
	size_t count = ocaml->heap->all->objects.count;
	struct annotator annotator = {.ocaml = ocaml, .reached_bytes = ocaml_label_blocks(ocaml)};
	ocaml_find_builders(ocaml);
	vector_each(local, &ocaml->locals)
		notes_add_root_reference(ocaml->notes, local->root, local->name, local->object);
	for (uint32_t object = 0; object < count; object++)
		if (ocaml_owns(ocaml, object))
			annotate_block(&annotator, object);
	ocaml->notes->sites_caveat = "OCaml's sites are an approximation: a closure counts under its function, a "
				     "block whose shape only one function or module builds under that, and any "
				     "other under the module of its type or of its holder";
	warn_of_nameless(&annotator);
	map_free(&annotator.known);
}
