// What the blocks look like, and what text they share. A row's item is its class.
//
// Objects of one class that the same field holds are taken to be of one kind: that keeps a cache's keys apart from
// its values, though both are `char[]`. A size that is common in a kind gets a group of its own. Groups whose
// descriptions turn out the same are one row.
#include "base/bitmap.h"
#include "views/view.h"

enum {
	COMMON_PERCENT = 25, // of a kind's bytes
	FEWEST_OF_A_KIND = 4,
	LINKED_PART = 8, // a class is linked if one object in so many has pointers
};

static const struct column columns[] = {
	{"type"},
	{"size", COLUMN_BYTES},
	{"count", COLUMN_COUNT},
	{"shallow_bytes", COLUMN_BYTES, COLUMN_RANKS},
	{"description"},
	{"text"},
	{"example", COLUMN_ADDRESS, COLUMN_SPARE},
	{0},
};

struct group {
	uint32_t class;
	uint64_t size; // 0 if they differ
	uint64_t count, bytes;
	u32_vector sample;
	const char *description, *text;
};

struct groups {
	VECTOR(struct group) list;
	struct map numbers; // by key, from 1
};

static struct group *group_for(struct groups *groups, uint64_t key, const struct group *model)
{
	if (!map_get(&groups->numbers, key)) {
		vector_push(&groups->list, *model);
		map_put(&groups->numbers, key, groups->list.count);
	}
	return &groups->list.items[map_get(&groups->numbers, key) - 1];
}

static void groups_free(struct groups *groups)
{
	vector_each(group, &groups->list)
		vector_free(&group->sample);
	vector_free(&groups->list);
	map_free(&groups->numbers);
}

// Reservoir sampling: each object so far has the same chance of being in the sample.
static void add_object(struct group *group, uint32_t object, uint64_t size)
{
	group->size = group->size == size ? size : 0;
	group->bytes += size;
	uint64_t turn = hash_number(object) % ++group->count;
	if (group->sample.count < SAMPLE_SIZE)
		vector_push(&group->sample, object);
	else if (turn < SAMPLE_SIZE)
		group->sample.items[turn] = object;
}

static bool is_chosen(const struct ownership *ownership, const uint64_t *selected, uint32_t place)
{
	return ownership_is_object(ownership, place) && (!selected || bitmap_get(selected, place));
}

static uint64_t field_key(struct analysis *analysis, struct pointer_finder *finder, uint32_t place)
{
	const struct ownership *ownership = analysis->ownership;
	uint32_t holder = ownership_holder(ownership, place);
	if (!holder)
		return 0;
	const char *field =
		typing_field_name(analysis->typing, ownership->nodes[holder], pointer_finder_get(finder, place));
	return hash_pair(ownership_is_object(ownership, holder) ? class_id_at(&analysis->classes, holder) : ~holder,
	                 (uintptr_t)field);
}

/** By place: a key for the object's kind. The caller frees it. */
static uint64_t *find_kinds(struct analysis *analysis, const uint64_t *selected)
{
	const struct ownership *ownership = analysis->ownership;
	const struct graph *graph = analysis->graph;
	const struct classes *classes = &analysis->classes;
	// Linked objects hold each other in too many ways, and their class tells them apart well enough.
	AUTO_FREE int64_t *linked = NEW_ARRAY(int64_t, analysis->classes.list.count);
	for (uint32_t place = 1; place < ownership->count; place++)
		linked[class_id_at(classes, place)] +=
			graph_has_pointers(graph, ownership->nodes[place]) ? LINKED_PART - 1 : -1;
	uint64_t *kinds = NEW_ARRAY(uint64_t, ownership->count);
	AUTO_MAP counts = {0};
	struct pointer_finder finder = {.ownership = ownership};
	for (uint32_t place = 1; place < ownership->count; place++) {
		uint32_t object = ownership->nodes[place];
		if (!is_chosen(ownership, selected, place))
			continue;
		if (!class_at(&analysis->classes, place)->label && bitmap_get(graph->begins_in_module, object))
			kinds[place] = graph_word(graph, object, 0);
		else if (linked[class_id_at(classes, place)] < 0)
			kinds[place] = field_key(analysis, &finder, place);
		kinds[place] = hash_pair(class_id_at(classes, place), kinds[place]);
		map_put(&counts, kinds[place], map_get(&counts, kinds[place]) + 1);
	}
	for (uint32_t place = 1; place < ownership->count; place++)
		if (kinds[place] && map_get(&counts, kinds[place]) < FEWEST_OF_A_KIND)
			kinds[place] = hash_pair(class_id_at(classes, place), 0);
	return kinds;
}

static void find_groups(struct analysis *analysis, const uint64_t *selected, struct groups *ret)
{
	const struct ownership *ownership = analysis->ownership;
	AUTO_FREE uint64_t *kinds = find_kinds(analysis, selected);
	AUTO_MAP bytes = {0}; // by kind, and by kind and size
	for (uint32_t place = 1; place < ownership->count; place++) {
		if (!is_chosen(ownership, selected, place))
			continue;
		uint64_t size = ownership_size(ownership, place), sized = hash_pair(kinds[place], size);
		map_put(&bytes, kinds[place], map_get(&bytes, kinds[place]) + max_u64(size, 1));
		map_put(&bytes, sized, map_get(&bytes, sized) + max_u64(size, 1));
	}
	for (uint32_t place = 1; place < ownership->count; place++) {
		if (!is_chosen(ownership, selected, place))
			continue;
		uint64_t size = ownership_size(ownership, place), sized = hash_pair(kinds[place], size);
		bool is_common = 100 * map_get(&bytes, sized) >= COMMON_PERCENT * map_get(&bytes, kinds[place]);
		struct group model = {.class = class_id_at(&analysis->classes, place), .size = size};
		add_object(group_for(ret, is_common ? sized : kinds[place], &model), ownership->nodes[place], size);
	}
}

static struct error *answer(const struct query *query, struct table *table)
{
	struct analysis *analysis = query->analysis;
	AUTO_FREE uint64_t *selected = NULL;
	TRY(query_select(query, &selected));
	AUTO(groups_free) struct groups groups = {0}, rows = {0};
	find_groups(analysis, selected, &groups);
	vector_each(group, &groups.list) {
		struct describer *describer = analysis->classes.describer;
		struct description description =
			describe_objects(describer, group->sample.items, group->sample.count);
		struct group model = {.class = group->class,
		                      .size = group->size,
		                      .description = group->size ? description.summary : description.phrase};
		if (!query->hides_values)
			model.text = describe_text(describer, group->sample.items, group->sample.count);
		if (model.text && query->is_exported)
			model.text = text_quote(&table->pool, model.text);
		uint64_t key[] = {model.class, model.size, (uintptr_t)model.description, (uintptr_t)model.text};
		struct group *row = group_for(&rows, hash_bytes(key, sizeof key), &model);
		row->count += group->count;
		row->bytes += group->bytes;
		vector_push(&row->sample, group->sample.items[0]);
	}
	vector_each(row, &rows.list)
		table_add(table, row->class, TEXT(analysis->classes.list.items[row->class].name),
		          number_if(row->size, row->size), NUMBER(row->count), NUMBER(row->bytes),
		          TEXT(row->description), TEXT(row->text),
		          NUMBER(analysis_address(analysis, row->sample.items[0])));
	return NULL;
}

const struct view contents_view = {.name = "contents",
                                   .question = "what do the blocks look like, and what text do they share?",
                                   .flags = VIEW_FILTERS,
                                   .columns = columns,
                                   .answer = answer};
