#include "analysis/cycles.h"

#include "debuginfo/type_names.h"
#include "structures/steps.h"

enum { MAX_CYCLE_STEPS = 64 };

/** One pointer of a cycle, between places. They are visited from the last to the first. */
struct hop {
	uint32_t from, to, number;
};

#define hops_each(hop, ownership, cycle)                                                                           \
	for (struct hop hop = {.from = (cycle)->holder, .to = (cycle)->entry};                                     \
	     (hop).from && (hop).number < MAX_CYCLE_STEPS;                                                         \
	     (hop).to = (hop).from, (hop).from = ownership_holder(ownership, (hop).from), (hop).number++)

static const struct pointer *pointer_of(const struct ownership *ownership, struct hop hop)
{
	return ownership_pointer(ownership->graph, ownership->nodes[hop.from], ownership->nodes[hop.to]);
}

static bool cycle_is_counted(const struct ownership *ownership, const struct cycle *cycle)
{
	hops_each(hop, ownership, cycle)
		if (pointer_of(ownership, hop)->link == LINK_COUNTED)
			return true;
	return false;
}

// Where nothing is counted, a way back is no reason for the leak.
const struct cycle *counted_cycle_of(const struct structures *structures, uint32_t part)
{
	vector_each(cycle, &structures->ownership->cycles)
		if (structures->of_place[cycle->entry] == part)
			return cycle_is_counted(structures->ownership, cycle) ? cycle : NULL;
	return NULL;
}

static const char *name_hop(struct analysis *analysis, struct hop hop, struct pool *pool)
{
	uint32_t holder = analysis->ownership->nodes[hop.from];
	const struct pointer *pointer = pointer_of(analysis->ownership, hop);
	const char *declaration = typing_field_declaration(analysis->typing, holder, pointer);
	return declaration
	               ? pool_intern(pool, declaration)
	               : pool_format(pool, "%s%s", name_abridge(pool, class_at(&analysis->classes, hop.from)->name),
	                             step_name(&analysis->grouping, holder, pointer));
}

const char *cycle_name(struct analysis *analysis, const struct cycle *cycle, struct pool *pool)
{
	name_vector names = {0};
	AUTO_MAP known = {0};
	hops_each(hop, analysis->ownership, cycle) {
		const char *name = name_hop(analysis, hop, pool);
		if (map_claim(&known, (uintptr_t)name))
			vector_push(&names, name);
	}
	AUTO_TEXT text = {0};
	while (names.count)
		text_format(&text, "%s%s", text.count ? " > " : "", vector_pop(&names));
	vector_free(&names);
	return pool_intern(pool, text_string(&text));
}
