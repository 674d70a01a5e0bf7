// Roots flood the skeleton in name order, and a flood stops where three have been before. Namesakes count as one.
#include "ownership/shared.h"

struct named_member {
	const char *name;
	uint32_t member;
};

static int compare_names(const void *left, const void *right)
{
	const struct named_member *a = left, *b = right;
	int order = strcmp(a->name, b->name);
	return order ? order : COMPARE(a->member, b->member);
}

typedef uint32_t sharers[LENGTH(((struct shared_object *)0)->roots)];

static bool add_sharer(sharers roots, uint32_t root)
{
	for (size_t i = 0; i < sizeof(sharers) / sizeof *roots; i++) {
		if (roots[i] == root)
			return false;
		if (roots[i] == NO_NODE) {
			roots[i] = root;
			return true;
		}
	}
	return false;
}

static void flood_from_roots(const struct ownership *ownership, struct skeleton *skeleton, sharers *reached)
{
	for (uint32_t member = 1; member < skeleton->count; member++)
		vector_push(&skeleton->others, (struct edge){.from = skeleton->parents[member], .to = member});
	AUTO(adjacency_free)
	struct adjacency successors = adjacency_of_successors(skeleton->count, &skeleton->others);
	VECTOR(struct named_member) roots = {0};
	for (uint32_t i = successors.first[0]; i < successors.first[1]; i++) {
		const struct root *root =
			graph_root(ownership->graph, ownership->nodes[skeleton->places[successors.nodes[i]]]);
		if (root)
			vector_push(&roots,
			            (struct named_member){.name = root->name, .member = successors.nodes[i]});
	}
	vector_sort(&roots, compare_names);
	u32_vector stack = {0};
	uint32_t node = NO_NODE;
	vector_each(root, &roots) {
		if (root == roots.items || strcmp(root->name, root[-1].name) != 0)
			node = ownership->nodes[skeleton->places[root->member]];
		for (vector_push(&stack, root->member); stack.count;) {
			uint32_t member = vector_pop(&stack);
			for (uint32_t i = successors.first[member]; i < successors.first[member + 1]; i++)
				if (add_sharer(reached[successors.nodes[i]], node))
					vector_push(&stack, successors.nodes[i]);
		}
	}
	vector_free(&stack);
	vector_free(&roots);
}

void shared_find(struct ownership *ownership, struct skeleton *skeleton)
{
	AUTO_FREE sharers *reached = NULL;
	for (uint32_t member = 1; member < skeleton->count; member++) {
		uint32_t place = skeleton->places[member];
		if (ownership->dominators[place] || !ownership_holder(ownership, place) ||
		    place >= ownership->garbage_start)
			continue;
		if (!reached) {
			reached = memset(NEW_ARRAY(sharers, skeleton->count), 0xff,
			                 skeleton->count * sizeof *reached);
			flood_from_roots(ownership, skeleton, reached);
		}
		struct shared_object *shared =
			vector_push(&ownership->shared, (struct shared_object){.place = place});
		memcpy(shared->roots, reached[member], sizeof shared->roots);
	}
}
