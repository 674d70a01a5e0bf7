// A module's block has a field for each value, exception, module and class of its signature. The native compiler
// makes a unit's block longer: next come the definitions that the signature hides, and then, once more, those of
// every structure nested in it. This follows the order of the compiler's Translmod.
#include "heapwalkers/ocaml/types/slots.h"

enum { MAX_SLOTS = 1 << 20 };

static bool takes_slot(const struct datum *item)
{
	switch (datum_tag(item)) {
	case ITEM_VALUE: // unless it is an external
		return datum_number(datum_at(datum_at(item, 1), 1)) == 0;
	case ITEM_MODULE: // unless it is an alias
		return datum_number(datum_at(item, 1)) == 0;
	default:
		return datum_tag(item) == ITEM_EXTENSION || datum_tag(item) == ITEM_CLASS;
	}
}

void slots_exported(struct catalog *catalog, struct scope *scope, item_vector *ret)
{
	datum_each(item, scope_signature(catalog, scope))
		if (takes_slot(item))
			vector_push(ret, (struct scoped_item){.scope = scope, .item = item});
}

/** A structure that is written out within another. */
struct nested {
	struct scope *scope;
	const struct datum *last_identifier; // of those that it adds to the outer one
};

static const struct datum *last_identifier(const struct datum *signature)
{
	const struct datum *last = NULL;
	datum_each(item, signature)
		last = datum_at(item, 0);
	return last;
}

static struct nested nested_in(struct catalog *catalog, struct scope *scope, const struct datum *phrase,
                               bool is_top)
{
	const struct datum *what = datum_at(phrase, 0), *details = datum_at(what, 0);
	const struct datum *expression = datum_at(details, 0), *last = NULL;
	const char *name = scope->name;
	if (datum_tag(what) == PHRASE_MODULE) {
		last = datum_at(datum_at(details, 0), 0);
		expression = last || is_top ? datum_at(details, catalog->format->binding_expression) : NULL;
		name = pool_format(&catalog->pool, "%.200s.%s", name, last ? identifier_name(last) : "_");
	} else if (datum_tag(what) == PHRASE_OPEN || datum_tag(what) == PHRASE_INCLUDE) {
		last = last_identifier(datum_at(details, 1));
	} else {
		return (struct nested){0};
	}
	if (datum_tag(what) != PHRASE_OPEN &&
	    datum_tag(datum_at(expression, 0)) == (int)catalog->format->constraint_tag)
		expression = datum_at(datum_at(expression, 0), 0);
	if (datum_tag(datum_at(expression, 0)) != MODULE_STRUCTURE)
		return (struct nested){0};
	return (struct nested){.scope = scope_of_source(catalog, scope, expression, name), .last_identifier = last};
}

/** Appends the items of a list up to that identifier, or all of them; returns the rest. */
static const struct datum *add_until(struct scope *scope, const struct datum *items, const struct datum *identifier,
                                     item_vector *ret)
{
	for (const struct datum *item; (item = datum_at(items, 0));) {
		items = datum_at(items, 1);
		if (takes_slot(item))
			vector_push(ret, (struct scoped_item){.scope = scope, .item = item});
		if (identifiers_equal(datum_at(item, 0), identifier))
			break;
	}
	return items;
}

/** Appends what is nested in the structure and, below the top, its own members. The first `*sure` are in order. */
static void add_nested(struct catalog *catalog, struct scope *scope, bool is_top, item_vector *ret, size_t *sure)
{
	if (ret->count > MAX_SLOTS || !catalog_descend(catalog))
		return;
	const struct datum *rest = is_top ? NULL : datum_finite(scope->signature);
	datum_each(phrase, scope->phrases) {
		struct nested nested = nested_in(catalog, scope, phrase, is_top);
		if (!nested.scope)
			continue;
		if (nested.last_identifier)
			rest = add_until(scope, rest, nested.last_identifier, ret);
		size_t before = ret->count;
		add_nested(catalog, nested.scope, false, ret, sure);
		if (!is_top && !nested.last_identifier &&
		    ret->count > before) // nothing tells where among the rest it stands
			*sure = min_u64(*sure, before);
	}
	add_until(scope, rest, NULL, ret);
	catalog->depth--;
}

static bool is_exported(struct catalog *catalog, struct scope *interface, struct scope *structure,
                        const struct datum *item)
{
	return scope_find(catalog, structure, datum_tag(item), item_name(item)) == item &&
	       takes_slot(scope_find(catalog, interface, datum_tag(item), item_name(item)));
}

void slots_hidden(struct catalog *catalog, struct ocaml_unit *unit, uint64_t size, item_vector *ret)
{
	struct scope *interface = scope_of_unit(catalog, unit), *structure = scope_behind(catalog, interface);
	size_t exported = ret->count, sure = SIZE_MAX;
	if (!structure)
		return;
	datum_each(item, structure->signature)
		if (takes_slot(item) && !is_exported(catalog, interface, structure, item))
			vector_push(ret, (struct scoped_item){.scope = structure, .item = item});
	add_nested(catalog, structure, true, ret, &sure);
	if (size == ret->count || size == ret->count + 1) { // a unit that calls methods ends with their cache
		ret->count = min_u64(ret->count, sure);
		return;
	}
	journal_warn(
		catalog->program->journal,
		"%s does not fit the program's module %s, and was skipped; give --debug-dir with the files of the "
		"program's own build",
		unit->structure_path, unit->shown_name);
	ret->count = exported;
	interface->behind = NULL;
}
