// Call a node closed if no edge leads from outside its subtree to anything below it: it then dominates all of that.
// Take a node's nearest closed ancestor, and that ancestor's child on the way to the node. If an edge reaches the
// node from outside that child's subtree, nothing in between can dominate it, so the ancestor is its immediate
// dominator. One edge from there can then replace all that lead to the node, and no dominator changes.
//
// In a densely linked heap that settles nearly every node, in a few passes whose reads do not wait for each other.
// With the nodes numbered in preorder, a subtree is a range of numbers.
#include "ownership/shortcuts.h"

#include "base/bitmap.h"
#include "base/numbers.h"

enum { LOOK_AHEAD = 32 };

/** Preorder numbers, both included. */
struct span {
	uint32_t first, last;
};

static void widen(struct span *span, struct span other)
{
	span->first = other.first < span->first ? other.first : span->first;
	span->last = other.last > span->last ? other.last : span->last;
}

static bool covers(struct span outer, struct span inner)
{
	return outer.first <= inner.first && inner.last <= outer.last;
}

static struct span *number_subtrees(uint32_t count, const uint32_t *parents)
{
	struct span *subtrees = NEW_ARRAY(struct span, count);
	for (uint32_t node = count; --node;) { // at first, `first` counts from the parent's and `last` from its own
		subtrees[node].first = subtrees[parents[node]].last + 1;
		subtrees[parents[node]].last += subtrees[node].last + 1;
	}
	for (uint32_t node = 1; node < count; node++) {
		subtrees[node].first += subtrees[parents[node]].first;
		subtrees[node].last += subtrees[node].first;
	}
	return subtrees;
}

/** For each node, the span of itself and of all that have one of the edges to it. */
static struct span *find_sources(uint32_t count, const struct span *subtrees, const edge_vector *edges)
{
	struct span *sources = NEW_ARRAY(struct span, count);
	for (uint32_t node = 0; node < count; node++)
		sources[node] = (struct span){.first = subtrees[node].first, .last = subtrees[node].first};
	vector_each(edge, edges) {
		if (vector_last(edges) - edge >= LOOK_AHEAD)
			__builtin_prefetch(&sources[edge[LOOK_AHEAD].to]);
		widen(&sources[edge->to],
		      (struct span){.first = subtrees[edge->from].first, .last = subtrees[edge->from].first});
	}
	return sources;
}

static uint64_t *find_closed(uint32_t count, const uint32_t *parents, const struct span *subtrees,
                             const struct span *sources)
{
	uint64_t *is_closed = bitmap_new(count);
	AUTO_FREE struct span *below = memcpy(NEW_ARRAY(struct span, count), subtrees, count * sizeof *subtrees);
	bitmap_set(is_closed, 0);
	for (uint32_t node = count; --node;) {
		if (covers(subtrees[node], below[node]))
			bitmap_set(is_closed, node);
		widen(&below[parents[node]], below[node]);
		widen(&below[parents[node]], sources[node]);
	}
	return is_closed;
}

edge_vector shortcuts_take(uint32_t node_count, const uint32_t *parents, const edge_vector *others)
{
	AUTO_FREE struct span *subtrees = number_subtrees(node_count, parents);
	AUTO_FREE struct span *sources = find_sources(node_count, subtrees, others);
	AUTO_FREE uint64_t *is_closed = find_closed(node_count, parents, subtrees, sources);
	AUTO_FREE uint32_t *tops = NEW_ARRAY(uint32_t, node_count); // the closed ancestor's child
	AUTO_FREE uint64_t *is_settled = bitmap_new(node_count);
	edge_vector edges = {0};
	for (uint32_t node = 1; node < node_count; node++) {
		uint32_t top = tops[node] = bitmap_get(is_closed, parents[node]) ? node : tops[parents[node]];
		bool settles = top == node || !covers(subtrees[top], sources[node]);
		if (settles)
			bitmap_set(is_settled, node);
		vector_push(&edges, (struct edge){.from = parents[settles ? top : node], .to = node});
	}
	vector_each(edge, others)
		if (!bitmap_get(is_settled, edge->to))
			vector_push(&edges, *edge);
	return edges;
}
