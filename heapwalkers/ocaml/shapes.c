// Matches blocks with types. Obj.magic and C stubs can put anything anywhere, so nothing is taken on trust.
#include "base/text.h"
#include "heapwalkers/ocaml/ocaml.h"

enum { MAX_WRAPPERS = 32 };

static bool is_lazy_block(unsigned tag)
{
	return tag == TAG_LAZY || tag == TAG_FORWARD || tag == TAG_FORCING;
}

struct ocaml_type *ocaml_represented_type(struct ocaml *ocaml, struct ocaml_type *type, uint64_t value)
{
	for (int i = 0; type && i < MAX_WRAPPERS; i++) {
		ocaml_type_complete(&ocaml->catalog, type);
		if (type->kind == OCAML_UNBOXED && type->constructor_count)
			type = type->constructors[0].fields[0].type;
		else if (type->kind == OCAML_LAZY && !is_lazy_block(header_tag(ocaml_header(ocaml, value))))
			type = type->arguments[0];
		else
			return type;
	}
	return NULL;
}

const struct constructor *ocaml_constructor_of(struct ocaml *ocaml, const struct ocaml_type *type, uint64_t value)
{
	uint64_t header = ocaml_header(ocaml, value), index = header_tag(header);
	if (!type)
		return NULL;
	if (type->kind == OCAML_FLOAT_RECORD) {
		index -= TAG_FLOAT_ARRAY;
	} else if (type->kind == OCAML_POLYMORPHIC && index == 0) {
		uint64_t hash = ocaml_field(ocaml, value, 0);
		while (index < type->constructor_count &&
		       ocaml_variant_hash(type->constructors[index].name) != hash)
			index++;
	} else if (type->kind != OCAML_BLOCKS) {
		return NULL;
	}
	bool fits = index < type->constructor_count && type->constructors[index].count == header_fields(header);
	return fits ? &type->constructors[index] : NULL;
}

struct ocaml_field ocaml_field_of(struct ocaml *ocaml, const struct ocaml_type *type, uint64_t value,
                                  uint64_t index)
{
	if (type && (type->kind == OCAML_ARRAY ||
	             (type->kind == OCAML_LAZY && header_tag(ocaml_header(ocaml, value)) == TAG_FORWARD)))
		return (struct ocaml_field){.label = NULL, .type = type->arguments[0]};
	const struct constructor *constructor = ocaml_constructor_of(ocaml, type, value);
	return constructor && index < constructor->count ? constructor->fields[index] : (struct ocaml_field){0};
}

static bool has_integers_in_place(struct ocaml *ocaml, const struct constructor *constructor, uint64_t value)
{
	for (size_t i = 0; i < constructor->count; i++) {
		const struct ocaml_type *type = constructor->fields[i].type;
		if (type && type->kind == OCAML_INT && !value_is_integer(ocaml_field(ocaml, value, i)))
			return false;
	}
	return true;
}

bool ocaml_fits(struct ocaml *ocaml, const struct ocaml_type *type, uint64_t value)
{
	unsigned tag = header_tag(ocaml_header(ocaml, value));
	const struct constructor *constructor = ocaml_constructor_of(ocaml, type, value);
	switch (type->kind) {
	case OCAML_STRING:
		return tag == TAG_STRING;
	case OCAML_ARRAY:
		return tag == 0 || tag == TAG_FLOAT_ARRAY;
	case OCAML_LAZY:
		return is_lazy_block(tag);
	case OCAML_ABSTRACT: // its name is known, though not what is in it
		return tag < TAG_FORCING && !equal(type->name, "Obj.t");
	default:
		return constructor && has_integers_in_place(ocaml, constructor, value);
	}
}
