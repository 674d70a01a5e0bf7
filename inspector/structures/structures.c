// Places are visited in order, so each object's holder has its structure already. The object joins a part above it
// if it only continues a recursion, and else the part for its group under the field that points at it.
//
// A generic node, such as that of a list library, occurs at many levels of one path, and a list in an entry of
// another list is no recursion. So an earlier part is joined only where the last two steps both repeat, or
// where it is a list of nodes that are too large to be generic.
#include "structures/structures.h"

#include "base/prefetch.h"
#include "structures/steps.h"

#include <ctype.h>

/** What lies deeper is put in the deepest field, which bounds every walk up the tree. */
enum { DEEPEST = 40 };
enum { LARGEST_GENERIC_NODE = 96, LOOK_AHEAD = 16 };

struct builder {
	struct structures *structures;
	struct map by_key;
	struct map parts; // by the holder's structure, the step and the group
	struct map links; // the steps by which the nodes of a field lead to their like, by field and step
	struct pointer_finder finder;
};

/** The first pointer that has led from a structure, by one step, to an object of a group. */
struct arrival {
	uint32_t holder, holder_node;
	const struct pointer *pointer;
	const char *step, *declaration;
	uint32_t group;
};

static uint32_t find_or_add(struct builder *builder, struct structure model, uint64_t own_key)
{
	struct structures *structures = builder->structures;
	const struct structure *parent = structure_at(structures, model.parent);
	model.key = hash_pair(parent->key, own_key);
	if (model.parent) {
		model.state = parent->state;
		model.depth = parent->depth + (model.kind == STRUCTURE_FIELD);
	}
	if (!map_get(&builder->by_key, model.key)) {
		map_put(&builder->by_key, model.key, structures->list.count);
		vector_push(&structures->list, model);
	}
	return map_get(&builder->by_key, model.key);
}

static uint32_t root_named(struct builder *builder, const char *name, enum state state)
{
	return find_or_add(builder, (struct structure){.kind = STRUCTURE_ROOT, .state = state, .name = name},
	                   hash_string(name));
}

static uint32_t field_of(struct builder *builder, uint32_t holder, const char *step, const char *declaration)
{
	return find_or_add(
		builder,
		(struct structure){
			.kind = STRUCTURE_FIELD, .parent = holder, .name = step, .declaration = declaration},
		hash_string(step));
}

static uint32_t part_of(struct builder *builder, uint32_t field, uint32_t group)
{
	return find_or_add(builder, (struct structure){.kind = STRUCTURE_PART, .parent = field, .group = group},
	                   group_key(builder->structures->grouping, group));
}

static bool is_reached_so(const struct structures *structures, uint32_t id, const char *step, uint32_t group)
{
	const struct structure *part = structure_at(structures, id);
	return part->kind == STRUCTURE_PART && part->group == group &&
	       structure_at(structures, part->parent)->name == step;
}

static bool is_list_of(const struct structures *structures, uint32_t id, uint32_t group)
{
	const struct structure *part = structure_at(structures, id);
	if (part->group != group || part->count <= part->direct)
		return false;
	const struct label *label = group_label(structures->grouping, group);
	return part->shallow / part->count > LARGEST_GENERIC_NODE &&
	       (!label || (label->type && label->form == FORM_ONE && !label->is_storage));
}

/** Such as ".0" and ".captured 1". */
static bool is_numbered_field(const char *step)
{
	const char *number = strchr(step, ' ') ? strrchr(step, ' ') : step;
	return *step == '.' && isdigit((unsigned char)number[1]);
}

static bool leads_on(const struct graph *graph, const struct pointer *pointer)
{
	enum { STEPS = 2 };
	uint64_t offset = pointer_offset(graph, pointer);
	for (unsigned step = 0; pointer && step < STEPS; step++) {
		pointer = graph_pointer_at(graph, pointer->target, offset);
		pointer = pointer && pointer_grade(*pointer) == GRADE_BEST ? pointer : NULL;
	}
	return pointer;
}

static bool has_other_link(const struct object_groups *grouping, uint32_t object, uint32_t slot)
{
	const struct graph *graph = grouping->typing->graph;
	pointers_each(link, graph, object) {
		if (pointer_offset(graph, link) >= LARGEST_GENERIC_NODE)
			break;
		if (link->slot != slot && link->is_start &&
		    groups_differ_by_spare(object_group(grouping, object), object_group(grouping, link->target)))
			return true;
	}
	return false;
}

// Offsets say less than names. The steps to a list's header, to its first node and to that one's data may all be
// the same, while the nodes are linked by another.
static bool repeats_by_chance(const struct structures *structures, const struct arrival *arrival)
{
	const struct pointer *pointer = arrival->pointer;
	return !group_is_typed(structure_at(structures, arrival->holder)->group) &&
	       !leads_on(structures->ownership->graph, pointer) &&
	       (has_other_link(structures->grouping, arrival->holder_node, pointer->slot) ||
	        has_other_link(structures->grouping, pointer->target, pointer->slot));
}

// The nodes of one list may differ in size or class, but all hang on the same member. A field that has only a
// number, as in Haskell, is another member in each type.
static bool continues_list(struct builder *builder, const struct arrival *arrival)
{
	const struct structure *holder = structure_at(builder->structures, arrival->holder),
			       *field = structure_at(builder->structures, holder->parent);
	const char *step = arrival->step;
	uint64_t link = hash_pair(holder->parent, (uintptr_t)step);
	if (arrival->group == holder->group) {
		map_claim(&builder->links, link);
		return true;
	}
	if (!*step || equal(step, "[]") || is_numbered_field(step))
		return false;
	bool is_link = map_get(&builder->links, link);
	if (is_link && groups_differ_by_spare(arrival->group, holder->group))
		return true;
	return step == field->name && arrival->declaration == field->declaration &&
	       (is_link || !repeats_by_chance(builder->structures, arrival));
}

static uint32_t find_part(struct builder *builder, const struct arrival *arrival)
{
	const struct structures *structures = builder->structures;
	uint32_t holder_id = arrival->holder, group = arrival->group;
	const char *step = arrival->step;
	struct structure holder = *structure_at(structures, holder_id);
	if (holder.kind == STRUCTURE_ROOT)
		return part_of(builder, field_of(builder, holder_id, step, arrival->declaration), group);
	if (continues_list(builder, arrival) || holder.depth == DEEPEST)
		return part_of(builder, holder.parent, group);
	const char *holder_step = structure_at(structures, holder.parent)->name;
	for (uint32_t above = holder_id; structure_at(structures, above)->kind == STRUCTURE_PART;) {
		uint32_t next = structure_at(structures, structure_at(structures, above)->parent)->parent;
		if (is_list_of(structures, above, group) ||
		    (is_reached_so(structures, above, step, group) &&
		     is_reached_so(structures, next, holder_step, holder.group)))
			return above;
		above = next;
	}
	return part_of(builder, field_of(builder, holder_id, step, arrival->declaration), group);
}

/** Also sets *holder to the structure that holds the place. */
static uint32_t structure_of(struct builder *builder, uint32_t place, uint32_t *holder)
{
	struct structures *structures = builder->structures;
	const struct ownership *ownership = structures->ownership;
	const struct root *root = graph_root(ownership->graph, ownership->nodes[place]);
	if (root)
		return root_named(builder, root->name, STATE_REACHABLE);
	uint32_t above = ownership_holder(ownership, place);
	const struct pointer *pointer = pointer_finder_get(&builder->finder, place);
	const char *step = "";
	if (above) {
		*holder = structures->of_place[above];
		step = step_name(structures->grouping, ownership->nodes[above], pointer);
	} else {
		enum state state = ownership_state(ownership, place);
		*holder = root_named(builder, pool_format(&structures->pool, "(%s)", state_name(state)), state);
	}
	uint32_t group = object_group(structures->grouping, ownership->nodes[place]);
	uint64_t key = hash_pair((uint64_t)*holder << 32 | group, (uintptr_t)step);
	uint32_t part = map_get(&builder->parts, key);
	if (part)
		return part;
	struct arrival arrival = {.holder = *holder,
	                          .holder_node = ownership->nodes[above],
	                          .pointer = pointer,
	                          .step = step,
	                          .group = group};
	if (above)
		arrival.declaration =
			typing_field_declaration(structures->grouping->typing, arrival.holder_node, pointer);
	part = find_part(builder, &arrival);
	map_put(&builder->parts, key, part);
	return part;
}

static void keep_larger(const struct ownership *ownership, uint32_t *largest, uint32_t place)
{
	if (!*largest || ownership_retained(ownership, place) > ownership_retained(ownership, *largest))
		*largest = place;
}

// An object's size and label, and its holder's label and pointers, lie anywhere.
PREFETCHER prefetch_ahead(const struct structures *structures, uint32_t place)
{
	const struct ownership *ownership = structures->ownership;
	const struct graph *graph = ownership->graph;
	const struct packed *label_of = &structures->grouping->typing->label_of;
	if (ownership->count - place <= 2 * LOOK_AHEAD)
		return;
	uint32_t far = ownership->nodes[place + 2 * LOOK_AHEAD];
	uint32_t far_holder = ownership->nodes[ownership_holder(ownership, place + 2 * LOOK_AHEAD)];
	uint32_t near_holder = ownership->nodes[ownership_holder(ownership, place + LOOK_AHEAD)];
	if (far >= graph->object_count || far_holder >= graph->object_count || near_holder >= graph->object_count)
		return;
	__builtin_prefetch(&graph->objects->sizes[far]);
	packed_prefetch(label_of, far);
	packed_prefetch(label_of, far_holder);
	__builtin_prefetch(&graph->first[far_holder]);
	__builtin_prefetch(&graph->pointers.items[graph->first[near_holder]]);
}

static void add_place(struct builder *builder, uint32_t place)
{
	struct structures *structures = builder->structures;
	uint32_t holder = 0, id = structure_of(builder, place, &holder);
	struct structure *structure = &structures->list.items[id];
	structures->of_place[place] = id;
	structure->count++;
	structure->direct += structure_at(structures, structure->parent)->parent == holder;
	structure->shallow += ownership_size(structures->ownership, place);
	keep_larger(structures->ownership, &structure->largest, place);
}

static void sum_up(struct structures *structures)
{
	for (size_t id = structures->list.count; --id;) {
		struct structure *own = &structures->list.items[id], *parent = &structures->list.items[own->parent];
		own->bytes += own->kind == STRUCTURE_PART ? own->shallow : 0;
		parent->bytes += own->bytes;
		parent->child_count++;
		if (own->kind != STRUCTURE_ROOT)
			own->is_array = node_is_array(structures->grouping, structure_node(structures, id));
		if (own->kind != STRUCTURE_PART)
			continue;
		parent->count += own->count;
		parent->direct += own->direct;
		parent->shallow += own->shallow;
		keep_larger(structures->ownership, &parent->largest, own->largest);
	}
}

static int compare_children(const void *left, const void *right, void *structures)
{
	const struct structure *a = structure_at(structures, *(const uint32_t *)left);
	const struct structure *b = structure_at(structures, *(const uint32_t *)right);
	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a, b);
}

static void sort_children(struct structures *structures)
{
	size_t count = structures->list.count - 1;
	structures->children = NEW_ARRAY(uint32_t, count);
	for (size_t i = 0; i < count; i++)
		structures->children[i] = i + 1;
	qsort_r(structures->children, count, sizeof *structures->children, compare_children, structures);
	while (count--)
		structures->list.items[structure_at(structures, structures->children[count])->parent].first_child =
			count;
}

struct structures *structures_find(struct ownership *ownership, const struct object_groups *grouping,
                                   struct describer *describer)
{
	struct structures *structures = NEW(struct structures);
	*structures = (struct structures){.ownership = ownership,
	                                  .grouping = grouping,
	                                  .describer = describer,
	                                  .of_place = NEW_FULL_ARRAY(uint32_t, ownership->count)};
	vector_push(&structures->list, (struct structure){.name = ""});
	struct builder builder = {.structures = structures, .finder = {.ownership = ownership}};
	for (uint32_t place = 1; place < ownership->count; place++) {
		prefetch_ahead(structures, place);
		add_place(&builder, place);
	}
	map_free(&builder.by_key);
	map_free(&builder.parts);
	map_free(&builder.links);
	sum_up(structures);
	sort_children(structures);
	return structures;
}

void structures_destroy(struct structures *structures)
{
	if (!structures)
		return;
	vector_free(&structures->list);
	free(structures->children);
	free(structures->of_place);
	pool_free(&structures->pool);
	free(structures);
}

bool structure_is_within(const struct structures *structures, uint32_t id, uint32_t above)
{
	while (id > above)
		id = structure_at(structures, id)->parent;
	return id == above;
}

uint32_t structure_root(const struct structures *structures, uint32_t id)
{
	while (structure_at(structures, id)->parent)
		id = structure_at(structures, id)->parent;
	return id;
}

uint32_t structure_of_state(const struct structures *structures, enum state state)
{
	structure_children_each(root, structures, 0)
		if (structure_at(structures, *root)->state == state)
			return *root;
	return 0;
}
