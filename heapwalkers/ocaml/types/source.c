// A .cmt holds the unit's source as a tree in which each expression and pattern has its type. That tree's
// constructors change with every release, so we know only the few nodes that have kept their shape, and pass
// through all others. The variables are listed in the order of the source, so that a function is a range of that
// list.
#include "heapwalkers/ocaml/types/source.h"

#include "base/text.h"

// Patterns and expressions are records alike: a description, a location, extras, a type, an environment,
// attributes.
enum { NODE_DESCRIPTION, NODE_LOCATION, NODE_TYPE = 3, NODE_SIZE = 6 };
enum { PATTERN_VARIABLE = 0, EXPRESSION_VARIABLE = 0, EXPRESSION_FUNCTION = 3 };
enum { BINDING_PATTERN, BINDING_EXPRESSION };
enum { SMALLEST_MODULE_BINDING = 6 };

/** A place where a variable is bound or used. */
struct mention {
	const struct datum *identifier, *type;
	struct scope *scope;
	bool is_binding, is_of_instance;
};

struct function {
	const char *name; // that of the nearest `let` around it
	bool is_anonymous;
	size_t first, end; // mentions
};

struct source {
	struct mention *mentions;
	struct function *functions;
	size_t mention_count, function_count;
};

/** A node to go into; or, without one, the end of a function. */
struct step {
	const struct datum *node;
	struct scope *scope;
	const char *name;   // of the enclosing `let`
	bool is_its_value;  // the node is all of that binding's expression
	const char *module; // the name that a structure below it would have; NULL for that of the scope
	size_t function;
};

struct reading {
	struct catalog *catalog;
	VECTOR(struct step) steps;
	VECTOR(struct mention) mentions;
	VECTOR(struct function) functions;
	struct map seen;
};

static bool has_size(const struct datum *datum, unsigned size)
{
	return datum_tag(datum) == 0 && datum->size == size;
}

static bool is_location(const struct datum *datum)
{
	const struct datum *start = datum_at(datum, 0);
	return has_size(datum, 3) && has_size(start, 4) && datum_tag(datum_at(start, 0)) == DATUM_STRING;
}

static bool is_node(const struct datum *datum)
{
	return has_size(datum, NODE_SIZE) && is_location(datum_at(datum, NODE_LOCATION));
}

static bool is_local_identifier(const struct datum *datum)
{
	int tag = datum_tag(datum);
	return tag >= 0 && tag < IDENTIFIER_GLOBAL && datum_tag(datum_at(datum, 0)) == DATUM_STRING &&
	       datum_number(datum_at(datum, 1)) >= 0;
}

/** The identifier, if the node is a pattern that is one variable. */
static const struct datum *bound_by(const struct datum *node)
{
	const struct datum *description = is_node(node) ? datum_at(node, NODE_DESCRIPTION) : NULL;
	const struct datum *identifier = datum_at(description, 0);
	return datum_tag(description) == PATTERN_VARIABLE && is_local_identifier(identifier) ? identifier : NULL;
}

/** The same for an expression. */
static const struct datum *used_by(const struct datum *node)
{
	const struct datum *description = datum_at(node, NODE_DESCRIPTION), *path = datum_at(description, 0);
	bool is_variable = datum_tag(description) == EXPRESSION_VARIABLE && datum_tag(path) == PATH_IDENTIFIER;
	return is_variable && is_local_identifier(datum_at(path, 0)) ? datum_at(path, 0) : NULL;
}

/** The same for an instance variable, whose node has the paths of `self` and of the variable, and then a name. */
static const struct datum *read_from_self_by(const struct datum *node)
{
	const struct datum *description = datum_at(node, NODE_DESCRIPTION);
	for (unsigned i = 0; i < 2; i++)
		if (!has_size(datum_at(description, i), 1) ||
		    !is_local_identifier(datum_at(datum_at(description, i), 0)))
			return NULL;
	return description->size == 3 ? datum_at(datum_at(description, 1), 0) : NULL;
}

// A tuple pattern has the same tag, but one field.
static bool is_function(const struct datum *node)
{
	const struct datum *description = datum_at(node, NODE_DESCRIPTION);
	return datum_tag(description) == EXPRESSION_FUNCTION && description->size > 1;
}

static void enter_node(struct reading *reading, struct step step)
{
	const struct datum *description = datum_at(step.node, NODE_DESCRIPTION), *bound = bound_by(step.node);
	const struct datum *of_instance = read_from_self_by(step.node);
	const struct datum *identifier = bound ? bound : of_instance ? of_instance : used_by(step.node);
	if (identifier) {
		vector_push(&reading->mentions, (struct mention){.identifier = identifier,
		                                                 .type = datum_at(step.node, NODE_TYPE),
		                                                 .scope = step.scope,
		                                                 .is_binding = bound,
		                                                 .is_of_instance = of_instance});
		return;
	}
	if (is_function(step.node)) {
		vector_push(&reading->steps, (struct step){.function = reading->functions.count});
		vector_push(&reading->functions, (struct function){.name = step.name,
		                                                   .is_anonymous = !step.is_its_value,
		                                                   .first = reading->mentions.count});
	}
	vector_push(&reading->steps, (struct step){.node = description, .scope = step.scope, .name = step.name});
}

/** Whether it is a list of phrases, each with a location, and then a signature and an environment. */
static bool is_structure(const struct datum *datum)
{
	const struct datum *phrase = datum_at(datum_at(datum, STRUCTURE_ITEMS), 0);
	return has_size(datum, 3) && has_size(phrase, 3) && is_location(datum_at(phrase, 1));
}

/** The name, if it is the binding of a module: a record that begins with an optional identifier. */
static const char *module_bound_by(const struct datum *datum)
{
	const struct datum *option = datum_at(datum, 0);
	bool is_binding = datum_tag(datum) == 0 && datum->size >= SMALLEST_MODULE_BINDING && has_size(option, 1) &&
	                  is_local_identifier(datum_at(option, 0));
	return is_binding ? identifier_name(datum_at(option, 0)) : NULL;
}

static void enter(struct reading *reading, struct step step)
{
	const struct datum *node = step.node;
	if (is_node(node)) {
		enter_node(reading, step);
		return;
	}
	if (is_structure(node)) {
		struct scope *scope = step.scope;
		if (scope->phrases != datum_at(node, STRUCTURE_ITEMS))
			scope = scope_of_structure(reading->catalog, scope, step.module ? step.module : scope->name,
			                           node);
		datum_each(phrase, datum_at(node, STRUCTURE_ITEMS))
			vector_push(&reading->steps,
			            (struct step){.node = datum_at(phrase, 0), .scope = scope, .name = ""});
		return;
	}
	const struct datum *bound =
		is_node(datum_at(node, BINDING_EXPRESSION)) ? bound_by(datum_at(node, BINDING_PATTERN)) : NULL;
	const char *module = module_bound_by(node);
	module = module ? pool_format(&reading->catalog->pool, "%.200s.%s", step.scope->name, module) : step.module;
	for (unsigned i = node->size; i--;) {
		bool is_value = bound && i == BINDING_EXPRESSION;
		bool is_named_function = is_value && is_function(datum_at(node, i));
		// Only a `let` at the top of a module names what is anonymous within a value that is no function.
		bool is_naming = is_named_function || (is_value && !step.name[0]);
		vector_push(&reading->steps, (struct step){.node = datum_at(node, i),
		                                           .scope = step.scope,
		                                           .name = is_naming ? identifier_name(bound) : step.name,
		                                           .is_its_value = is_named_function,
		                                           .module = module});
	}
}

static struct source *read_source(struct catalog *catalog, struct ocaml_unit *unit)
{
	struct reading reading = {.catalog = catalog};
	struct scope *scope = scope_behind(catalog, scope_of_unit(catalog, unit));
	if (scope)
		vector_push(&reading.steps, (struct step){.node = unit->structure, .scope = scope, .name = ""});
	while (reading.steps.count) {
		struct step step = vector_pop(&reading.steps);
		int tag = datum_tag(step.node);
		if (!step.scope)
			reading.functions.items[step.function].end = reading.mentions.count;
		else if (tag >= 0 && tag != DATUM_STRING && !is_location(step.node) &&
		         map_claim(&reading.seen, (uintptr_t)step.node))
			enter(&reading, step);
	}
	struct source *source = POOL_NEW(&catalog->pool, struct source);
	source->mention_count = reading.mentions.count;
	source->function_count = reading.functions.count;
	source->mentions = pool_adopt(&catalog->pool, &reading.mentions);
	source->functions = pool_adopt(&catalog->pool, &reading.functions);
	vector_free(&reading.steps);
	map_free(&reading.seen);
	return source;
}

struct listing {
	struct catalog *catalog;
	struct ocaml_unit *unit;
	struct map listed;
	source_variable_vector *variables;
};

static uint64_t stamp_of(const struct mention *mention)
{
	return datum_number(datum_at(mention->identifier, 1));
}

// A variable at the top of the unit is reached through the module's block, and lies in no frame or closure.
static bool is_global(const struct listing *listing, const struct mention *mention)
{
	struct scope *top = scope_behind(listing->catalog, listing->unit->scope);
	const struct datum *item =
		scope_find(listing->catalog, top, ITEM_VALUE, identifier_name(mention->identifier));
	return identifiers_equal(datum_at(item, 0), mention->identifier);
}

static void list_range(struct listing *listing, size_t first, size_t end, enum source_extent extent)
{
	const struct mention *mentions = listing->unit->source->mentions;
	AUTO_MAP bound = {0};
	for (size_t i = first; extent == SOURCE_CAPTURED && i < end; i++)
		if (mentions[i].is_binding)
			map_put(&bound, stamp_of(&mentions[i]), true);
	for (const struct mention *mention = mentions + first; mention < mentions + end; mention++) {
		if (map_get(&bound, stamp_of(mention)) || is_global(listing, mention) ||
		    (mention->is_of_instance ? extent < SOURCE_IN_UNIT : extent == SOURCE_IN_OBJECTS))
			continue;
		const char *name = pool_intern(&listing->catalog->pool, identifier_name(mention->identifier));
		struct ocaml_type *type = ocaml_type_of_expression(listing->catalog, mention->scope, mention->type);
		if (type && map_claim(&listing->listed, hash_pair((uintptr_t)name, (uintptr_t)type)))
			vector_push(listing->variables, (struct source_variable){.name = name, .type = type});
	}
}

/** Whether it may be the function of that name. Without -g an anonymous one is `Unit.fun_123`. */
static bool is_called(const struct function *function, const char *name)
{
	static const char anonymous[] = ".(fun)";
	size_t length = strlen(name), own_length = strlen(function->name);
	if (strstr(name, ".fun_"))
		return function->is_anonymous;
	if (function->is_anonymous != ends_with(name, anonymous))
		return false;
	while (length >= strlen(anonymous) && starts_with(name + length - strlen(anonymous), anonymous))
		length -= strlen(anonymous);
	return !own_length || (length > own_length && name[length - own_length - 1] == '.' &&
	                       strncmp(name + length - own_length, function->name, own_length) == 0);
}

void source_variables(struct catalog *catalog, struct ocaml_unit *unit, const char *function,
                      enum source_extent extent, source_variable_vector *ret)
{
	if (!unit->source)
		unit->source = read_source(catalog, unit);
	const struct source *source = unit->source;
	struct listing listing = {.catalog = catalog, .unit = unit, .variables = ret};
	if (extent >= SOURCE_IN_UNIT || ends_with(function, ".<top level>")) {
		list_range(&listing, 0, source->mention_count,
		           extent == SOURCE_CAPTURED ? SOURCE_IN_FUNCTION : extent);
	} else {
		for (size_t i = 0; i < source->function_count; i++)
			if (is_called(&source->functions[i], function))
				list_range(&listing, source->functions[i].first, source->functions[i].end, extent);
	}
	map_free(&listing.listed);
}
