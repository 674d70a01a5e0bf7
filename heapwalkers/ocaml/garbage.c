// Types for dead blocks, which no variable leads to.
//
// Most garbage of a functional program is the older versions of its maps, sets and lists. Those are known by their
// invariants, and they share their other branches with the version that is alive, which tells the exact type. From
// there the types flow down as they do from variables. A dead block has no context that would speak for a record,
// and most short ones are tuples, so only a long one that points at values of the program's types is inferred.
#include "heapwalkers/ocaml/inference.h"

static bool is_young(const struct ocaml *ocaml, uint64_t value)
{
	vector_each(domain, &ocaml->domains)
		if (value >= domain->minor_heap.start && value < domain->minor_heap.end)
			return true;
	return false;
}

struct sweep ocaml_find_sweep(struct ocaml *ocaml)
{
	enum { PHASE_SWEEP = 2, COLOUR_OF_GARBAGE = 2 };
	uint64_t colours = ocaml_symbol(ocaml, "caml_global_heap_state");
	bool is_sweeping = (uint32_t)ocaml_variable(ocaml, "caml_gc_phase") == PHASE_SWEEP;
	return (struct sweep){.is_known = colours || ocaml_symbol(ocaml, "caml_gc_sweep_hp"),
	                      .pointer = is_sweeping ? ocaml_variable(ocaml, "caml_gc_sweep_hp") : 0,
	                      .colour = header_colour(ocaml_field(ocaml, colours, COLOUR_OF_GARBAGE))};
}

// Only a block that waits to be swept can outlast its target, and not if that is waiting too.
bool ocaml_may_dangle(const struct inference *inference, uint64_t holder, uint64_t target)
{
	struct ocaml *ocaml = inference->ocaml;
	struct sweep sweep = inference->sweep;
	if (is_young(ocaml, holder))
		return false;
	if (!ocaml->version->has_domains)
		return sweep.is_known ? target < sweep.pointer && holder > sweep.pointer : target < holder;
	unsigned colour = header_colour(ocaml_header(ocaml, holder));
	return (!sweep.is_known || colour == sweep.colour) && colour != header_colour(ocaml_header(ocaml, target));
}

/** The field, or an integer if it cannot be trusted. */
static uint64_t safe_field(const struct inference *inference, uint64_t block, uint64_t index)
{
	uint64_t value = ocaml_field(inference->ocaml, block, index);
	return value_is_integer(value) || ocaml_may_dangle(inference, block, value) ? 1 : value;
}

/** Whether a branch's type has such nodes, with such a branch. A library may have declared the container again. */
static bool is_kin(struct ocaml *ocaml, struct ocaml_type *type, uint64_t node, size_t field)
{
	const struct ocaml_type *declared = ocaml_field_of(ocaml, type, node, field).type;
	return declared && declared->name == type->name && ocaml_match_near(ocaml, type, node) != MISMATCH;
}

static struct ocaml_type *type_of_version(const struct inference *inference, struct ocaml_type *container,
                                          uint64_t value)
{
	enum { MOST_STEPS = 32 };
	struct ocaml *ocaml = inference->ocaml;
	ocaml_type_complete(&ocaml->catalog, container);
	const struct constructor *node = ocaml_constructor_of(ocaml, container, value);
	for (uint64_t steps = 0, next = value; node && next && steps < MOST_STEPS; steps++) {
		uint64_t at = next;
		next = 0;
		for (size_t i = 0; i < node->count; i++) {
			uint64_t child = node->fields[i].type == container ? safe_field(inference, at, i) : 1;
			if (!ocaml_constructor_of(ocaml, container, child))
				continue;
			struct ocaml_type *known = ocaml_known_type(ocaml, child);
			if (known)
				return is_kin(ocaml, known, value, i) ? known : NULL;
			next = child;
		}
	}
	return ocaml_match_near(ocaml, container, value) == MISMATCH ? NULL : container;
}

/** How many fields point at values of the program's types. With a type, only those count that it foretells. */
static unsigned count_witnesses(const struct inference *inference, const struct ocaml_type *type, uint64_t value,
                                uint64_t size)
{
	struct ocaml *ocaml = inference->ocaml;
	unsigned count = 0;
	for (uint64_t i = 0; i < size; i++) {
		const struct ocaml_type *known = ocaml_known_type(ocaml, safe_field(inference, value, i));
		const struct ocaml_type *declared = ocaml_field_of(ocaml, type, value, i).type;
		count += known && !known->is_standard && known->head &&
		         (!type || (declared && declared->head == known->head));
	}
	return count;
}

struct ocaml_type *ocaml_type_of_garbage(struct inference *inference, uint64_t value)
{
	enum { FEWEST_FIELDS = 4, MOST_FIELDS = 64, FEWEST_WITNESSES = 2 };
	struct ocaml *ocaml = inference->ocaml;
	struct ocaml_type *type = ocaml_recognise_container(ocaml, value);
	if (type)
		return type_of_version(inference, type, value);
	uint64_t header = ocaml_header(ocaml, value), size = header_fields(header);
	if (header_tag(header) >= TAG_FORCING || size < FEWEST_FIELDS || size > MOST_FIELDS ||
	    count_witnesses(inference, NULL, value, size) < FEWEST_WITNESSES)
		return NULL;
	type = ocaml_infer(inference, (struct context){0}, value).type;
	return type && count_witnesses(inference, type, value, size) >= FEWEST_WITNESSES ? type : NULL;
}
