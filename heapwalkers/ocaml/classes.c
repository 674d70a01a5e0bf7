// An object does not record its class, but it points at a table of its methods, and those are closures. With -g
// their functions have names such as `Editor.buffer#insert`.
#include "heapwalkers/ocaml/ocaml.h"

enum { OBJECT_METHODS, FIRST_METHOD = 2, MOST_METHOD_WORDS = 512 };

// The standard library supplies the simplest methods, such as one that only returns a variable.
static struct ocaml_class read_class(struct ocaml *ocaml, uint64_t table)
{
	struct ocaml_class class = {0};
	bool is_mixed = false;
	uint64_t size = min_u64(header_fields(ocaml_header(ocaml, table)), MOST_METHOD_WORDS);
	for (uint64_t i = FIRST_METHOD; i < size; i++) {
		bool is_partial;
		const struct ocaml_function *method =
			ocaml_closure_function(ocaml, ocaml_field(ocaml, table, i), &is_partial);
		if (!method || !method->unit || ocaml_unit_is_standard(method->unit))
			continue;
		const char *end = strchr(method->name, '#');
		const char *name =
			end ? pool_intern_part(&ocaml->heap->pool, method->name, end - method->name) : NULL;
		is_mixed |= class.unit && class.name != name;
		class = (struct ocaml_class){.name = is_mixed ? NULL : name,
		                             .unit = class.unit ? class.unit : method->unit};
	}
	return class;
}

const struct ocaml_class *ocaml_class_of(struct ocaml *ocaml, uint64_t value)
{
	if (header_tag(ocaml_header(ocaml, value)) != TAG_OBJECT)
		return NULL;
	uint64_t table = ocaml_field(ocaml, value, OBJECT_METHODS);
	if (header_tag(ocaml_header(ocaml, table)) != 0 || value_is_integer(table) || !table)
		return NULL;
	const struct ocaml_class *known = map_get_pointer(&ocaml->classes, table);
	if (!known) {
		struct ocaml_class class = read_class(ocaml, table);
		known = pool_copy(&ocaml->heap->pool, &class, sizeof class);
		map_put_pointer(&ocaml->classes, table, known);
	}
	return known->unit ? known : NULL;
}
