// Turns the compiler's type expressions into types whose blocks can be recognised. A declaration gives one type for
// each list of arguments.
#include "base/text.h"
#include "heapwalkers/ocaml/types/expressions.h"

// A type such as `type 'a t = Deep of ('a * 'a) t` has no end of instances.
enum { MAX_NESTING = 10, MAX_NAME = 160 };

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

const struct datum *expression_form(const struct datum *expression)
{
	return datum_at(follow_links(expression), 0);
}

/** The type of a tuple's part, which from 5.4 is paired with an optional label. Any other expression is itself. */
static const struct datum *without_label(const struct datum *part)
{
	return datum_at(part, 1) && !datum_at(part, 2) ? datum_at(part, 1) : part;
}

/** Gives each variable among the parameters its argument. Those of a GADT's constructor may stand in tuples. */
static void match(struct bindings *bindings, const struct datum *parameters, const struct ocaml_type *arguments,
                  bool enters_tuples)
{
	size_t index = 0;
	datum_each(parameter, parameters) {
		struct ocaml_type *argument =
			index < arguments->argument_count ? arguments->arguments[index++] : NULL;
		const struct datum *form = expression_form(without_label(parameter));
		if (argument && datum_tag(form) == FORM_VARIABLE && bindings->count < MAX_TYPE_ARGUMENTS) {
			bindings->variables[bindings->count] = follow_links(without_label(parameter));
			bindings->values[bindings->count++] = argument;
		} else if (argument && argument->is_tuple && datum_tag(form) == FORM_TUPLE && enters_tuples) {
			match(bindings, datum_at(form, 0), argument, false);
		}
	}
}

const struct bindings *bindings_new(struct catalog *catalog, struct scope *scope, const struct datum *parameters,
                                    const struct ocaml_type *arguments)
{
	struct bindings bindings = {.scope = scope};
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
		struct ocaml_type *argument = expression_evaluate(catalog, bindings, expression);
		if (model.argument_count < MAX_TYPE_ARGUMENTS)
			model.arguments[model.argument_count++] =
				argument && argument->nesting < MAX_NESTING ? argument : NULL;
	}
	return model;
}

static bool is_concrete(const struct ocaml_type *type)
{
	return type && (type->kind != OCAML_ABSTRACT || type->is_expanding);
}

/** Whether the expression names a type in a functor's result, such as `Map.Make(String).t`. */
static bool is_through_functor(const struct datum *expression)
{
	const struct datum *path = datum_tag(expression_form(expression)) == FORM_NAMED
	                                   ? datum_at(expression_form(expression), 0)
	                                   : NULL;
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

// In `type t = t tree`, the inner `t` is a stand-in that becomes the whole, so that the type leads back to itself.
static struct ocaml_type *expand(struct catalog *catalog, const struct ocaml_type *model,
                                 const struct datum *manifest)
{
	struct ocaml_type *own = ocaml_type_intern(catalog, manifest, (struct ocaml_type){.name = model->name});
	if (own->is_expanding || own->was_met_again) {
		own->was_met_again = true;
		return own;
	}
	own->is_expanding = true;
	struct ocaml_type *expanded = expression_evaluate(catalog, model->bindings, manifest);
	own->is_expanding = false;
	if (!own->was_met_again || !expanded)
		return expanded;
	*own = *expanded;
	own->name = model->name;
	own->was_met_again = true;
	return own;
}

static struct ocaml_type *declare(struct catalog *catalog, struct scoped_item member, const char *name,
                                  const struct ocaml_type *arguments)
{
	const struct datum *declaration = datum_at(member.item, 1);
	const struct datum *manifest = datum_at(datum_at(declaration, DECLARATION_MANIFEST), 0);
	struct ocaml_type model = *arguments, *other = NULL;
	model.name = ocaml_type_spell(catalog, name, arguments);
	model.module = member.scope->unit->shown_name;
	model.unit = member.scope->unit;
	model.head = pool_intern(&catalog->pool, name);
	model.is_standard = ocaml_unit_is_standard(member.scope->unit);
	model.bindings =
		bindings_new(catalog, member.scope, datum_at(declaration, DECLARATION_PARAMETERS), arguments);
	model.definition = datum_at(declaration, DECLARATION_KIND);
	model.kind = kind_of_definition(catalog, model.definition);

	if (datum_tag(expression_form(manifest)) == FORM_VARIANT) {
		model.kind = OCAML_POLYMORPHIC;
		model.definition = expression_form(manifest);
	} else if (manifest && !is_through_functor(manifest)) {
		other = expand(catalog, &model, manifest);
		if (is_concrete(other) || (other && model.kind == OCAML_ABSTRACT))
			return other;
	}
	if (model.kind == OCAML_ABSTRACT && member.item) {
		// The module's own name for a functor's result is the one that people know, so that goes first.
		other = reveal(catalog, member.scope, item_name(member.item), arguments);
		if (!other && equal(item_name(member.item), "t"))
			other = builtin_container(catalog, member.scope, arguments);
		if (!other && manifest)
			other = expression_evaluate(catalog, model.bindings, manifest);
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
	struct ocaml_type *type =
		ocaml_unit_is_standard(member.scope->unit) ? builtin_type(catalog, qualified, arguments) : NULL;
	type = type ? type : declare(catalog, member, qualified, arguments);
	catalog->depth--;
	return type;
}

struct ocaml_type *ocaml_type_named(struct catalog *catalog, struct scope *scope, const char *name)
{
	return instantiate(
		catalog, (struct scoped_item){.scope = scope, .item = scope_find(catalog, scope, ITEM_TYPE, name)},
		name, &(struct ocaml_type){0});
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
	model.is_standard = true;
	return type ? type : ocaml_type_intern(catalog, NULL, model);
}

static struct ocaml_type *evaluate_tuple(struct catalog *catalog, const struct bindings *bindings,
                                         const struct datum *form)
{
	struct ocaml_type model = evaluate_arguments(catalog, bindings, datum_at(form, 0));
	AUTO_TEXT name = {0};
	datum_each(part, datum_at(form, 0)) {
		text_add(&name, name.count ? " * " : "");
		spell_argument(&name, expression_evaluate(catalog, bindings, part), true);
	}
	model.kind = OCAML_BLOCKS;
	model.name = pool_intern(&catalog->pool, text_string(&name));
	model.is_tuple = model.is_standard = true;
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
	struct ocaml_type model = {.kind = OCAML_POLYMORPHIC, .definition = form, .bindings = bindings};
	memcpy(model.arguments, bindings->values, sizeof model.arguments); // so that instances differ
	model.name = pool_format(&catalog->pool, "[ %s%s ]", text_string(&name), count > SHOWN ? " | ..." : "");
	return ocaml_type_intern(catalog, form, model);
}

static struct ocaml_type *evaluate_form(struct catalog *catalog, const struct bindings *bindings,
                                        const struct datum *form)
{
	switch (datum_tag(form)) {
	case FORM_ARROW:
		return ocaml_type_intern(catalog, NULL,
		                         (struct ocaml_type){.kind = OCAML_FUNCTION, .name = "_ -> _"});
	case FORM_OBJECT:
		return ocaml_type_intern(catalog, NULL,
		                         (struct ocaml_type){.kind = OCAML_OBJECT, .name = "< .. >"});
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
struct ocaml_type *expression_evaluate(struct catalog *catalog, const struct bindings *bindings,
                                       const struct datum *expression)
{
	expression = follow_links(without_label(expression));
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

struct ocaml_type *ocaml_type_of_expression(struct catalog *catalog, struct scope *scope,
                                            const struct datum *expression)
{
	return expression_evaluate(catalog, bindings_new(catalog, scope, NULL, &(struct ocaml_type){0}),
	                           expression);
}

struct ocaml_type *ocaml_type_of_value(struct catalog *catalog, struct scoped_item value)
{
	if (datum_tag(value.item) != ITEM_VALUE)
		return NULL;
	return ocaml_type_of_expression(catalog, value.scope, datum_at(datum_at(value.item, 1), 0));
}

struct ocaml_type *ocaml_type_of_declaration(struct catalog *catalog, struct scoped_item declaration)
{
	size_t count = datum_length(datum_at(datum_at(declaration.item, 1), DECLARATION_PARAMETERS));
	return instantiate(catalog, declaration, item_name(declaration.item),
	                   &(struct ocaml_type){.argument_count = min_u64(count, MAX_TYPE_ARGUMENTS)});
}
