// A class retains what its members retain, but a member under another member must not count again. So each place
// carries the set of classes among its dominators. Few sets occur, and they are numbered: a set is an earlier set
// and one more class.
#include "analysis/classes.h"
#include "base/bitmap.h"

enum { RECENT_SETS = 1024 };

struct class_set {
	uint32_t rest, class;
};

/** A recent answer of set_with(). Zeroed, it is none, as its result is the empty set. */
struct recent_set {
	uint32_t set, class, result;
};

struct class_sets {
	VECTOR(struct class_set) list; // 0 is the empty set
	struct map with;               // by set and class: the set that has both
	struct recent_set recent[RECENT_SETS];
};

static uint32_t find_set_with(struct class_sets *sets, uint32_t set, uint32_t class)
{
	uint64_t key = (uint64_t)set << 32 | class, known = map_get(&sets->with, key);
	if (known)
		return known;
	uint32_t member = set;
	while (member && sets->list.items[member].class != class)
		member = sets->list.items[member].rest;
	uint32_t result = member ? set : sets->list.count;
	if (!member)
		vector_push(&sets->list, (struct class_set){set, class});
	map_put(&sets->with, key, result);
	return result;
}

static inline uint32_t set_with(struct class_sets *sets, uint32_t set, uint32_t class)
{
	struct recent_set *recent = &sets->recent[(set * 37 + class) % RECENT_SETS];
	if (recent->set != set || recent->class != class || !recent->result)
		*recent =
			(struct recent_set){.set = set, .class = class, .result = find_set_with(sets, set, class)};
	return recent->result;
}

static void add_retained(const struct classes *classes, const uint64_t *selected, struct class_total *totals)
{
	const struct ownership *ownership = classes->ownership;
	AUTO(packed_free) struct packed set_of = packed_new_in_full(ownership->count, 0); // by place
	AUTO_FREE uint64_t *most = NEW_ARRAY(uint64_t, classes->list.count); // one more than `largest` retains
	AUTO_FREE struct class_sets *sets = NEW(struct class_sets);
	vector_push(&sets->list, (struct class_set){0});
	for (uint32_t place = 1; place < ownership->count; place++) {
		uint32_t above = packed_get(&set_of, ownership->dominators[place]),
			 class = class_id_at(classes, place);
		uint32_t set = selected && !bitmap_get(selected, place) ? above : set_with(sets, above, class);
		packed_expect(&set_of, set);
		packed_set(&set_of, place, set);
		// A mask, as a branch here could not be predicted.
		uint64_t if_topmost = -(uint64_t)(set != above), retained = ownership_retained(ownership, place);
		totals[class].retained += retained & if_topmost;
		if (((retained + 1) & if_topmost) > most[class]) {
			most[class] = retained + 1;
			totals[class].largest = place;
		}
	}
	vector_free(&sets->list);
	map_free(&sets->with);
}

// An object's size is what it retains less what its children do. Those lie in order, while the sizes are all over.
static void add_shallow(const struct classes *classes, const uint64_t *selected, struct class_total *totals)
{
	const struct ownership *ownership = classes->ownership;
	AUTO_FREE uint64_t *bytes = NEW_ARRAY(uint64_t, classes->list.count * MARKS_IN_CLASS); // by mark
	for (uint32_t place = 1; place < ownership->count; place++) {
		uint32_t dominator = ownership->dominators[place];
		if (!selected || bitmap_get(selected, place)) {
			totals[class_id_at(classes, place)].count += ownership_is_object(ownership, place);
			bytes[packed_get(&classes->of_place, place)] += ownership_retained(ownership, place);
		}
		if (dominator && (!selected || bitmap_get(selected, dominator)))
			bytes[packed_get(&classes->of_place, dominator)] -= ownership_retained(ownership, place);
	}
	for (size_t id = 0; id < classes->list.count; id++) {
		const uint64_t *by_evidence = &bytes[class_mark(id, EVIDENCE_NONE)];
		for (enum evidence evidence = 0; evidence < EVIDENCE_COUNT; evidence++) {
			totals[id].shallow += by_evidence[evidence];
			if (by_evidence[evidence] > by_evidence[totals[id].evidence])
				totals[id].evidence = evidence;
		}
	}
}

struct class_total *classes_totals(const struct classes *classes, const uint64_t *selected)
{
	struct class_total *totals = NEW_ARRAY(struct class_total, classes->list.count);
	// Apart, or the two threads would write to the same cache lines.
	AUTO_FREE struct class_total *retained = NEW_ARRAY(struct class_total, classes->list.count);
#pragma omp parallel sections if (classes->ownership->count >= FEWEST_FOR_THREADS)
	{
#pragma omp section
		add_shallow(classes, selected, totals);
#pragma omp section
		add_retained(classes, selected, retained);
	}
	for (size_t id = 0; id < classes->list.count; id++) {
		totals[id].retained = retained[id].retained;
		totals[id].largest = retained[id].largest;
	}
	return totals;
}
