// Finds out what each block is.
//
// First the variables' types flow down the references, as far as the blocks fit them. Then a search from all roots
// tells each block that is left what leads to it: a root, a closure, or the field of a typed block. Where such
// blocks lead to much memory, their types are inferred, nearest to the roots first, and flow down in turn. What the
// search has not reached is garbage, and comes last.
#include "base/bitmap.h"
#include "base/text.h"
#include "heapwalkers/ocaml/inference.h"

/** Inference reads many files, so it is spent only on blocks that lead to this share of the heap. */
enum { WORTH_INFERRING_ONE_IN = 2000, WORTH_INFERRING_BYTES = 4096 };

#define NO_HOLDER UINT32_MAX

/** A block in the order of the search. */
struct visit {
	uint32_t object;
	uint32_t holder; // an index of an earlier visit
};

struct labelling {
	struct ocaml *ocaml;
	struct map known;   // labels, by a hash of what makes them
	u32_vector pending; // typed blocks whose fields are yet to be typed
	VECTOR(struct visit) visits;
	size_t expanded; // visits before it have had their references followed
	uint64_t *is_reached;
	uint64_t reached_bytes;
	struct inference inference;
	bool is_at_garbage; // all that is reached has been labelled
};

static uint32_t find_label(struct labelling *labelling, struct label label)
{
	struct ocaml *ocaml = labelling->ocaml;
	uint64_t key = hash_pair(catalog_key(label.origin, label.type, label.module) + label.is_inferred,
	                         catalog_key(NULL, label.unit, label.nameless_unit));
	uint32_t number = map_get(&labelling->known, key);
	if (!number) {
		number = ocaml->labels.count;
		map_put(&labelling->known, key, number);
		label.weight = 0;
		vector_push(&ocaml->labels, label);
	}
	return number;
}

static struct label label_of(const struct ocaml *ocaml, uint32_t object)
{
	return ocaml->labels.items[ocaml->label_of[object]];
}

static bool is_bare_container(const struct ocaml_type *type)
{
	return type->is_standard && type->builtin && !type->arguments[0];
}

/** The rest of the block's label comes from its holder's. */
static void offer_type(struct labelling *labelling, uint32_t object, struct ocaml_type *type, struct label holder)
{
	struct ocaml *ocaml = labelling->ocaml;
	if (!type || !ocaml_owns(ocaml, object) || label_of(ocaml, object).type)
		return;
	uint64_t value = ocaml_value_of(ocaml, object);
	type = ocaml_represented_type(ocaml, type, value);
	// Any block fits an abstract type, so below a guess it is left to a guess of its own.
	if (!type || !ocaml_fits(ocaml, type, value) || (holder.is_inferred && type->kind == OCAML_ABSTRACT))
		return;
	// A container of unknown contents is a poorer name for them than what leads to it.
	ocaml->label_of[object] =
		find_label(labelling, (struct label){.type = type,
	                                             .origin = is_bare_container(type) ? holder.origin : NULL,
	                                             .module = type->module ? type->module : holder.module,
	                                             .unit = holder.unit,
	                                             .is_inferred = holder.is_inferred});
	vector_push(&labelling->pending, object);
}

static bool leads_to_garbage(const struct labelling *labelling, struct reference reference)
{
	struct ocaml *ocaml = labelling->ocaml;
	return !bitmap_get(labelling->is_reached, reference.target) &&
	       !ocaml_may_dangle(&labelling->inference, ocaml_value_of(ocaml, reference.holder),
	                         ocaml_value_of(ocaml, reference.target));
}

static void spread_type(struct labelling *labelling, uint32_t first, struct ocaml_type *type, struct label holder)
{
	struct ocaml *ocaml = labelling->ocaml;
	offer_type(labelling, first, type, holder);
	while (labelling->pending.count) {
		uint32_t object = vector_pop(&labelling->pending);
		struct label label = label_of(ocaml, object);
		for (size_t i = ocaml->first_reference[object]; i < ocaml->first_reference[object + 1]; i++) {
			struct reference reference = ocaml->notes->references.items[i];
			if (labelling->is_at_garbage && !leads_to_garbage(labelling, reference))
				continue;
			struct ocaml_field field = ocaml_field_of(ocaml, label.type, ocaml_value_of(ocaml, object),
			                                          reference.slot - 1);
			offer_type(labelling, reference.target, field.type, label);
		}
	}
}

static void reach(struct labelling *labelling, uint32_t object, struct label label, uint32_t holder)
{
	struct ocaml *ocaml = labelling->ocaml;
	if (!ocaml_owns(ocaml, object) || !bitmap_claim(labelling->is_reached, object))
		return;
	if (!label_of(ocaml, object).type)
		ocaml->label_of[object] = find_label(labelling, label);
	vector_push(&labelling->visits, (struct visit){.object = object, .holder = holder});
}

/**
 * The unit of the function, unless it is the standard library's, which says nothing about the values that it is
 * given.
 */
static struct ocaml_unit *nearest_unit(const struct ocaml_function *function, struct ocaml_unit *outer)
{
	return function && function->unit && !ocaml_unit_is_standard(function->unit) ? function->unit : outer;
}

/** The label for an untyped block that the reference leads to. */
static struct label label_below(struct ocaml *ocaml, struct reference reference)
{
	struct label label = label_of(ocaml, reference.holder);
	if (label.type && label.origin)
		return (struct label){.origin = label.origin, .module = label.module, .unit = label.unit};
	if (label.type) {
		bool is_opaque = label.type->kind == OCAML_ABSTRACT;
		const char *field =
			is_opaque ? "" : ocaml_name_reference(ocaml->heap, reference.holder, reference.slot * WORD);
		return (struct label){.origin = ocaml_join(ocaml, label.type->name, field, ""),
		                      .module = label.module,
		                      .unit = label.unit};
	}
	bool is_partial;
	const struct ocaml_function *function =
		ocaml_closure_function(ocaml, ocaml_value_of(ocaml, reference.holder), &is_partial);
	if (!function)
		return label;
	return (struct label){.origin = ocaml_evident_type(ocaml, reference.holder),
	                      .module = function->module,
	                      .unit = nearest_unit(function, label.unit)};
}

// Breadth first, so that a block is named after the nearest thing that is known.
static void spread_origins(struct labelling *labelling)
{
	struct ocaml *ocaml = labelling->ocaml;
	for (; labelling->expanded < labelling->visits.count; labelling->expanded++) {
		uint32_t object = labelling->visits.items[labelling->expanded].object;
		for (size_t i = ocaml->first_reference[object]; i < ocaml->first_reference[object + 1]; i++) {
			struct reference reference = ocaml->notes->references.items[i];
			bool needs_label = !bitmap_get(labelling->is_reached, reference.target) &&
			                   !label_of(ocaml, reference.target).type;
			reach(labelling, reference.target,
			      needs_label ? label_below(ocaml, reference) : (struct label){0}, labelling->expanded);
		}
	}
}

static void reach_from_root(struct labelling *labelling, enum rank rank, struct stack_value held)
{
	const struct root *root = &labelling->ocaml->notes->roots.items[held.root];
	if (root->rank == rank)
		reach(labelling, held.object,
		      (struct label){.origin = root->name,
		                     .module = root->module,
		                     .unit = nearest_unit(held.function, NULL)},
		      NO_HOLDER);
}

static void reach_from_roots(struct labelling *labelling)
{
	struct ocaml *ocaml = labelling->ocaml;
	const reference_vector *references = &ocaml->notes->root_references;
	free(labelling->is_reached);
	labelling->is_reached = bitmap_new(ocaml->heap->all->objects.count);
	labelling->visits.count = labelling->expanded = 0;
	vector_each(variable, &ocaml->variables)
		reach(labelling, variable->object,
		      (struct label){.origin = variable->name,
		                     .module = variable->unit->shown_name,
		                     .unit = variable->unit,
		                     .nameless_unit = variable->is_nameless ? variable->unit : NULL},
		      NO_HOLDER);
	for (enum rank rank = RANK_GLOBAL; rank <= RANK_RAW; rank++) {
		for (size_t i = ocaml->first_root_reference; i < references->count; i++)
			reach_from_root(labelling, rank,
			                (struct stack_value){.root = references->items[i].holder,
			                                     .object = references->items[i].target});
		vector_each(local, &ocaml->locals)
			reach_from_root(labelling, rank, *local);
		spread_origins(labelling);
	}
}

/** Gives each label the bytes at and below its blocks, and each unit the bytes of its variables without names. */
static void weigh_labels(struct labelling *labelling)
{
	struct ocaml *ocaml = labelling->ocaml;
	const struct visit *visits = labelling->visits.items;
	AUTO_FREE uint64_t *below = NEW_ARRAY(uint64_t, labelling->visits.count);
	for (size_t i = labelling->visits.count; i--;) {
		uint32_t number = ocaml->label_of[visits[i].object], holder = visits[i].holder;
		struct label *label = &ocaml->labels.items[number];
		uint64_t size = block_size(&ocaml->heap->all->objects, visits[i].object);
		below[i] += size;
		labelling->reached_bytes += size;
		if (label->nameless_unit)
			label->nameless_unit->nameless_bytes += size;
		if (holder != NO_HOLDER)
			below[holder] += below[i];
		if (holder == NO_HOLDER || ocaml->label_of[visits[holder].object] != number)
			label->weight += below[i];
	}
}

static bool is_worth_inferring(const struct labelling *labelling, uint32_t object)
{
	if (!ocaml_owns(labelling->ocaml, object) || map_get(&labelling->ocaml->special_blocks, object))
		return false;
	struct label label = label_of(labelling->ocaml, object);
	return !label.type &&
	       label.weight >= max_u64(labelling->reached_bytes / WORTH_INFERRING_ONE_IN, WORTH_INFERRING_BYTES);
}

/** Returns the name of the variable that holds it, with a dot; or NULL. */
static const char *infer(struct labelling *labelling, uint32_t object, struct context context)
{
	struct ocaml *ocaml = labelling->ocaml;
	struct label label = label_of(ocaml, object);
	uint64_t value = ocaml_value_of(ocaml, object);
	if (!context.function && !context.class && header_tag(ocaml_header(ocaml, value)) >= TAG_FORCING)
		return NULL; // its header tells what it is
	context.unit = label.unit;
	label.is_inferred = true;
	struct verdict verdict = ocaml_infer(&labelling->inference, context, value);
	spread_type(labelling, object, verdict.type, label);
	return verdict.variable ? ocaml_join(ocaml, ".", verdict.variable, "") : NULL;
}

/** The context of the values in a block. A partial application holds arguments, not captured variables. */
static struct context context_within(struct ocaml *ocaml, uint64_t value)
{
	bool is_partial;
	const struct ocaml_function *function = ocaml_closure_function(ocaml, value, &is_partial);
	return (struct context){.function = function,
	                        .is_captured = function && !is_partial,
	                        .class = ocaml_class_of(ocaml, value)};
}

uint64_t ocaml_captured_key(struct ocaml *ocaml, uint64_t value, uint64_t index)
{
	struct context context = context_within(ocaml, value);
	const void *code = context.is_captured ? (const void *)context.function : context.class;
	return code ? hash_pair((uintptr_t)code, index) : 0;
}

static void infer_fields(struct labelling *labelling, uint32_t holder)
{
	struct ocaml *ocaml = labelling->ocaml;
	uint64_t value = ocaml_value_of(ocaml, holder);
	for (size_t i = ocaml->first_reference[holder]; i < ocaml->first_reference[holder + 1]; i++) {
		struct reference reference = ocaml->notes->references.items[i];
		if (!is_worth_inferring(labelling, reference.target))
			continue;
		const char *name = infer(labelling, reference.target, context_within(ocaml, value));
		uint64_t key = name ? ocaml_captured_key(ocaml, value, reference.slot - 1) : 0;
		if (key)
			map_put_pointer(&ocaml->captured_names, key, name);
	}
}

static void infer_types(struct labelling *labelling)
{
	struct ocaml *ocaml = labelling->ocaml;
	vector_each(local, &ocaml->locals)
		if (is_worth_inferring(labelling, local->object))
			local->name =
				infer(labelling, local->object, (struct context){.function = local->function});
	vector_each(visit, &labelling->visits) {
		if (visit->holder == NO_HOLDER && is_worth_inferring(labelling, visit->object))
			infer(labelling, visit->object, (struct context){0});
		infer_fields(labelling, visit->object);
	}
}

// Garbage must have no say in which of several live holders owns a block.
static void disown_live_targets(struct labelling *labelling, uint32_t dead)
{
	struct ocaml *ocaml = labelling->ocaml;
	for (size_t i = ocaml->first_reference[dead]; i < ocaml->first_reference[dead + 1]; i++)
		if (bitmap_get(labelling->is_reached, ocaml->notes->references.items[i].target))
			ocaml->notes->references.items[i].link = LINK_BORROWED;
}

static void label_garbage(struct labelling *labelling)
{
	struct ocaml *ocaml = labelling->ocaml;
	labelling->is_at_garbage = true;
	u32_vector bare = {0}; // containers of unknown contents wait, since a holder may yet tell their whole type
	for (uint32_t object = 0; object < ocaml->heap->all->objects.count; object++) {
		if (!ocaml_owns(ocaml, object) || bitmap_get(labelling->is_reached, object))
			continue;
		disown_live_targets(labelling, object);
		struct ocaml_type *type =
			ocaml->label_of[object]
				? NULL
				: ocaml_type_of_garbage(&labelling->inference, ocaml_value_of(ocaml, object));
		if (type && is_bare_container(type))
			vector_push(&bare, object);
		else
			spread_type(labelling, object, type, (struct label){.is_inferred = true});
	}
	vector_each(object, &bare)
		if (!ocaml->label_of[*object])
			spread_type(labelling, *object,
			            ocaml_type_of_garbage(&labelling->inference, ocaml_value_of(ocaml, *object)),
			            (struct label){.is_inferred = true});
	vector_free(&bare);
}

uint64_t ocaml_label_blocks(struct ocaml *ocaml)
{
	struct labelling labelling = {.ocaml = ocaml,
	                              .inference = {.ocaml = ocaml, .sweep = ocaml_find_sweep(ocaml)}};
	ocaml->label_of = NEW_ARRAY(uint32_t, ocaml->heap->all->objects.count);
	vector_push(&ocaml->labels, (struct label){0});
	vector_each(variable, &ocaml->variables)
		spread_type(&labelling, variable->object, variable->type,
		            (struct label){.module = variable->unit->shown_name, .unit = variable->unit});
	reach_from_roots(&labelling);
	weigh_labels(&labelling);
	size_t label_count = ocaml->labels.count;
	infer_types(&labelling);
	if (ocaml->labels.count > label_count) // what is still untyped has something nearer to be named after
		reach_from_roots(&labelling);
	label_garbage(&labelling);
	ocaml_inference_free(&labelling.inference);
	map_free(&labelling.known);
	vector_free(&labelling.pending);
	vector_free(&labelling.visits);
	free(labelling.is_reached);
	return labelling.reached_bytes;
}
