// The constructors and fields of a type, which are worked out only when a block of that type is met.
#include "base/text.h"
#include "heapwalkers/ocaml/types/expressions.h"

struct completion {
	struct catalog *catalog;
	VECTOR(struct constructor) constructors;
	name_vector constants;
};

/** `fields` lists label declarations, or else type expressions. */
static void add_constructor(struct completion *completion, const struct bindings *bindings, const char *name,
                            const struct datum *fields, bool has_labels)
{
	struct catalog *catalog = completion->catalog;
	struct constructor constructor = {.name = name};
	constructor.fields = pool_allocate(&catalog->pool, datum_length(fields) * sizeof *constructor.fields);
	datum_each(field, fields)
		constructor.fields[constructor.count++] = (struct ocaml_field){
			.label = has_labels ? item_name(field) : NULL,
			.type = expression_evaluate(
				catalog, bindings,
				has_labels ? datum_at(field, LABEL_TYPE + catalog->format->has_labelled_tuples)
					   : field)};
	if (constructor.count)
		vector_push(&completion->constructors, constructor);
	else
		vector_push(&completion->constants, name);
}

static void add_variant(struct completion *completion, const struct ocaml_type *type)
{
	datum_each(declared, datum_at(type->definition, 0)) {
		const struct datum *arguments = datum_at(declared, CONSTRUCTOR_ARGUMENTS);
		const struct datum *result = expression_form(datum_at(datum_at(declared, CONSTRUCTOR_RESULT), 0));
		// A constructor that gives its own result type has its own variables too.
		const struct bindings *bindings =
			result ? bindings_new(completion->catalog, type->bindings->scope, datum_at(result, 1), type)
			       : type->bindings;
		add_constructor(completion, bindings, item_name(declared), datum_at(arguments, 0),
		                datum_tag(arguments) == ARGUMENTS_RECORD);
	}
}

static void add_polymorphic_tag(struct completion *completion, const struct bindings *bindings,
                                const struct datum *tag)
{
	struct catalog *catalog = completion->catalog;
	const char *name = pool_format(&catalog->pool, "`%s", datum_text(datum_at(tag, 0)));
	const struct datum *presence = datum_at(tag, 1);
	const struct datum *argument = datum_at(datum_at(presence, datum_tag(presence) == ROW_EITHER), 0);
	if (!argument) {
		vector_push(&completion->constants, name);
		return;
	}
	struct ocaml_field fields[] = {{"hash"}, {NULL, expression_evaluate(catalog, bindings, argument)}};
	vector_push(&completion->constructors,
	            (struct constructor){.name = name,
	                                 .count = LENGTH(fields),
	                                 .fields = pool_copy(&catalog->pool, fields, sizeof fields)});
}

static void add_polymorphic(struct completion *completion, const struct ocaml_type *type)
{
	const struct datum *form = type->definition;
	for (int rows = 0; rows < MAX_LINKS && datum_tag(form) == FORM_VARIANT; rows++) {
		datum_each(tag, datum_at(datum_at(form, 0), 0))
			add_polymorphic_tag(completion, type->bindings, tag);
		form = expression_form(datum_at(datum_at(form, 0), 1));
	}
}

void ocaml_type_complete(struct catalog *catalog, struct ocaml_type *type)
{
	if (type->is_complete || type->is_expanding)
		return;
	type->is_complete = true;
	if (type->builtin)
		builtin_complete(catalog, type);
	if (!type->definition || type->kind == OCAML_ABSTRACT)
		return;
	struct completion completion = {.catalog = catalog};
	if (type->kind == OCAML_POLYMORPHIC)
		add_polymorphic(&completion, type);
	else if (!type->is_tuple && datum_tag(type->definition) == (int)catalog->format->variant_tag)
		add_variant(&completion, type);
	else
		add_constructor(&completion, type->bindings, NULL, datum_at(type->definition, 0), !type->is_tuple);
	type->constructor_count = completion.constructors.count;
	type->constant_count = completion.constants.count;
	type->constructors = pool_adopt(&catalog->pool, &completion.constructors);
	type->constants = pool_adopt(&catalog->pool, &completion.constants);
}

uint64_t ocaml_variant_hash(const char *constructor)
{
	uint64_t hash = 0;
	for (const char *at = constructor + 1; *at; at++)
		hash = 223 * hash + (uint8_t)*at;
	return (uint64_t)sign_extend(hash, 31) << 1 | 1;
}
