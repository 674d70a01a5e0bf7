// Turns the compiler's type expressions into types whose blocks can be recognised. A declaration gives one type for
// each list of arguments, and its constructors are worked out only when a block of that type is met.
#include "heapwalkers/ocaml/types/types.h"

#include "base/text.h"

enum form { FORM_VARIABLE, FORM_ARROW, FORM_TUPLE, FORM_NAMED, FORM_LINK = 6, FORM_VARIANT = 8, FORM_POLY = 10 };
enum { DECLARATION_PARAMETERS, DECLARATION_KIND = 2, DECLARATION_MANIFEST = 4 };
enum { LABEL_TYPE = 2 };
enum { CONSTRUCTOR_ARGUMENTS = 1, CONSTRUCTOR_RESULT, ARGUMENTS_RECORD = 1 };
enum { ROW_PRESENT, ROW_EITHER };

// A type such as `type 'a t = Deep of ('a * 'a) t` has no end of instances.
enum { MAX_NESTING = 10, MAX_NAME = 160, MAX_LINKS = 1000 };

/** What the identifiers and variables in a type expression stand for. */
struct bindings {
	struct scope *scope;
	size_t count;
	const struct datum *variables[MAX_TYPE_ARGUMENTS];
	struct ocaml_type *values[MAX_TYPE_ARGUMENTS];
};

static struct ocaml_type *evaluate(struct catalog *catalog, const struct bindings *bindings,
                                   const struct datum *expression);

static const struct datum *follow_links(const struct datum *expression)
{
	for (int i = 0; i < MAX_LINKS; i++) {
		const struct datum *form = datum_at(expression, 0);
		if (datum_tag(form) != FORM_LINK && datum_tag(form) != FORM_POLY)
			return expression;
		expression = datum_at(form, 0);
	}
	return NULL;
}

static const struct datum *form_of(const struct datum *expression)
{
	return datum_at(follow_links(expression), 0);
}

/** Gives each variable among the parameters its argument. Those of a GADT's constructor may stand in tuples. */
static void match(struct bindings *bindings, const struct datum *parameters, const struct ocaml_type *arguments,
                  bool enters_tuples)
{
	size_t index = 0;
	datum_each(parameter, parameters) {
		struct ocaml_type *argument =
			index < arguments->argument_count ? arguments->arguments[index++] : NULL;
		const struct datum *form = form_of(parameter);
		if (argument && datum_tag(form) == FORM_VARIABLE && bindings->count < MAX_TYPE_ARGUMENTS) {
			bindings->variables[bindings->count] = follow_links(parameter);
			bindings->values[bindings->count++] = argument;
		} else if (argument && argument->is_tuple && datum_tag(form) == FORM_TUPLE && enters_tuples) {
			match(bindings, datum_at(form, 0), argument, false);
		}
	}
}

static const struct bindings *bindings_new(struct catalog *catalog, struct scope *scope,
                                           const struct datum *parameters, const struct ocaml_type *arguments)
{
	struct bindings bindings = {scope};
	match(&bindings, parameters, arguments, true);
	uint64_t key = hash_bytes(&bindings, sizeof bindings);
	if (!map_get(&catalog->known, key))
		map_put_pointer(&catalog->known, key, pool_copy(&catalog->pool, &bindings, sizeof bindings));
	return map_get_pointer(&catalog->known, key);
}

static void spell_argument(struct text *text, const struct ocaml_type *type, bool is_operand)
{
	bool is_infix = type && (type->kind == OCAML_FUNCTION || type->is_tuple);
	const char *name = type && strlen(type->name) <= MAX_NAME ? type->name : "_";
	text_format(text, is_infix && is_operand ? "(%s)" : "%s", name);
}

const char *ocaml_type_spell(struct catalog *catalog, const char *name, const struct ocaml_type *arguments)
{
	AUTO_TEXT text = {0};
	size_t count = arguments->argument_count;
	for (size_t i = 0; i < count; i++) {
		text_add(&text, i ? ", " : count > 1 ? "(" : "");
		spell_argument(&text, arguments->arguments[i], count == 1);
	}
	text_format(&text, "%s%s%s", count > 1 ? ")" : "", count ? " " : "", name);
	return pool_intern(&catalog->pool, text_string(&text));
}

struct ocaml_type *ocaml_type_intern(struct catalog *catalog, const void *origin, struct ocaml_type model)
{
	uint64_t key = hash_pair(catalog_key("type", origin, model.name),
	                         hash_bytes(model.arguments, sizeof model.arguments));
	for (size_t i = 0; i < model.argument_count; i++)
		model.nesting = max_u64(model.nesting, model.arguments[i] ? model.arguments[i]->nesting + 1 : 0);
	if (!map_get(&catalog->known, key))
		map_put_pointer(&catalog->known, key, pool_copy(&catalog->pool, &model, sizeof model));
	return map_get_pointer(&catalog->known, key);
}

static struct ocaml_type evaluate_arguments(struct catalog *catalog, const struct bindings *bindings,
                                            const struct datum *list)
{
	struct ocaml_type model = {0};
	datum_each(expression, list) {
		struct ocaml_type *argument = evaluate(catalog, bindings, expression);
		if (model.argument_count < MAX_TYPE_ARGUMENTS)
			model.arguments[model.argument_count++] =
				argument && argument->nesting < MAX_NESTING ? argument : NULL;
	}
	return model;
}

static bool is_concrete(const struct ocaml_type *type)
{
	return type && type->kind != OCAML_ABSTRACT;
}

static bool is_standard(const struct scope *scope)
{
	return equal(scope->unit->name, "Stdlib") || starts_with(scope->unit->name, "Stdlib__");
}

/** Whether the expression names a type in a functor's result, such as `Map.Make(String).t`. */
static bool is_through_functor(const struct datum *expression)
{
	const struct datum *path =
		datum_tag(form_of(expression)) == FORM_NAMED ? datum_at(form_of(expression), 0) : NULL;
	for (int i = 0; i < MAX_LINKS && datum_tag(path) == PATH_DOT; i++)
		path = datum_at(path, 0);
	return datum_tag(path) == PATH_APPLY;
}

/** OCAML_ABSTRACT unless the definition is a record or a variant. */
static enum ocaml_kind kind_of_definition(const struct catalog *catalog, const struct datum *definition)
{
	const struct datum *representation = datum_at(definition, 1);
	if (!representation)
		return OCAML_ABSTRACT;
	if (datum_tag(definition) == (int)catalog->format->variant_tag)
		return datum_number(representation) == 1 ? OCAML_UNBOXED : OCAML_BLOCKS;
	if (datum_tag(representation) == 0)
		return OCAML_UNBOXED;
	return datum_number(representation) == 1 ? OCAML_FLOAT_RECORD : OCAML_BLOCKS;
}

static struct ocaml_type *instantiate(struct catalog *catalog, struct scoped_item member, const char *name,
                                      const struct ocaml_type *arguments);

/** The representation that a signature hides, or NULL. */
static struct ocaml_type *reveal(struct catalog *catalog, struct scope *scope, const char *name,
                                 const struct ocaml_type *arguments)
{
	struct scoped_item hidden = scope_find_included(catalog, scope, ITEM_TYPE, name);
	if (!hidden.item) {
		hidden.scope = scope_behind(catalog, scope);
		hidden.item = scope_find(catalog, hidden.scope, ITEM_TYPE, name);
	}
	struct ocaml_type *type = hidden.item ? instantiate(catalog, hidden, name, arguments) : NULL;
	return is_concrete(type) ? type : NULL;
}

static struct ocaml_type *declare(struct catalog *catalog, struct scoped_item member, const char *name,
                                  const struct ocaml_type *arguments)
{
	const struct datum *declaration = datum_at(member.item, 1);
	const struct datum *manifest = datum_at(datum_at(declaration, DECLARATION_MANIFEST), 0);
	struct ocaml_type model = *arguments, *other = NULL;
	model.name = ocaml_type_spell(catalog, name, arguments);
	model.module = member.scope->unit->shown_name;
	model.bindings =
		bindings_new(catalog, member.scope, datum_at(declaration, DECLARATION_PARAMETERS), arguments);
	model.definition = datum_at(declaration, DECLARATION_KIND);
	model.kind = kind_of_definition(catalog, model.definition);

	if (datum_tag(form_of(manifest)) == FORM_VARIANT) {
		model.kind = OCAML_POLYMORPHIC;
		model.definition = form_of(manifest);
	} else if (manifest && !is_through_functor(manifest)) {
		other = evaluate(catalog, model.bindings, manifest);
		if (is_concrete(other) || (other && model.kind == OCAML_ABSTRACT))
			return other;
	}
	if (model.kind == OCAML_ABSTRACT && member.item) {
		// The module's own name for a functor's result is the one that people know, so that goes first.
		other = reveal(catalog, member.scope, item_name(member.item), arguments);
		if (!other && equal(item_name(member.item), "t"))
			other = builtin_container(catalog, member.scope, arguments);
		if (!other && manifest)
			other = evaluate(catalog, model.bindings, manifest);
	}
	return is_concrete(other) ? other : ocaml_type_intern(catalog, model.bindings, model);
}

static struct ocaml_type *instantiate(struct catalog *catalog, struct scoped_item member, const char *name,
                                      const struct ocaml_type *arguments)
{
	if (!member.scope || !catalog_descend(catalog))
		return NULL;
	bool is_pervasive = equal(member.scope->name, "Stdlib");
	AUTO_FREE char *qualified =
		is_pervasive ? string_copy(name) : string_format("%s.%s", member.scope->name, name);
	struct ocaml_type *type = is_standard(member.scope) ? builtin_type(catalog, qualified, arguments) : NULL;
	type = type ? type : declare(catalog, member, qualified, arguments);
	catalog->depth--;
	return type;
}

struct ocaml_type *ocaml_type_named(struct catalog *catalog, struct scope *scope, const char *name)
{
	return instantiate(catalog, (struct scoped_item){scope, scope_find(catalog, scope, ITEM_TYPE, name)}, name,
	                   &(struct ocaml_type){0});
}

static struct ocaml_type *evaluate_named(struct catalog *catalog, const struct bindings *bindings,
                                         const struct datum *form)
{
	const struct datum *path = datum_at(form, 0), *identifier = datum_at(path, 0);
	struct ocaml_type model = evaluate_arguments(catalog, bindings, datum_at(form, 1));
	const char *name =
		datum_tag(path) == PATH_DOT ? datum_text(datum_at(path, 1)) : identifier_name(identifier);
	if (datum_tag(path) != PATH_IDENTIFIER || datum_tag(identifier) != IDENTIFIER_PREDEFINED)
		return instantiate(catalog, scope_resolve(catalog, bindings->scope, ITEM_TYPE, path), name, &model);
	struct ocaml_type *type = builtin_type(catalog, name, &model);
	model.name = ocaml_type_spell(catalog, name, &model);
	return type ? type : ocaml_type_intern(catalog, NULL, model);
}

static struct ocaml_type *evaluate_tuple(struct catalog *catalog, const struct bindings *bindings,
                                         const struct datum *form)
{
	struct ocaml_type model = evaluate_arguments(catalog, bindings, datum_at(form, 0));
	AUTO_TEXT name = {0};
	datum_each(part, datum_at(form, 0)) {
		text_add(&name, name.count ? " * " : "");
		spell_argument(&name, evaluate(catalog, bindings, part), true);
	}
	model.kind = OCAML_BLOCKS;
	model.name = pool_intern(&catalog->pool, text_string(&name));
	model.is_tuple = true;
	model.definition = form;
	model.bindings = bindings;
	return ocaml_type_intern(catalog, NULL, model);
}

static struct ocaml_type *evaluate_variant(struct catalog *catalog, const struct bindings *bindings,
                                           const struct datum *form)
{
	enum { SHOWN = 3 };
	AUTO_TEXT name = {0};
	size_t count = 0;
	datum_each(tag, datum_at(datum_at(form, 0), 0))
		if (count++ < SHOWN)
			text_format(&name, "%s`%s", name.count ? " | " : "", datum_text(datum_at(tag, 0)));
	struct ocaml_type model = {OCAML_POLYMORPHIC, .definition = form, .bindings = bindings};
	memcpy(model.arguments, bindings->values, sizeof model.arguments); // so that instances differ
	model.name = pool_format(&catalog->pool, "[ %s%s ]", text_string(&name), count > SHOWN ? " | ..." : "");
	return ocaml_type_intern(catalog, form, model);
}

static struct ocaml_type *evaluate_form(struct catalog *catalog, const struct bindings *bindings,
                                        const struct datum *form)
{
	switch (datum_tag(form)) {
	case FORM_ARROW:
		return ocaml_type_intern(catalog, NULL, (struct ocaml_type){OCAML_FUNCTION, "_ -> _"});
	case FORM_TUPLE:
		return evaluate_tuple(catalog, bindings, form);
	case FORM_NAMED:
		return evaluate_named(catalog, bindings, form);
	case FORM_VARIANT:
		return evaluate_variant(catalog, bindings, form);
	default:
		return NULL;
	}
}

// An evaluation that is under way answers NULL, which ends a cycle.
static struct ocaml_type *evaluate(struct catalog *catalog, const struct bindings *bindings,
                                   const struct datum *expression)
{
	expression = follow_links(expression);
	for (size_t i = 0; i < bindings->count; i++)
		if (bindings->variables[i] == expression)
			return bindings->values[i];
	uint64_t key = catalog_key("expression", bindings, expression);
	struct ocaml_type **answer = map_get_pointer(&catalog->known, key);
	if (answer || !catalog_descend(catalog))
		return answer ? *answer : NULL;
	answer = POOL_NEW(&catalog->pool, struct ocaml_type *);
	map_put_pointer(&catalog->known, key, answer);
	*answer = evaluate_form(catalog, bindings, datum_at(expression, 0));
	catalog->depth--;
	return *answer;
}

struct ocaml_type *ocaml_type_of_value(struct catalog *catalog, struct scoped_item value)
{
	if (datum_tag(value.item) != ITEM_VALUE)
		return NULL;
	return evaluate(catalog, bindings_new(catalog, value.scope, NULL, &(struct ocaml_type){0}),
	                datum_at(datum_at(value.item, 1), 0));
}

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
	struct constructor constructor = {name};
	constructor.fields = pool_allocate(&catalog->pool, datum_length(fields) * sizeof *constructor.fields);
	datum_each(field, fields)
		constructor.fields[constructor.count++] = (struct ocaml_field){
			has_labels ? item_name(field) : NULL,
			evaluate(catalog, bindings, has_labels ? datum_at(field, LABEL_TYPE) : field)};
	if (constructor.count)
		vector_push(&completion->constructors, constructor);
	else
		vector_push(&completion->constants, name);
}

static void add_variant(struct completion *completion, const struct ocaml_type *type)
{
	datum_each(declared, datum_at(type->definition, 0)) {
		const struct datum *arguments = datum_at(declared, CONSTRUCTOR_ARGUMENTS);
		const struct datum *result = form_of(datum_at(datum_at(declared, CONSTRUCTOR_RESULT), 0));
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
	struct ocaml_field fields[] = {{"hash"}, {NULL, evaluate(catalog, bindings, argument)}};
	vector_push(&completion->constructors,
	            (struct constructor){name, LENGTH(fields), pool_copy(&catalog->pool, fields, sizeof fields)});
}

static void add_polymorphic(struct completion *completion, const struct ocaml_type *type)
{
	const struct datum *form = type->definition;
	for (int rows = 0; rows < MAX_LINKS && datum_tag(form) == FORM_VARIANT; rows++) {
		datum_each(tag, datum_at(datum_at(form, 0), 0))
			add_polymorphic_tag(completion, type->bindings, tag);
		form = form_of(datum_at(datum_at(form, 0), 1));
	}
}

void ocaml_type_complete(struct catalog *catalog, struct ocaml_type *type)
{
	if (type->is_complete)
		return;
	type->is_complete = true;
	if (type->builtin)
		builtin_complete(catalog, type);
	if (!type->definition || type->kind == OCAML_ABSTRACT)
		return;
	struct completion completion = {catalog};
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
