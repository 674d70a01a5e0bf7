// Most objects have one pointer to them, and its holder is their dominator. Only the pointers that the search did
// not need can change that, and only for their targets. So it is enough to look at those pointers and at the
// search's paths to both their ends. A place on such a path with one way in and one way on is left out too, unless
// the way leads straight to a target: it can be the nearest dominator of nothing else.
#include "ownership/skeleton.h"

#include "base/bitmap.h"
#include "ownership/shortcuts.h"

/** Bitmaps of places. */
struct marks {
	uint64_t *is_on_path, *is_member, *is_target;
};

static inline void add_way_on(const struct marks *marks, uint32_t place)
{
	marks->is_member[place / 64] |= marks->is_on_path[place / 64] & UINT64_C(1) << place % 64;
	bitmap_set(marks->is_on_path, place);
}

// A holder has an earlier place, so going backwards meets each place after all that it holds.
static void mark_paths(const struct ownership *ownership, const struct marks *marks)
{
	for (size_t word = ownership->count / 64 + 1; word--;) {
		for (uint64_t done = !word, left; (left = marks->is_on_path[word] & ~done);) {
			unsigned bit = 63 - __builtin_clzll(left);
			uint32_t place = word * 64 + bit, holder = ownership_holder(ownership, place);
			done |= UINT64_C(1) << bit;
			add_way_on(marks, holder);
			marks->is_member[holder / 64] |= (marks->is_target[word] >> bit & 1) << holder % 64;
			marks->is_member[word] |= (uint64_t)!holder << bit;
		}
	}
}

static struct marks mark(const struct ownership *ownership, const edge_vector *extra)
{
	struct marks marks = {.is_on_path = bitmap_new(ownership->count),
	                      .is_member = bitmap_new(ownership->count),
	                      .is_target = bitmap_new(ownership->count)};
	bitmap_set(marks.is_target, 0);
	vector_each(edge, extra) {
		add_way_on(&marks, edge->from);
		bitmap_set(marks.is_target, edge->to);
	}
	for (size_t word = 0; word <= ownership->count / 64; word++) {
		marks.is_on_path[word] |= marks.is_target[word];
		marks.is_member[word] |= marks.is_target[word];
	}
	mark_paths(ownership, &marks);
	return marks;
}

struct skeleton skeleton_build(const struct ownership *ownership, edge_vector *extra)
{
	struct marks marks = mark(ownership, extra);
	AUTO_FREE uint32_t *ranks = bitmap_ranks(marks.is_on_path, ownership->count);
	uint32_t on_path = bitmap_rank(marks.is_on_path, ranks, ownership->count);
	AUTO_FREE uint32_t *member_above = NEW_ARRAY(uint32_t, on_path); // by rank: itself, if it is one
	struct skeleton skeleton = {.count = 1,
	                            .places = NEW_ARRAY(uint32_t, on_path),
	                            .parents = NEW_ARRAY(uint32_t, on_path),
	                            .others = *extra,
	                            .is_joined = bitmap_new(on_path)};
	*extra = (edge_vector){0};
	uint32_t rank = 0;
	bitmap_each(place, marks.is_on_path, ownership->count) {
		uint32_t above =
			member_above[bitmap_rank(marks.is_on_path, ranks, ownership_holder(ownership, place))];
		if (place && bitmap_get(marks.is_member, place)) {
			if (bitmap_get(marks.is_target, place))
				bitmap_set(skeleton.is_joined, skeleton.count);
			skeleton.parents[skeleton.count] = above;
			above = skeleton.count;
			skeleton.places[skeleton.count++] = place;
		}
		member_above[rank++] = above;
	}
	vector_each(edge, &skeleton.others)
		*edge = (struct edge){.from = member_above[bitmap_rank(marks.is_on_path, ranks, edge->from)],
		                      .to = member_above[bitmap_rank(marks.is_on_path, ranks, edge->to)]};
	free(marks.is_on_path);
	free(marks.is_member);
	free(marks.is_target);
	return skeleton;
}

void skeleton_free(struct skeleton *skeleton)
{
	free(skeleton->places);
	free(skeleton->is_joined);
	free(skeleton->parents);
	vector_free(&skeleton->others);
}

uint32_t *skeleton_dominators(const struct skeleton *skeleton)
{
	edge_vector edges = shortcuts_take(skeleton->count, skeleton->parents, &skeleton->others);
	AUTO(adjacency_free) struct adjacency successors = adjacency_of_successors(skeleton->count, &edges);
	vector_free(&edges);
	return dominators_find(skeleton->count, &successors);
}
