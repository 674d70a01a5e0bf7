// The two large tables. A row of `objects` is an object's index, and one of `pointers` is an index into the
// graph's. Each cell is computed when it is asked for. An index is made by the first query that needs it.
#include "scan/referrers.h"
#include "sql/tables.h"

/** What SQLite's planner is told, which only has to rank the ways to find rows. */
enum { USUAL_OBJECTS = 10000000, USUAL_OF_A_NAME = 100000, USUAL_OF_AN_OBJECT = 4 };

static struct row_set all_of(const struct grouping *grouping)
{
	return (struct row_set){.list = grouping->rows, .end = grouping->first[grouping->key_count]};
}

static struct row_set group_of(const struct grouping *grouping, uint32_t key)
{
	if (key >= grouping->key_count)
		return (struct row_set){0};
	return (struct row_set){
		.list = grouping->rows, .first = grouping->first[key], .end = grouping->first[key + 1]};
}

// A counting sort. Rows whose key is out of range are left out.
static void group_rows(struct grouping *grouping, const uint32_t *key_of_row, uint32_t row_count)
{
	uint32_t *first = grouping->first = NEW_ARRAY(uint32_t, (size_t)grouping->key_count + 2);
	for (uint32_t row = 0; row < row_count; row++)
		if (key_of_row[row] < grouping->key_count)
			first[key_of_row[row] + 2]++;
	for (uint32_t key = 0; key < grouping->key_count; key++)
		first[key + 2] += first[key + 1];
	grouping->rows = NEW_ARRAY(uint32_t, row_count);
	for (uint32_t row = 0; row < row_count; row++)
		if (key_of_row[row] < grouping->key_count)
			grouping->rows[first[key_of_row[row] + 1]++] = row;
}

static uint32_t key_of_name(struct grouping *grouping, const char *name)
{
	uint64_t hash = name ? hash_string(name) : 0;
	if (!map_get(&grouping->keys, hash))
		map_put(&grouping->keys, hash, ++grouping->key_count);
	return map_get(&grouping->keys, hash) - 1;
}

static struct row_set group_named(const struct grouping *grouping, sqlite3_value *value)
{
	const unsigned char *name = sqlite3_value_text(value);
	return group_of(grouping, name ? map_get(&grouping->keys, hash_bytes(name, sqlite3_value_bytes(value))) - 1
	                               : UINT32_MAX);
}

/** Groups the objects by `key_of_number[number_at(place)]`. */
static void group_objects(struct database *database, struct grouping *grouping,
                          uint32_t (*number_at)(struct database *database, uint32_t place),
                          const uint32_t *key_of_number)
{
	const struct ownership *ownership = database->query.analysis->ownership;
	AUTO_FREE uint32_t *keys = NEW_ARRAY(uint32_t, ownership->graph->object_count);
	for (uint32_t place = 1; place < ownership->count; place++)
		if (ownership_is_object(ownership, place))
			keys[ownership->nodes[place]] = key_of_number[number_at(database, place)];
	group_rows(grouping, keys, ownership->graph->object_count);
}

static uint32_t class_of_place(struct database *database, uint32_t place)
{
	return class_id_at(&database->query.analysis->classes, place);
}

static uint32_t retainer_of_place(struct database *database, uint32_t place)
{
	if (!database->retainer_of_place)
		database->retainer_of_place = retainers_by_place(&database->query.analysis->retainers);
	return database->retainer_of_place[place];
}

static struct row_set objects_by_type(struct database *database)
{
	const struct classes *classes = &database->query.analysis->classes;
	struct grouping *grouping = &database->objects_by_type;
	if (!grouping->first) {
		AUTO_FREE uint32_t *keys = NEW_ARRAY(uint32_t, classes->list.count);
		for (size_t i = 0; i < classes->list.count; i++)
			keys[i] = key_of_name(grouping, classes->list.items[i].name);
		group_objects(database, grouping, class_of_place, keys);
	}
	return all_of(grouping);
}

static struct row_set objects_by_root(struct database *database)
{
	const struct retainers *retainers = &database->query.analysis->retainers;
	struct grouping *grouping = &database->objects_by_root;
	if (!grouping->first) {
		AUTO_FREE uint32_t *keys = NEW_ARRAY(uint32_t, retainers->list.count);
		for (size_t i = 0; i < retainers->list.count; i++)
			keys[i] = key_of_name(grouping, retainers->list.items[i].root.name);
		group_objects(database, grouping, retainer_of_place, keys);
	}
	return all_of(grouping);
}

/** The object that the program knows by just that address; or NO_OBJECT. */
static uint32_t object_named(const struct database *database, sqlite3_value *value)
{
	const struct heaps *heaps = database->query.analysis->heaps;
	int type = sqlite3_value_numeric_type(value);
	uint64_t address = sqlite3_value_int64(value);
	bool is_whole =
		type == SQLITE_INTEGER || (type == SQLITE_FLOAT && sqlite3_value_double(value) == (double)address);
	uint32_t object = is_whole ? heaps_object_at(heaps, address) : NO_OBJECT;
	return object != NO_OBJECT && block_address(&heaps->objects, object) == address ? object : NO_OBJECT;
}

/** The object that dominates that place; or NO_OBJECT. */
static uint32_t owner_of(const struct ownership *ownership, uint32_t place)
{
	uint32_t dominator = ownership->dominators[place];
	return dominator && ownership_is_object(ownership, dominator) ? ownership->nodes[dominator] : NO_OBJECT;
}

static struct row_set find_address(struct database *database, sqlite3_value *value)
{
	uint32_t object = object_named(database, value);
	return object == NO_OBJECT ? (struct row_set){0} : (struct row_set){.first = object, .end = object + 1};
}

static struct row_set find_type(struct database *database, sqlite3_value *value)
{
	objects_by_type(database);
	return group_named(&database->objects_by_type, value);
}

static struct row_set find_root(struct database *database, sqlite3_value *value)
{
	objects_by_root(database);
	return group_named(&database->objects_by_root, value);
}

static struct row_set find_owner(struct database *database, sqlite3_value *value)
{
	const struct ownership *ownership = database->query.analysis->ownership;
	struct grouping *grouping = &database->objects_by_owner;
	if (!grouping->first) {
		uint32_t count = grouping->key_count = ownership->graph->object_count;
		AUTO_FREE uint32_t *owners = NEW_ARRAY(uint32_t, count);
		for (uint32_t place = 1; place < ownership->count; place++)
			if (ownership_is_object(ownership, place))
				owners[ownership->nodes[place]] = owner_of(ownership, place);
		group_rows(grouping, owners, count);
	}
	return group_of(grouping, object_named(database, value));
}

static struct error *scan_objects(struct sql_cursor *cursor, sqlite3_value *argument)
{
	cursor->rows = (struct row_set){.end = cursor->database->query.analysis->graph->object_count};
	return NULL;
}

static struct cell address_cell(const struct analysis *analysis, uint32_t node)
{
	return node < analysis->graph->object_count ? NUMBER(block_address(&analysis->heaps->objects, node))
	                                            : NO_VALUE;
}

enum { ADDRESS, SIZE, HEAP, TYPE, EVIDENCE, STATE, RETAINED, OWNER, ROOT };

static const struct column object_columns[] = {
	[ADDRESS] = {"address", COLUMN_ADDRESS},
	[SIZE] = {"size", COLUMN_BYTES},
	[HEAP] = {"heap"},
	[TYPE] = {"type"},
	[EVIDENCE] = {"evidence"},
	[STATE] = {"state"},
	[RETAINED] = {"retained_bytes", COLUMN_BYTES},
	[OWNER] = {"owner", COLUMN_ADDRESS},
	[ROOT] = {"root"},
	{0},
};

static struct cell object_cell(struct sql_cursor *cursor, uint32_t object, int column)
{
	struct analysis *analysis = cursor->database->query.analysis;
	if (column == ADDRESS)
		return address_cell(analysis, object);
	if (column == SIZE)
		return NUMBER(block_size(&analysis->heaps->objects, object));
	uint32_t place = ownership_place(analysis->ownership, object);
	switch (column) {
	case HEAP:
		return TEXT(class_at(&analysis->classes, place)->heap->walker->name);
	case TYPE:
		return TEXT(class_at(&analysis->classes, place)->name);
	case EVIDENCE:
		return TEXT(evidence_name(label_evidence(typing_label(analysis->typing, object))));
	case STATE:
		return TEXT(state_name(ownership_state(analysis->ownership, place)));
	case RETAINED:
		return NUMBER(ownership_retained(analysis->ownership, place));
	case OWNER:
		return address_cell(analysis, owner_of(analysis->ownership, place));
	default:
		return TEXT(analysis->retainers.list.items[retainer_of_place(cursor->database, place)].root.name);
	}
}

static struct row_set find_holder(struct database *database, sqlite3_value *value)
{
	const uint32_t *first = database->query.analysis->graph->first;
	uint32_t object = object_named(database, value);
	return object == NO_OBJECT ? (struct row_set){0}
	                           : (struct row_set){.first = first[object], .end = first[object + 1]};
}

static struct row_set find_target(struct database *database, sqlite3_value *value)
{
	const struct graph *graph = database->query.analysis->graph;
	struct grouping *grouping = &database->pointers_by_target;
	if (!grouping->first) {
		uint32_t count = graph->first[graph->node_count];
		AUTO_FREE uint32_t *targets = NEW_ARRAY(uint32_t, count);
		for (uint32_t i = 0; i < count; i++)
			targets[i] = graph->pointers.items[i].target;
		grouping->key_count = graph->object_count;
		group_rows(grouping, targets, count);
	}
	return group_of(grouping, object_named(database, value));
}

static struct error *scan_pointers(struct sql_cursor *cursor, sqlite3_value *argument)
{
	const struct graph *graph = cursor->database->query.analysis->graph;
	cursor->rows = (struct row_set){.end = graph->first[graph->node_count]};
	return NULL;
}

static uint32_t holder_of(struct sql_cursor *cursor, const struct graph *graph, uint32_t pointer)
{
	uint32_t from = graph->first[cursor->holder] <= pointer ? cursor->holder : 0;
	return cursor->holder = graph_holder_of(graph, pointer, from);
}

enum { HOLDER, FIELD, TARGET, LINK };

static const struct column pointer_columns[] = {
	[HOLDER] = {"holder", COLUMN_ADDRESS},
	[FIELD] = {"field"},
	[TARGET] = {"target", COLUMN_ADDRESS},
	[LINK] = {"link"},
	{0},
};

// A root has no address to stand in `holder`, so its name leads the field's.
static struct cell pointer_cell(struct sql_cursor *cursor, uint32_t row, int column)
{
	struct analysis *analysis = cursor->database->query.analysis;
	const struct pointer *pointer = &analysis->graph->pointers.items[row];
	if (column == TARGET)
		return address_cell(analysis, pointer->target);
	if (column == LINK)
		return TEXT(link_name(pointer->link));
	uint32_t holder = holder_of(cursor, analysis->graph, row);
	if (column == HOLDER)
		return address_cell(analysis, holder);
	const struct root *root = graph_root(analysis->graph, holder);
	const char *field = typing_field_name(analysis->typing, holder, pointer);
	return TEXT(root ? pool_format(&cursor->database->pool, "%s%s", root->name, field) : field);
}

void add_heap_tables(struct database *database)
{
	static const struct lookup object_lookups[] = {
		{.column = "address", .usual_rows = 1, .find = find_address},
		{.column = "owner", .usual_rows = USUAL_OF_AN_OBJECT, .find = find_owner},
		{.column = "type",
	         .usual_rows = USUAL_OF_A_NAME,
	         .find = find_type,
	         .all_in_groups = objects_by_type},
		{.column = "root",
	         .usual_rows = USUAL_OF_A_NAME,
	         .find = find_root,
	         .all_in_groups = objects_by_root},
		{0},
	};
	static const struct lookup pointer_lookups[] = {
		{.column = "holder", .usual_rows = USUAL_OF_AN_OBJECT, .find = find_holder},
		{.column = "target", .usual_rows = USUAL_OF_AN_OBJECT, .find = find_target},
		{0},
	};
	database_add_table(database,
	                   (struct sql_table){.name = "objects",
	                                      .usual_rows = USUAL_OBJECTS,
	                                      .lookups = object_lookups,
	                                      .scan = scan_objects,
	                                      .cell = object_cell},
	                   object_columns);
	database_add_table(database,
	                   (struct sql_table){.name = "pointers",
	                                      .usual_rows = 2 * USUAL_OBJECTS,
	                                      .lookups = pointer_lookups,
	                                      .scan = scan_pointers,
	                                      .cell = pointer_cell},
	                   pointer_columns);
}
