// A class retains what its members retain, but a member under another member must not count again. So each place
// carries the set of classes among its dominators. Few sets occur, and they are numbered: a set is an earlier set
// and one more class.
//
// An object's own size is what it retains less what its children do. Those lie in order, while the sizes are all
// over. So all totals follow from what the places retain, summed by the step to each: from its dominator's set and
// mark to its own. Few steps occur too, and one pass has only to find each place's.
#include "analysis/classes.h"
#include "base/bitmap.h"

enum { RECENT_STEPS = 1024 };

/** The mark of a place that does not count. */
#define UNSELECTED UINT32_MAX

struct class_set {
	uint32_t rest, class;
};

/** What a place hands down to those that it dominates. */
struct lineage {
	uint32_t set, mark;
};

struct tree_step {
	uint64_t key;     // the lineage above, and the mark below
	uint32_t to;      // the lineage below
	uint32_t largest; // the place that retains most; 0 while there is none
	uint64_t count, retained;
	uint64_t most; // one more than `largest` retains
};

struct summer {
	VECTOR(struct class_set) sets;         // 0 is the empty set
	VECTOR(struct lineage) lineages;       // 0 is the origin's
	struct map sets_with, lineage_ids;     // by set and class, and by set and mark
	struct tree_step recent[RECENT_STEPS]; // with what is yet to be added to the totals
	struct class_total *totals;
	uint64_t *bytes; // by mark
	uint64_t *most;  // by class, as in a step
};

static uint32_t set_with(struct summer *summer, uint32_t set, uint32_t class)
{
	uint64_t key = (uint64_t)set << 32 | class, known = map_get(&summer->sets_with, key);
	if (known)
		return known;
	uint32_t member = set;
	while (member && summer->sets.items[member].class != class)
		member = summer->sets.items[member].rest;
	uint32_t result = member ? set : summer->sets.count;
	if (!member)
		vector_push(&summer->sets, (struct class_set){.rest = set, .class = class});
	map_put(&summer->sets_with, key, result);
	return result;
}

static uint32_t lineage_below(struct summer *summer, uint32_t above, uint32_t mark)
{
	uint32_t set = summer->lineages.items[above].set;
	set = mark == UNSELECTED ? set : set_with(summer, set, mark / MARKS_IN_CLASS);
	uint64_t key = (uint64_t)set << 32 | mark;
	if (!map_get(&summer->lineage_ids, key)) {
		map_put(&summer->lineage_ids, key, summer->lineages.count);
		vector_push(&summer->lineages, (struct lineage){.set = set, .mark = mark});
	}
	return map_get(&summer->lineage_ids, key);
}

static void add_step(struct summer *summer, const struct tree_step *step)
{
	struct lineage above = summer->lineages.items[step->key >> 32], below = summer->lineages.items[step->to];
	if (above.mark != UNSELECTED)
		summer->bytes[above.mark] -= step->retained;
	if (below.mark == UNSELECTED)
		return;
	uint32_t class = below.mark / MARKS_IN_CLASS;
	struct class_total *total = &summer->totals[class];
	summer->bytes[below.mark] += step->retained;
	total->count += class == ROOT_CLASS ? 0 : step->count;
	if (below.set == above.set)
		return;
	total->retained += step->retained;
	if (step->most > summer->most[class] ||
	    (step->most == summer->most[class] && step->largest < total->largest)) {
		summer->most[class] = step->most;
		total->largest = step->largest;
	}
}

static void add_places(struct summer *summer, const struct classes *classes, const uint64_t *selected)
{
	// Copies, which stay in registers.
	const struct sizes sizes = classes->ownership->retained;
	const struct packed marks = classes->of_place;
	const uint32_t *dominators = classes->ownership->dominators, count = classes->ownership->count;
	AUTO(packed_free) struct packed kept = packed_new_in_full(count, 0);
	struct packed lineage_of = kept; // by place
	for (uint32_t place = 1; place < count; place++) {
		uint32_t above = packed_get(&lineage_of, dominators[place]);
		uint32_t mark = selected && !bitmap_get(selected, place) ? UNSELECTED : packed_get(&marks, place);
		uint64_t key = (uint64_t)above << 32 | mark, retained = sizes_get(&sizes, place);
		struct tree_step *step = &summer->recent[(above * 37 + mark) % RECENT_STEPS];
		if (step->key != key) {
			if (step->count)
				add_step(summer, step);
			*step = (struct tree_step){.key = key, .to = lineage_below(summer, above, mark)};
			packed_expect(&kept, step->to);
			lineage_of = kept;
		}
		step->count++;
		step->retained += retained;
		if (retained >= step->most) {
			step->most = retained + 1;
			step->largest = place;
		}
		packed_set(&lineage_of, place, step->to);
	}
}

struct class_total *classes_totals(const struct classes *classes, const uint64_t *selected)
{
	AUTO_FREE struct summer *summer = NEW(struct summer);
	struct class_total *totals = summer->totals = NEW_ARRAY(struct class_total, classes->list.count);
	summer->bytes = NEW_ARRAY(uint64_t, classes->list.count * MARKS_IN_CLASS);
	summer->most = NEW_ARRAY(uint64_t, classes->list.count);
	vector_push(&summer->sets, (struct class_set){0});
	vector_push(&summer->lineages, (struct lineage){.mark = UNSELECTED});
	for (size_t i = 0; i < RECENT_STEPS; i++)
		summer->recent[i].key = UINT64_MAX;
	add_places(summer, classes, selected);
	for (size_t i = 0; i < RECENT_STEPS; i++)
		if (summer->recent[i].count)
			add_step(summer, &summer->recent[i]);
	for (size_t id = 0; id < classes->list.count; id++) {
		const uint64_t *by_evidence = &summer->bytes[class_mark(id, EVIDENCE_NONE)];
		for (enum evidence evidence = 0; evidence < EVIDENCE_COUNT; evidence++) {
			totals[id].shallow += by_evidence[evidence];
			if (by_evidence[evidence] > by_evidence[totals[id].evidence])
				totals[id].evidence = evidence;
		}
	}
	free(summer->bytes);
	free(summer->most);
	vector_free(&summer->sets);
	vector_free(&summer->lineages);
	map_free(&summer->sets_with);
	map_free(&summer->lineage_ids);
	return totals;
}
