#include "analysis/tree.h"

#include "base/prefetch.h"
#include "structures/steps.h"

enum { FAR_AHEAD = 32, NEAR_AHEAD = 16 };

/** How many branches a search goes up. Without a limit, a long chain of different types would take quadratic time.
 */
enum { FARTHEST_ANCESTOR = 256 };

struct merging {
	struct tree *tree;
	const struct ownership *ownership;
	struct map known; // branches by parent, label and class
	struct pointer_finder finder;
};

// A container's own block has no label, so only the label of the container tells whether it is the same step again.
static uint32_t find_fold(const struct tree *tree, uint32_t parent, const char *label, uint32_t class)
{
	const struct branch *branches = tree->branches.items;
	if (branches[parent].class == class)
		return parent;
	for (uint32_t above = parent, left = FARTHEST_ANCESTOR; above && left--; above = branches[above].parent)
		if (branches[above].class == class && branches[above].label == label &&
		    (*label || branches[branches[above].parent].label == branches[parent].label))
			return above;
	return 0;
}

static uint32_t branch_under(struct merging *merging, uint32_t parent, const char *label, uint32_t class)
{
	struct tree *tree = merging->tree;
	uint64_t key = hash_pair((uint64_t)parent << 32 | class, (uintptr_t)label);
	uint32_t branch = map_get(&merging->known, key);
	if (branch)
		return branch;
	branch = find_fold(tree, parent, label, class);
	if (!branch) {
		branch = tree->branches.count;
		vector_push(&tree->branches, (struct branch){.parent = parent,
		                                             .class = class,
		                                             .retainer = tree->branches.items[parent].retainer,
		                                             .label = label});
	}
	map_put(&merging->known, key, branch);
	return branch;
}

// A dominator often has no pointer to its child. The label is then the first field on the way there.
static const char *find_label(struct merging *merging, uint32_t place, uint32_t parent_branch)
{
	const struct tree *tree = merging->tree;
	uint32_t holder = ownership_holder(merging->ownership, place);
	if (!holder)
		return "";
	for (uint32_t above = tree->of_place[holder], left = FARTHEST_ANCESTOR;
	     above && above != parent_branch && left--; above = tree->branches.items[above].parent)
		if (tree->branches.items[above].parent == parent_branch && *tree->branches.items[above].label)
			return tree->branches.items[above].label;
	return step_name(tree->classes->retainers->grouping, merging->ownership->nodes[holder],
	                 pointer_finder_get(&merging->finder, place));
}

static void place_in_branch(struct merging *merging, uint32_t place, uint32_t parent)
{
	struct tree *tree = merging->tree;
	const struct ownership *ownership = merging->ownership;
	uint32_t class = class_id_at(tree->classes, place);
	uint32_t number = parent ? tree->of_place[parent] : retainer_of_top(tree->classes->retainers, place) + 1;
	if (class != ROOT_CLASS && class != tree->branches.items[number].class)
		number = branch_under(merging, number, parent ? find_label(merging, place, number) : "", class);
	tree->of_place[place] = number;
	struct branch *branch = &tree->branches.items[number];
	branch->count++;
	branch->shallow += ownership_size(ownership, place);
	if (!branch->largest ||
	    ownership_retained(ownership, place) > ownership_retained(ownership, branch->largest))
		branch->largest = place;
}

// An object's size, and its holder's type and pointers, lie anywhere.
PREFETCHER prefetch_ahead(const struct merging *merging, uint32_t place)
{
	const struct ownership *ownership = merging->ownership;
	const struct graph *graph = ownership->graph;
	if (ownership->count - place <= FAR_AHEAD)
		return;
	uint32_t far = ownership->nodes[place + FAR_AHEAD];
	uint32_t far_holder = ownership->nodes[ownership_holder(ownership, place + FAR_AHEAD)];
	uint32_t near_holder = ownership->nodes[ownership_holder(ownership, place + NEAR_AHEAD)];
	if (far >= graph->object_count || far_holder >= graph->object_count || near_holder >= graph->object_count)
		return;
	__builtin_prefetch(&graph->objects->sizes[far]);
	packed_prefetch(&merging->tree->classes->typing->label_of, far_holder);
	__builtin_prefetch(&graph->first[far_holder]);
	__builtin_prefetch(&graph->first[far_holder + 1]);
	__builtin_prefetch(&graph->pointers.items[graph->first[near_holder]]);
	__builtin_prefetch(&graph->pointers.items[graph->first[near_holder + 1] - 1]);
}

static int compare_children(const void *left, const void *right, void *branches)
{
	const struct branch *a = (struct branch *)branches + *(const uint32_t *)left;
	const struct branch *b = (struct branch *)branches + *(const uint32_t *)right;
	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return a->retained != b->retained ? COMPARE(b->retained, a->retained) : COMPARE(a, b);
}

static void sum_and_sort(struct tree *tree)
{
	struct branch *branches = tree->branches.items;
	tree->children = NEW_ARRAY(uint32_t, tree->branches.count);
	uint32_t count = 0;
	for (size_t i = tree->branches.count; --i;) {
		branches[i].retained += branches[i].shallow;
		branches[branches[i].parent].retained += branches[i].retained;
		if (branches[i].retained || branches[i].class != ROOT_CLASS)
			tree->children[count++] = i;
	}
	qsort_r(tree->children, count, sizeof *tree->children, compare_children, branches);
	while (count--) {
		struct branch *parent = &branches[branches[tree->children[count]].parent];
		parent->first_child = count;
		parent->child_count++;
	}
}

struct tree *tree_merge(const struct classes *classes, enum tree_kind kind)
{
	const struct ownership *ownership = classes->ownership;
	struct tree *tree = NEW(struct tree);
	*tree = (struct tree){.classes = classes, .of_place = NEW_ARRAY(uint32_t, ownership->count)};
	vector_push(&tree->branches, (struct branch){.label = ""});
	for (uint32_t i = 0; i < classes->retainers->list.count; i++)
		vector_push(&tree->branches,
		            (struct branch){.retainer = i, .label = classes->retainers->list.items[i].root.name});
	struct merging merging = {.tree = tree, .ownership = ownership, .finder = {.ownership = ownership}};
	for (uint32_t place = 1; place < ownership->count; place++) {
		prefetch_ahead(&merging, place);
		place_in_branch(&merging, place,
		                kind == TREE_OF_HOLDERS ? ownership_holder(ownership, place)
		                                        : ownership->dominators[place]);
	}
	map_free(&merging.known);
	sum_and_sort(tree);
	return tree;
}

void tree_destroy(struct tree *tree)
{
	if (!tree)
		return;
	vector_free(&tree->branches);
	free(tree->children);
	free(tree->of_place);
	free(tree);
}

const char *branch_type_name(const struct tree *tree, const struct branch *branch)
{
	if (branch->class == ROOT_CLASS)
		return tree->classes->retainers->list.items[branch->retainer].root.type_name;
	return tree->classes->list.items[branch->class].name;
}
