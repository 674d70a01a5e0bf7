// Gives every block a type and a site.
//
// First the variables' types flow down the references, as far as the blocks fit them. Then a second search from all
// roots tells each block that is left what leads to it: a root, a closure, or the field of a typed block.
#include "base/bitmap.h"
#include "base/text.h"
#include "heapwalkers/ocaml/ocaml.h"

#include <inttypes.h>

enum { MAX_COUNTED_FIELDS = 16, NOTABLE_PERCENT = 1 };

struct labelling {
	struct ocaml *ocaml;
	struct map known; // labels and notes, by a hash of what makes them
	u32_vector queue;
	uint64_t *is_reached;
	uint64_t reached_bytes;
};

static uint32_t find_label(struct labelling *labelling, struct label label)
{
	struct ocaml *ocaml = labelling->ocaml;
	uint64_t key =
		hash_pair(catalog_key(label.origin, label.type, label.module), (uintptr_t)label.nameless_unit);
	uint32_t number = map_get(&labelling->known, key);
	if (!number) {
		number = ocaml->labels.count;
		map_put(&labelling->known, key, number);
		vector_push(&ocaml->labels, label);
	}
	return number;
}

static struct label label_of(const struct ocaml *ocaml, uint32_t object)
{
	return ocaml->labels.items[ocaml->label_of[object]];
}

static void offer_type(struct labelling *labelling, uint32_t object, struct ocaml_type *type,
                       const char *holder_module)
{
	struct ocaml *ocaml = labelling->ocaml;
	if (!type || !ocaml_owns(ocaml, object) || ocaml->label_of[object])
		return;
	uint64_t value = ocaml_value_of(ocaml, object);
	type = ocaml_represented_type(ocaml, type, value);
	if (!type || !ocaml_fits(ocaml, type, value))
		return;
	ocaml->label_of[object] =
		find_label(labelling, (struct label){type, .module = type->module ? type->module : holder_module});
	vector_push(&labelling->queue, object);
}

static void spread_types(struct labelling *labelling)
{
	struct ocaml *ocaml = labelling->ocaml;
	while (labelling->queue.count) {
		uint32_t object = vector_pop(&labelling->queue);
		struct label label = label_of(ocaml, object);
		for (size_t i = ocaml->first_reference[object]; i < ocaml->first_reference[object + 1]; i++) {
			struct reference reference = ocaml->notes->references.items[i];
			struct ocaml_field field = ocaml_field_of(ocaml, label.type, ocaml_value_of(ocaml, object),
			                                          reference.slot - 1);
			offer_type(labelling, reference.target, field.type, label.module);
		}
	}
}

static void reach(struct labelling *labelling, uint32_t object, struct label label)
{
	struct ocaml *ocaml = labelling->ocaml;
	if (!ocaml_owns(ocaml, object) || !bitmap_claim(labelling->is_reached, object))
		return;
	uint64_t size = block_size(&ocaml->heap->all->objects, object);
	labelling->reached_bytes += size;
	if (!ocaml->label_of[object]) {
		ocaml->label_of[object] = find_label(labelling, label);
		if (label.nameless_unit)
			label.nameless_unit->nameless_bytes += size;
	}
	vector_push(&labelling->queue, object);
}

/** The label for an untyped block that the reference leads to. */
static struct label label_below(struct ocaml *ocaml, struct reference reference)
{
	struct label label = label_of(ocaml, reference.holder);
	uint64_t value = ocaml_value_of(ocaml, reference.holder);
	if (label.type) {
		bool is_opaque = label.type->kind == OCAML_ABSTRACT;
		const char *field =
			is_opaque ? "" : ocaml_name_reference(ocaml->heap, reference.holder, reference.slot * WORD);
		return (struct label){NULL, ocaml_join(ocaml, label.type->name, field, ""), label.module};
	}
	bool is_partial;
	const struct ocaml_function *function = header_tag(ocaml_header(ocaml, value)) == TAG_CLOSURE
	                                                ? ocaml_closure_function(ocaml, value, &is_partial)
	                                                : NULL;
	if (function)
		return (struct label){NULL, ocaml_evident_type(ocaml, reference.holder), function->module};
	return label;
}

// Breadth first, so that a block is named after the nearest thing that is known.
static void spread_origins(struct labelling *labelling)
{
	struct ocaml *ocaml = labelling->ocaml;
	for (size_t next = 0; next < labelling->queue.count; next++) {
		uint32_t object = labelling->queue.items[next];
		for (size_t i = ocaml->first_reference[object]; i < ocaml->first_reference[object + 1]; i++) {
			struct reference reference = ocaml->notes->references.items[i];
			bool needs_label = !ocaml->label_of[reference.target] && reference.holder == object;
			reach(labelling, reference.target,
			      needs_label ? label_below(ocaml, reference) : (struct label){0});
		}
	}
	labelling->queue.count = 0;
}

static void reach_from_roots(struct labelling *labelling)
{
	struct ocaml *ocaml = labelling->ocaml;
	const struct notes *notes = ocaml->notes;
	vector_each(variable, &ocaml->variables)
		reach(labelling, variable->object,
		      (struct label){NULL, variable->name, variable->unit->shown_name,
		                     variable->is_nameless ? variable->unit : NULL});
	for (enum rank rank = RANK_GLOBAL; rank <= RANK_RAW; rank++) {
		for (size_t i = ocaml->first_root_reference; i < notes->root_references.count; i++) {
			const struct root *root = &notes->roots.items[notes->root_references.items[i].holder];
			if (root->rank == rank)
				reach(labelling, notes->root_references.items[i].target,
				      (struct label){NULL, root->name, root->module});
		}
		spread_origins(labelling);
	}
}

static uint32_t note_named(struct labelling *labelling, const char *name, bool is_declared)
{
	struct notes *notes = labelling->ocaml->notes;
	if (!map_get(&labelling->known, (uintptr_t)name)) {
		uint32_t note = notes_type(notes, name);
		notes->types.items[note].is_declared =
			is_declared && !equal(name, "string") && !equal(name, "float array");
		map_put(&labelling->known, (uintptr_t)name, note);
	}
	return map_get(&labelling->known, (uintptr_t)name);
}

static uint32_t note_untyped(struct labelling *labelling, const char *origin, uint64_t header)
{
	uint64_t fields = min_u64(header_fields(header), MAX_COUNTED_FIELDS + 1);
	uint64_t key = hash_pair((uintptr_t)origin, fields << 8 | header_tag(header));
	if (!map_get(&labelling->known, key)) {
		AUTO_FREE char *shape = string_format("tag %u, %s%" PRIu64 " field%s", header_tag(header),
		                                      fields > MAX_COUNTED_FIELDS ? "over " : "",
		                                      min_u64(fields, MAX_COUNTED_FIELDS), plural(fields));
		AUTO_FREE char *name = origin ? string_format("? via %s (%s)", origin, shape)
		                              : string_format("? garbage (%s)", shape);
		map_put(&labelling->known, key, notes_type(labelling->ocaml->notes, name));
	}
	return map_get(&labelling->known, key);
}

static uint32_t type_note(struct labelling *labelling, uint32_t object, const struct label *label)
{
	struct ocaml *ocaml = labelling->ocaml;
	if (label->type)
		return note_named(labelling, label->type->name, true);
	const char *name = ocaml_evident_type(ocaml, object);
	return name ? note_named(labelling, name, false)
	            : note_untyped(labelling, label->origin, ocaml_header(ocaml, ocaml_value_of(ocaml, object)));
}

static uint32_t site_of_function(struct labelling *labelling, const struct ocaml_function *function)
{
	if (!map_get(&labelling->known, (uintptr_t)function)) {
		call_vector calls = {0};
		program_calls_at(labelling->ocaml->heap->program, function->start, &calls);
		struct site site = {function->name, function->module,
		                    calls.count ? vector_last(&calls)->source : NULL};
		map_put(&labelling->known, (uintptr_t)function, notes_site(labelling->ocaml->notes, site));
		vector_free(&calls);
	}
	return map_get(&labelling->known, (uintptr_t)function);
}

// OCaml does not record who allocated a block. A closure has its function; the rest can only get a module.
static uint32_t site_note(struct labelling *labelling, uint32_t object, struct label *label)
{
	struct ocaml *ocaml = labelling->ocaml;
	uint64_t value = ocaml_value_of(ocaml, object);
	bool is_partial;
	if (!label->type && header_tag(ocaml_header(ocaml, value)) == TAG_CLOSURE) {
		const struct ocaml_function *function = ocaml_closure_function(ocaml, value, &is_partial);
		if (function)
			return site_of_function(labelling, function);
	}
	if (!label->site_note && label->module) {
		AUTO_FREE char *function = string_format("values of %s", label->module);
		label->site_note = notes_site(ocaml->notes, (struct site){function, label->module});
	}
	return label->site_note;
}

static void warn_of_nameless(struct labelling *labelling)
{
	struct ocaml *ocaml = labelling->ocaml;
	AUTO_TEXT without_interface = {0}, without_structure = {0};
	vector_each(linked, &ocaml->units) {
		struct ocaml_unit *unit = linked->unit;
		struct text *list = unit->signature ? &without_structure : &without_interface;
		bool is_notable = unit->nameless_bytes >=
		                  max_u64(labelling->reached_bytes / 100 * NOTABLE_PERCENT, SMALLEST_PAGE);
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
	struct labelling labelling = {ocaml, .is_reached = bitmap_new(count)};
	ocaml->label_of = NEW_ARRAY(uint32_t, count);
	vector_push(&ocaml->labels, (struct label){0});
	vector_each(variable, &ocaml->variables) {
		offer_type(&labelling, variable->object, variable->type, variable->unit->shown_name);
		spread_types(&labelling);
	}
	reach_from_roots(&labelling);
	for (uint32_t object = 0; object < count; object++) {
		if (!ocaml_owns(ocaml, object))
			continue;
		struct label *label = &ocaml->labels.items[ocaml->label_of[object]];
		notes_set_type(ocaml->notes, object, type_note(&labelling, object, label));
		notes_set_site(ocaml->notes, object, site_note(&labelling, object, label));
	}
	ocaml->notes->sites_caveat = "OCaml's sites are an approximation: a closure counts under its function, and "
				     "any other block under the module of its type or of its holder";
	warn_of_nameless(&labelling);
	map_free(&labelling.known);
	vector_free(&labelling.queue);
	free(labelling.is_reached);
}
