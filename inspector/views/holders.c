// Which fields point at the selected objects, and what would happen to those if one of the fields let go.
// A row's item is the place of one of its holders.
#include "base/bitmap.h"
#include "structures/entries.h"
#include "structures/steps.h"
#include "views/view.h"

static const struct column columns[] = {
	{.name = "holder", .flags = COLUMN_KEY},
	{.name = "link", .flags = COLUMN_KEY},
	{.name = "pointers", .kind = COLUMN_COUNT, .flags = COLUMN_COMPARED | COLUMN_SPARE},
	{.name = "reached_count", .kind = COLUMN_COUNT, .flags = COLUMN_COMPARED | COLUMN_RANKS},
	{.name = "only_count", .kind = COLUMN_COUNT, .flags = COLUMN_COMPARED},
	{.name = "retained_bytes", .kind = COLUMN_BYTES, .flags = COLUMN_COMPARED | COLUMN_RANKS},
	{0},
};

struct holder {
	const char *name;
	enum link_kind link;
	uint32_t example;
	uint32_t last_target; // to count each target once
	uint64_t pointers, reached, only, retained;
};

/** A pointer to a selected object. */
struct referrer {
	uint32_t target; // a place
	uint32_t holder : 30;
	uint32_t is_owner : 1;
	uint32_t keeps : 1; // the target would stay for this pointer alone
};

struct census {
	struct analysis *analysis;
	struct structures *structures;
	uint64_t *selected;
	uint32_t *selected_above; // by place: itself if it is selected, else the nearest such dominator; or 0
	VECTOR(struct holder) holders;
	struct map by_origin, by_name;
	VECTOR(struct referrer) referrers;
};

// A struct of the program's is one holder wherever it lies. A library's node or an array is known only by its path.
static const char *name_holder(struct census *census, uint32_t place, const struct pointer *pointer)
{
	struct analysis *analysis = census->analysis;
	uint32_t node = analysis->ownership->nodes[place], id = census->structures->of_place[place];
	const char *declaration =
		ownership_is_object(analysis->ownership, place) && part_is_programs_own(census->structures, id)
			? typing_field_declaration(analysis->typing, node, pointer)
			: NULL;
	return declaration ? pool_intern(&census->structures->pool, declaration)
	                   : structure_path(census->structures, id, step_name(&analysis->grouping, node, pointer));
}

static uint32_t holder_of(struct census *census, uint32_t place, const struct pointer *pointer)
{
	const char *step =
		step_name(&census->analysis->grouping, census->analysis->ownership->nodes[place], pointer);
	uint64_t origin =
		hash_pair((uint64_t)census->structures->of_place[place] << 3 | pointer->link, (uintptr_t)step);
	if (!map_get(&census->by_origin, origin)) {
		const char *name = name_holder(census, place, pointer);
		uint64_t key = hash_pair((uintptr_t)name, pointer->link);
		if (!map_get(&census->by_name, key)) {
			vector_push(&census->holders,
			            (struct holder){.name = name, .link = pointer->link, .example = place});
			map_put(&census->by_name, key, census->holders.count);
		}
		map_put(&census->by_origin, origin, map_get(&census->by_name, key));
	}
	return map_get(&census->by_origin, origin) - 1;
}

// What the selected objects retain goes with them, and a raw word may be left over, so neither keeps them.
static void add_referrers(struct census *census, uint32_t place, uint64_t *has_owner)
{
	struct ownership *ownership = census->analysis->ownership;
	const struct root *root = graph_root(ownership->graph, ownership->nodes[place]);
	bool can_keep = !census->selected_above[place] && !(root && root->rank == RANK_RAW) &&
	                place < ownership->garbage_start;
	pointers_each(pointer, ownership->graph, ownership->nodes[place]) {
		uint32_t target = ownership_place(ownership, pointer->target);
		if (!bitmap_get(census->selected, target))
			continue;
		bool is_owner = ownership_holder(ownership, target) == place &&
		                (pointer_grade(*pointer) == GRADE_BEST ||
		                 ownership_pointer(ownership->graph, ownership->nodes[place], pointer->target) ==
		                         pointer) &&
		                bitmap_claim(has_owner, target);
		vector_push(&census->referrers,
		            (struct referrer){.target = target,
		                              .holder = holder_of(census, place, pointer),
		                              .is_owner = is_owner,
		                              .keeps = can_keep && !link_is_weak(pointer->link)});
	}
}

static int compare_targets(const void *left, const void *right)
{
	const struct referrer *a = left, *b = right;
	return COMPARE(a->target, b->target);
}

/** Counts the pointers to one object, and returns the end of them. */
static const struct referrer *count_target(struct census *census, const struct referrer *first, uint64_t bytes)
{
	const struct referrer *end = first, *owner = NULL;
	for (; end <= vector_last(&census->referrers) && end->target == first->target; end++) {
		struct holder *holder = &census->holders.items[end->holder];
		holder->pointers++;
		holder->reached += holder->last_target != end->target;
		holder->last_target = end->target;
		owner = end->is_owner ? end : owner;
	}
	if (!owner)
		return end;
	bool is_alone = true;
	for (const struct referrer *other = first; other < end; other++)
		is_alone &= !other->keeps || other->holder == owner->holder;
	census->holders.items[owner->holder].only += is_alone;
	census->holders.items[owner->holder].retained += bytes;
	return end;
}

static void take_census(struct census *census)
{
	const struct ownership *ownership = census->analysis->ownership;
	AUTO_FREE uint64_t *bytes = NEW_ARRAY(uint64_t, ownership->count),
			   *has_owner = bitmap_new(ownership->count);
	for (uint32_t place = 1; place < ownership->count; place++) {
		if (!ownership_is_object(ownership, place))
			bitmap_clear(census->selected, place);
		census->selected_above[place] = bitmap_get(census->selected, place)
		                                        ? place
		                                        : census->selected_above[ownership->dominators[place]];
		bytes[census->selected_above[place]] += ownership_size(ownership, place);
	}
	for (uint32_t place = 1; place < ownership->count; place++)
		add_referrers(census, place, has_owner);
	vector_sort(&census->referrers, compare_targets);
	for (const struct referrer *next = census->referrers.items;
	     next && next <= vector_last(&census->referrers);)
		next = count_target(census, next, bytes[next->target]);
}

static struct error *answer(const struct query *query, struct table *table)
{
	AUTO_FREE uint64_t *selected = NULL;
	TRY(query_select(query, &selected));
	if (!selected)
		return error_new("this view is about some objects; name them with --type or --root");
	AUTO_FREE uint32_t *selected_above = NEW_ARRAY(uint32_t, query->analysis->ownership->count);
	struct census census = {.analysis = query->analysis,
	                        .structures = analysis_structures(query->analysis),
	                        .selected = selected,
	                        .selected_above = selected_above};
	take_census(&census);
	vector_each(holder, &census.holders)
		table_add(table, holder->example, TEXT(holder->name), TEXT(link_name(holder->link)),
		          NUMBER(holder->pointers), NUMBER(holder->reached), NUMBER(holder->only),
		          NUMBER(holder->retained));
	table->if_empty = "Nothing points at such an object.";
	vector_free(&census.holders);
	vector_free(&census.referrers);
	map_free(&census.by_origin);
	map_free(&census.by_name);
	return NULL;
}

const struct view holders_view = {.name = "holders",
                                  .question = "which fields point at --type?",
                                  .flags = VIEW_FILTERS | VIEW_COMPARES | VIEW_NEEDS_SUBJECT,
                                  .columns = columns,
                                  .answer = answer};
