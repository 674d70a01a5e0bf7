// Semi-NCA (Georgiadis, Tarjan and Werneck, "Finding dominators in practice", 2006), without recursion.
//
// A depth-first search numbers the nodes. A node's semidominator is the lowest-numbered node from which a path
// reaches it through higher-numbered nodes alone. Those are found from the last node to the first, with a forest of
// the finished nodes whose paths are compressed. The immediate dominator is then the nearest ancestor of the node's
// parent, in the dominator tree so far, that is not above the semidominator in number.
#include "ownership/dominators.h"

#include "base/bitmap.h"

enum { LOOK_AHEAD = 16 };

static struct adjacency adjacency_begin(uint32_t node_count, size_t edge_count)
{
	return (struct adjacency){.first = NEW_ARRAY(uint32_t, (size_t)node_count + 2),
	                          .nodes = NEW_ARRAY(uint32_t, edge_count)};
}

// Counts are kept two places on, so that filling in moves each start to its own place.
static void adjacency_sum(struct adjacency *adjacency, uint32_t node_count)
{
	for (size_t i = 0; i < node_count; i++)
		adjacency->first[i + 2] += adjacency->first[i + 1];
}

struct adjacency adjacency_of_successors(uint32_t node_count, const edge_vector *edges)
{
	struct adjacency adjacency = adjacency_begin(node_count, edges->count);
	vector_each(edge, edges)
		adjacency.first[edge->from + 2]++;
	adjacency_sum(&adjacency, node_count);
	vector_each(edge, edges) {
		if (vector_last(edges) - edge >= 2 * (ptrdiff_t)LOOK_AHEAD) {
			__builtin_prefetch(&adjacency.first[edge[2 * (ptrdiff_t)LOOK_AHEAD].from + 1]);
			__builtin_prefetch(&adjacency.nodes[adjacency.first[edge[LOOK_AHEAD].from + 1]]);
		}
		adjacency.nodes[adjacency.first[edge->from + 1]++] = edge->to;
	}
	return adjacency;
}

void adjacency_free(struct adjacency *adjacency)
{
	free(adjacency->first);
	free(adjacency->nodes);
}

/** All is by depth-first number, but for `number` itself. */
struct search {
	uint32_t *number, *parent;
	edge_vector other_edges; // reversed: those that are not in the search tree
};

/** A node on the search's path, and its successors that are left. */
struct frame {
	uint32_t number, next, end;
};

// Each step waits for memory, so it asks only a bitmap, and the other edges get their numbers afterwards.
static void search_depth_first(struct search *search, uint32_t node_count, const struct adjacency *successors)
{
	AUTO_FREE uint64_t *is_seen = bitmap_new(node_count);
	VECTOR(struct frame) stack = {0};
	bitmap_set(is_seen, 0);
	vector_push(&stack, (struct frame){.next = successors->first[0], .end = successors->first[1]});
	for (uint32_t count = 1; stack.count;) {
		struct frame *top = vector_last(&stack);
		if (top->next == top->end) {
			if (--stack.count > LOOK_AHEAD)
				__builtin_prefetch(&successors->nodes[top[-LOOK_AHEAD].next]);
			continue;
		}
		uint32_t node = successors->nodes[top->next++];
		if (bitmap_claim(is_seen, node)) {
			search->parent[count] = top->number;
			search->number[node] = count;
			vector_push(&stack, (struct frame){.number = count++,
			                                   .next = successors->first[node],
			                                   .end = successors->first[node + 1]});
		} else if (node) {
			vector_push(&search->other_edges, (struct edge){.from = node, .to = top->number});
		}
	}
	vector_free(&stack);
	vector_each(edge, &search->other_edges)
		edge->from = search->number[edge->from];
}

struct forest_node {
	uint32_t ancestor;
	uint32_t lowest; // the least semidominator on the way there
};

/** The least semidominator among the node and its ancestors that are finished, which are those above `current`. */
static uint32_t lowest_on_path(struct forest_node *forest, uint32_t node, uint32_t current, u32_vector *path)
{
	uint32_t at = node;
	for (; forest[at].ancestor > current; at = forest[at].ancestor)
		vector_push(path, at);
	while (path->count) {
		uint32_t below = vector_pop(path);
		if (forest[at].lowest < forest[below].lowest)
			forest[below].lowest = forest[at].lowest;
		forest[below].ancestor = forest[at].ancestor;
		at = below;
	}
	return forest[node].lowest;
}

static uint32_t *find_semidominators(uint32_t count, const uint32_t *parent, const struct adjacency *predecessors)
{
	uint32_t *semi = NEW_ARRAY(uint32_t, count);
	AUTO_FREE struct forest_node *forest = NEW_ARRAY(struct forest_node, count);
	u32_vector path = {0};
	for (uint32_t node = count; --node;) {
		uint32_t lowest = parent[node];
		for (uint32_t i = predecessors->first[node]; i < predecessors->first[node + 1]; i++) {
			uint32_t from = predecessors->nodes[i];
			if (i >= 2 * LOOK_AHEAD) {
				__builtin_prefetch(&forest[predecessors->nodes[i - 2 * LOOK_AHEAD]]);
				__builtin_prefetch(&forest[forest[predecessors->nodes[i - LOOK_AHEAD]].ancestor]);
			}
			uint32_t candidate = from <= node ? from : lowest_on_path(forest, from, node, &path);
			lowest = candidate < lowest ? candidate : lowest;
		}
		semi[node] = lowest;
		forest[node] = (struct forest_node){.ancestor = parent[node], .lowest = lowest};
	}
	vector_free(&path);
	return semi;
}

// Climbing one dominator at a time is quadratic on some graphs, so each node also keeps a longer jump, whose
// lengths follow the skew-binary numbers. `tree` holds the parents, and becomes the dominator tree.
static void climb_to_dominators(uint32_t count, uint32_t *tree, const uint32_t *semi)
{
	struct rung {
		uint32_t jump, depth;
	};
	AUTO_FREE struct rung *rungs = NEW_ARRAY(struct rung, count);
	for (uint32_t node = 1; node < count; node++) {
		uint32_t above = tree[node];
		while (above > semi[node])
			above = rungs[above].jump >= semi[node] ? rungs[above].jump : tree[above];
		tree[node] = above;
		struct rung first = rungs[above], second = rungs[first.jump];
		bool is_even = first.depth - second.depth == second.depth - rungs[second.jump].depth;
		rungs[node] = (struct rung){.jump = is_even ? second.jump : above, .depth = first.depth + 1};
	}
}

uint32_t *dominators_find(uint32_t node_count, const struct adjacency *successors)
{
	struct search search = {.number = NEW_ARRAY(uint32_t, node_count),
	                        .parent = NEW_ARRAY(uint32_t, node_count)};
	search_depth_first(&search, node_count, successors);
	struct adjacency predecessors = adjacency_of_successors(node_count, &search.other_edges);
	vector_free(&search.other_edges);
	AUTO_FREE uint32_t *semi = find_semidominators(node_count, search.parent, &predecessors);
	adjacency_free(&predecessors);
	climb_to_dominators(node_count, search.parent, semi);

	uint32_t *node_of = semi, *dominators = search.number;
	for (uint32_t node = 0; node < node_count; node++)
		node_of[search.number[node]] = node;
	for (uint32_t node = 0; node < node_count; node++)
		dominators[node] = node_of[search.parent[search.number[node]]];
	free(search.parent);
	return dominators;
}
