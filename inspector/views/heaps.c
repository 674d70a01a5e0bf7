// How full each arena or generation is.
#include "views/view.h"

static const struct column columns[] = {
	{"heap", COLUMN_TEXT, COLUMN_KEY},
	{"arena", COLUMN_TEXT, COLUMN_KEY},
	{"used_count", COLUMN_COUNT, COLUMN_COMPARED | COLUMN_DETAIL},
	{"used_bytes", COLUMN_BYTES, COLUMN_COMPARED},
	{"free_count", COLUMN_COUNT, COLUMN_DETAIL},
	{"free_bytes", COLUMN_BYTES, COLUMN_COMPARED},
	{"system_bytes", COLUMN_BYTES, COLUMN_COMPARED | COLUMN_RANKS},
	{"peak_bytes", COLUMN_BYTES, COLUMN_SPARE},
	{"free_resident_bytes", COLUMN_BYTES, COLUMN_SPARE},
	{"trimmable_bytes", COLUMN_BYTES, COLUMN_SPARE},
	{0},
};

static struct error *answer(const struct query *query, struct table *table)
{
	vector_each(row, &analysis_usage(query->analysis)->arenas) {
		const struct arena *arena = row->arena;
		uint64_t system = arena->system_bytes
		                          ? arena->system_bytes - min_u64(row->lent, arena->system_bytes)
		                          : row->all.virtual;
		table_add(table, row->heap->id, TEXT(row->heap->walker->name), TEXT(arena->name),
		          NUMBER(row->used_count), NUMBER(row->used.virtual), NUMBER(row->free_count),
		          NUMBER(row->free.virtual), NUMBER(arena->is_returned ? 0 : system),
		          number_if(arena->peak_bytes, arena->peak_bytes), NUMBER(row->free.resident),
		          number_if(arena->can_trim, row->trimmable.resident));
	}
	table->if_empty = "No heap was found.";
	return NULL;
}

const struct view heaps_view = {.name = "heaps",
                                .question = "how full is each arena or generation?",
                                .flags = VIEW_OBJECTS_ONLY | VIEW_COMPARES,
                                .columns = columns,
                                .answer = answer};
