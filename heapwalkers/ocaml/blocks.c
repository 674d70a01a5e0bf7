// From values to objects, and what a block says about itself.
#include "base/text.h"
#include "heapwalkers/ocaml/ocaml.h"

enum { MAX_NAME = 200 };

uint32_t ocaml_object(struct ocaml *ocaml, uint64_t value)
{
	uint32_t object = value % WORD ? NO_OBJECT : heaps_object_at(ocaml->heap->all, value);
	if (!ocaml_owns(ocaml, object))
		return NO_OBJECT;
	uint64_t first = ocaml_value_of(ocaml, object);
	if (value == first)
		return object;
	// Functions that call each other share a closure, and all but the first have a header within it.
	uint64_t header = ocaml_header(ocaml, value);
	return header_tag(header) == TAG_INFIX && value - header_fields(header) * WORD == first ? object
	                                                                                        : NO_OBJECT;
}

uint32_t ocaml_foreign_object(const struct ocaml *ocaml, uint64_t address)
{
	uint32_t object = heaps_object_at(ocaml->heap->all, address);
	return object == NO_OBJECT || heaps_heap_of(ocaml->heap->all, object)->walker->is_collected ? NO_OBJECT
	                                                                                            : object;
}

uint32_t ocaml_foreign_block(const struct ocaml *ocaml, uint64_t address)
{
	uint32_t object = ocaml_foreign_object(ocaml, address);
	return object != NO_OBJECT && block_address(&ocaml->heap->all->objects, object) == address ? object
	                                                                                           : NO_OBJECT;
}

bool ocaml_read_string(struct ocaml *ocaml, uint64_t value, char *ret, size_t size, uint64_t *length)
{
	uint64_t header = ocaml_header(ocaml, value), fields = header_fields(header);
	if (header_tag(header) != TAG_STRING || !fields)
		return false;
	uint64_t padding =
		ocaml_field(ocaml, value, fields - 1) >> 56; // the last byte counts those unused before it
	*length = fields * WORD - 1 - padding;
	size_t shown = min_u64(*length, size - 1);
	ret[shown] = 0;
	return padding < WORD && (!shown || program_read(ocaml->heap->program, value, ret, shown));
}

const char *ocaml_custom_identifier(struct ocaml *ocaml, uint64_t value)
{
	uint64_t operations = ocaml_field(ocaml, value, 0);
	if (!map_get(&ocaml->customs, operations)) {
		char name[MAX_NAME];
		bool is_read =
			program_read_string(ocaml->heap->program, ocaml_word(ocaml, operations), name, sizeof name);
		map_put_pointer(&ocaml->customs, operations, pool_intern(&ocaml->heap->pool, is_read ? name : ""));
	}
	return map_get_pointer(&ocaml->customs, operations);
}

const char *ocaml_join(struct ocaml *ocaml, const char *first, const char *second, const char *third)
{
	uint64_t key = catalog_key(first, second, third);
	if (!map_get(&ocaml->catalog.known, key))
		map_put_pointer(&ocaml->catalog.known, key,
		                pool_format(&ocaml->heap->pool, "%s%s%s", first, second, third));
	return map_get_pointer(&ocaml->catalog.known, key);
}

static const char *name_custom(struct ocaml *ocaml, uint64_t value)
{
	static const char *const known[][2] = {
		{"_bigarr02", "Bigarray"}, {"_bigarray", "Bigarray"},     {"_j", "int64"},
		{"_i", "int32"},           {"_n", "nativeint"},           {"_chan", "channel"},
		{"_mutex", "Mutex.t"},     {"_condition", "Condition.t"}, {"", "custom block"}};
	const char *identifier = ocaml_custom_identifier(ocaml, value);
	for (size_t i = 0; i < LENGTH(known); i++)
		if (equal(identifier, known[i][0]))
			return known[i][1];
	return ocaml_join(ocaml, "custom ", identifier, "");
}

static const char *name_closure(struct ocaml *ocaml, uint64_t value)
{
	bool is_partial;
	const struct ocaml_function *function = ocaml_closure_function(ocaml, value, &is_partial);
	return function ? ocaml_join(ocaml, "closure ", function->name, is_partial ? " (partial)" : "") : "closure";
}

/** An exception, or any other constructor of an extensible type, is an object block of its name and a number. */
static bool is_extension_constructor(struct ocaml *ocaml, uint64_t value)
{
	uint64_t header = ocaml_header(ocaml, value);
	return header_tag(header) == TAG_OBJECT && header_fields(header) == 2 &&
	       header_tag(ocaml_header(ocaml, ocaml_field(ocaml, value, 0))) == TAG_STRING;
}

const char *ocaml_extension_name(struct ocaml *ocaml, uint64_t constructor)
{
	char name[MAX_NAME];
	uint64_t length;
	if (!is_extension_constructor(ocaml, constructor) ||
	    !ocaml_read_string(ocaml, ocaml_field(ocaml, constructor, 0), name, sizeof name, &length))
		return NULL;
	return catalog_shown_name(&ocaml->catalog, name);
}

static const char *name_object(struct ocaml *ocaml, uint64_t value)
{
	if (is_extension_constructor(ocaml, value))
		return "extension_constructor";
	const struct ocaml_class *class = ocaml_class_of(ocaml, value);
	return class && class->name ? ocaml_join(ocaml, "object ", class->name, "") : "object";
}

const char *ocaml_evident_type(struct ocaml *ocaml, uint32_t object)
{
	const char *special = map_get_pointer(&ocaml->special_blocks, object);
	uint64_t value = ocaml_value_of(ocaml, object);
	switch (special ? 0 : header_tag(ocaml_header(ocaml, value))) {
	case TAG_FORCING:
		return ocaml->version->has_domains ? "lazy value" : NULL;
	case TAG_CONTINUATION:
		return ocaml->version->has_domains ? "continuation" : NULL;
	case TAG_LAZY:
	case TAG_FORWARD:
		return "lazy value";
	case TAG_CLOSURE:
		return name_closure(ocaml, value);
	case TAG_OBJECT:
		return name_object(ocaml, value);
	case TAG_ABSTRACT:
		return "abstract block";
	case TAG_STRING:
		return "string";
	case TAG_FLOAT:
		return "float";
	case TAG_FLOAT_ARRAY:
		return "float array";
	case TAG_CUSTOM:
		return name_custom(ocaml, value);
	default:
		return special;
	}
}

void ocaml_report_damage(struct ocaml *ocaml, enum problem_kind kind, uint64_t address, const char *what)
{
	journal_problem(ocaml->heap->journal, kind, address, "%s", what);
	ocaml->heap->journal->was_bad_moment = true; // the collector may have been moving it to another list
	journal_warn(ocaml->heap->journal,
	             "part of the OCaml heap or its roots cannot be read, so some live memory may "
	             "be missing or shown as garbage or leaked; see --view problems, or take another snapshot");
}
