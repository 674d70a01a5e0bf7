// Every allocated object, by address. A row's item is its object.
#include "base/bitmap.h"
#include "views/view.h"

static const struct column columns[] = {
	{"address", COLUMN_ADDRESS},
	{"size", COLUMN_BYTES},
	{"heap"},
	{"type"},
	{"evidence"},
	{"state"},
	{"retained_bytes", COLUMN_BYTES},
	{0},
};

static void compute_row(void *source, uint32_t object, struct cell *ret)
{
	struct analysis *analysis = source;
	uint32_t place = ownership_place(analysis->ownership, object);
	const struct class *class = class_at(&analysis->classes, place);
	struct cell cells[] = {
		NUMBER(block_address(&analysis->heaps->objects, object)),
		NUMBER(block_size(&analysis->heaps->objects, object)),
		TEXT(class->heap->walker->name),
		TEXT(class->name),
		TEXT(evidence_name(label_evidence(typing_label(analysis->typing, object)))),
		TEXT(state_name(ownership_state(analysis->ownership, place))),
		NUMBER(ownership_retained(analysis->ownership, place)),
	};
	memcpy(ret, cells, sizeof cells);
}

static struct error *answer(const struct query *query, struct table *table)
{
	struct analysis *analysis = query->analysis;
	AUTO_FREE uint64_t *selected = NULL;
	TRY(query_select(query, &selected));
	uint32_t first = 0, end = analysis->graph->object_count;
	if (query->address) {
		TRY(query_node(query, &first));
		end = first + 1;
	}
	table->compute_row = compute_row;
	table->source = analysis;
	for (uint32_t object = first; object < end; object++)
		if (!selected || bitmap_get(selected, ownership_place(analysis->ownership, object)))
			table_add_row(table, object, NULL);
	return NULL;
}

const struct view objects_view = {.name = "objects",
                                  .question = "which objects are there?",
                                  .flags = VIEW_FILTERS | VIEW_ADDRESS,
                                  .columns = columns,
                                  .answer = answer};
