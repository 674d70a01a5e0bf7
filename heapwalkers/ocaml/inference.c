// Finds the type of a value that no declaration reaches: one in a stack frame or a closure, behind a type variable,
// or behind Obj.t.
//
// Candidates come from three places, each tried if the one before gave no winner:
//   1. the variables of the function whose frame or closure has the value, or the instance variables of its
//      object, which also gives its name;
//   2. the variables of the nearest unit, and all records and variants that the program's units declare;
//   3. the standard containers, which are known by their invariants and need no file.
// Each is held against the value (matching.c). The best wins if it has enough points, and clearly more than any
// other type. A tuple can have any shape, so the further away a candidate is from, the more points it needs.
//
// A verdict is kept for all values of the same context that look alike, so a million entries cost one search.
#include "heapwalkers/ocaml/inference.h"

#include "base/text.h"
#include "heapwalkers/ocaml/types/source.h"

enum {
	// A candidate's head start.
	PRIOR_DISTANT = 0,
	PRIOR_OWN = 3,    // the program declares it, and not an installed library
	PRIOR_NEAR = 6,   // the context's unit declares or uses it
	PRIOR_LOCAL = 10, // a variable of the context's function has it

	WINNING_POINTS = 12,
	WINNING_MARGIN = 3,

	MAX_MODULE_DEPTH = 4,
	MAX_TRIALS = 1 << 22, // of a candidate against a value
};

struct candidate {
	struct ocaml_type *type;
	const char *variable;
	const struct ocaml_unit *unit;
	struct candidate *next;
};

struct comparison {
	struct inference *inference;
	uint64_t value;
	struct verdict best;
	int best_points, rival_points;
};

static void add_candidate(struct inference *inference, uint64_t key, struct candidate candidate)
{
	candidate.next = map_get_pointer(&inference->candidates, key);
	map_put_pointer(&inference->candidates, key, pool_copy(&inference->pool, &candidate, sizeof candidate));
}

static const struct candidate *variables_of(struct inference *inference, struct ocaml_unit *unit,
                                            const char *function, enum source_extent extent)
{
	uint64_t key = hash_pair(catalog_key("variables", unit, function), extent);
	if (map_claim(&inference->candidates, hash_number(key))) {
		source_variable_vector variables = {0};
		AUTO_MAP types = {0};
		source_variables(&inference->ocaml->catalog, unit, function, extent, &variables);
		vector_each(variable, &variables)
			if (extent != SOURCE_IN_UNIT || map_claim(&types, (uintptr_t)variable->type))
				add_candidate(
					inference, key,
					(struct candidate){.type = variable->type, .variable = variable->name});
		vector_free(&variables);
	}
	return map_get_pointer(&inference->candidates, key);
}

static uint64_t shape_key(unsigned tag, uint64_t size)
{
	return catalog_key("shape", NULL, NULL) + (size << 8 | tag);
}

static void add_declaration(struct inference *inference, struct scoped_item item, struct map *seen)
{
	struct catalog *catalog = &inference->ocaml->catalog;
	struct ocaml_type *type = ocaml_type_of_declaration(catalog, item);
	if (!type || type->is_standard || !map_claim(seen, (uintptr_t)type->name))
		return;
	ocaml_type_complete(catalog, type);
	for (size_t tag = 0; type->kind == OCAML_BLOCKS && tag < type->constructor_count; tag++)
		add_candidate(inference, shape_key(tag, type->constructors[tag].count),
		              (struct candidate){.type = type, .unit = item.scope->unit});
}

static void add_declarations(struct inference *inference, struct scope *scope, unsigned depth, struct map *seen)
{
	struct catalog *catalog = &inference->ocaml->catalog;
	datum_each(item, scope_signature(catalog, scope)) {
		if (datum_tag(item) == ITEM_TYPE)
			add_declaration(inference, (struct scoped_item){.scope = scope, .item = item}, seen);
		if (datum_tag(item) != ITEM_MODULE || depth == MAX_MODULE_DEPTH)
			continue;
		struct scope *nested = scope_of_item(catalog, scope, item);
		if (nested && nested->holder == scope && map_claim(seen, (uintptr_t)nested)) // else it is an alias
			add_declarations(inference, nested, depth + 1, seen);
	}
}

static void list_declarations(struct inference *inference)
{
	struct catalog *catalog = &inference->ocaml->catalog;
	AUTO_MAP seen = {0};
	vector_each(linked, &inference->ocaml->units) {
		if (ocaml_unit_is_standard(linked->unit))
			continue;
		struct scope *interface = scope_of_unit(catalog, linked->unit);
		add_declarations(inference, interface, 0, &seen);
		if (!linked->unit->is_installed || linked->unit->structure) // what its .mli leaves out
			add_declarations(inference, scope_behind(catalog, interface), 0, &seen);
	}
	inference->has_listed_declarations = true;
}

/** Whether the two differ at most in their arguments. */
static bool are_akin(const struct ocaml_type *a, const struct ocaml_type *b)
{
	return a->name == b->name || (a->head && a->head == b->head);
}

static void enter(struct comparison *comparison, const struct candidate *candidate, int prior)
{
	struct ocaml *ocaml = comparison->inference->ocaml;
	struct ocaml_type *type = ocaml_represented_type(ocaml, candidate->type, comparison->value);
	int points = type && type->kind != OCAML_ABSTRACT ? ocaml_match(ocaml, type, comparison->value) : MISMATCH;
	comparison->inference->trials++;
	if (points == MISMATCH)
		return;
	points += prior;
	struct verdict *best = &comparison->best;
	if (best->type && !are_akin(type, best->type))
		comparison->rival_points =
			(int)max_u64(comparison->rival_points, min_u64(points, comparison->best_points));
	if (points > comparison->best_points) {
		*best = (struct verdict){.type = type, .variable = candidate->variable};
		comparison->best_points = points;
	} else if (points == comparison->best_points) {
		best->variable = best->variable == candidate->variable ? best->variable : NULL;
		// An empty `int list` fits as well as an empty `string list`.
		if (type->builtin && are_akin(type, best->type) && type->name != best->type->name)
			best->type = builtin_without_arguments(&ocaml->catalog, type->head);
	}
}

static bool has_winner(const struct comparison *comparison)
{
	return comparison->best_points >= WINNING_POINTS &&
	       comparison->best_points - comparison->rival_points >= WINNING_MARGIN;
}

static struct verdict try_variables(struct inference *inference, const struct candidate *variables, uint64_t value)
{
	struct comparison comparison = {.inference = inference, .value = value};
	for (const struct candidate *variable = variables; variable; variable = variable->next)
		enter(&comparison, variable, PRIOR_LOCAL);
	return has_winner(&comparison) ? comparison.best : (struct verdict){0};
}

static struct ocaml_type *try_all(struct inference *inference, struct context context, uint64_t value)
{
	struct comparison comparison = {.inference = inference, .value = value};
	uint64_t header = ocaml_header(inference->ocaml, value);
	if (!inference->has_listed_declarations)
		list_declarations(inference);
	bool has_unit = context.unit && !ocaml_unit_is_standard(context.unit);
	for (const struct candidate *variable =
	             has_unit ? variables_of(inference, context.unit, NULL, SOURCE_IN_UNIT) : NULL;
	     variable; variable = variable->next)
		enter(&comparison, variable, PRIOR_NEAR);
	// Pairs, options and refs are too common for a record of their shape to be likely, unless it is near.
	bool is_common = header_tag(header) == 0 && header_fields(header) <= 2;
	for (const struct candidate *declared =
	             map_get_pointer(&inference->candidates, shape_key(header_tag(header), header_fields(header)));
	     declared; declared = declared->next) {
		if (declared->unit == context.unit)
			enter(&comparison, declared, PRIOR_NEAR);
		else if (!is_common || !declared->unit->is_installed)
			enter(&comparison, declared, declared->unit->is_installed ? PRIOR_DISTANT : PRIOR_OWN);
	}
	return has_winner(&comparison) ? comparison.best.type : NULL;
}

static struct verdict judge(struct inference *inference, struct context context, uint64_t value)
{
	const struct candidate *variables = NULL;
	if (context.class)
		variables = variables_of(inference, context.class->unit, NULL, SOURCE_IN_OBJECTS);
	else if (context.function && context.function->unit)
		variables = variables_of(inference, context.function->unit, context.function->name,
		                         context.is_captured ? SOURCE_CAPTURED : SOURCE_IN_FUNCTION);
	struct verdict verdict = try_variables(inference, variables, value);
	if (!verdict.type && header_tag(ocaml_header(inference->ocaml, value)) < TAG_FORCING)
		verdict.type = try_all(inference, context, value);
	return verdict;
}

struct verdict ocaml_infer(struct inference *inference, struct context context, uint64_t value)
{
	struct ocaml *ocaml = inference->ocaml;
	struct ocaml_type *container = ocaml_recognise_container(ocaml, value);
	if (container && ocaml_match(ocaml, container, value) == MISMATCH)
		container = NULL;
	uint64_t key = hash_pair(catalog_key("verdict", context.function, context.unit) + context.is_captured +
	                                 (uintptr_t)context.class,
	                         ocaml_fingerprint(ocaml, value));
	const struct verdict *known = map_get_pointer(&inference->verdicts, key);
	struct verdict verdict = known ? *known : (struct verdict){0};
	if (!known && inference->trials < MAX_TRIALS) {
		verdict = judge(inference, context, value);
		map_put_pointer(&inference->verdicts, key, pool_copy(&inference->pool, &verdict, sizeof verdict));
	} else if (verdict.type && ocaml_match(ocaml, verdict.type, value) == MISMATCH) {
		verdict = (struct verdict){0};
	}
	verdict.type = verdict.type ? verdict.type : container;
	return verdict;
}

void ocaml_inference_free(struct inference *inference)
{
	map_free(&inference->verdicts);
	map_free(&inference->candidates);
	pool_free(&inference->pool);
}
