// The quick way to follow the pointers of a source whose targets have all been alike. Most of a large heap hangs on
// a few such sources.
#pragma once

#include "typing/writing/elevator.h"
#include "typing/writing/groups.h"

/** For each word of a source's targets, the source of the pointer there, as far as readings have shown it. */
struct field_table {
	enum { TABLE_UNTRIED, TABLE_OPEN, TABLE_UNSUITED } state;
	u32_vector sources;
	bool has_containers; // whose pointers it counts as absent
};

/** Fill in the first two members, and zero the rest. */
struct bulk {
	struct groups *groups;
	struct pointer_queue *container_holders; // gets the pointers to labelled targets that have containers
	VECTOR(struct field_table) tables;       // by source
	bool has_containers;                     // some table has
	struct pointer_queue waiting;
	bulk_pointer_vector undecided; // what the last round has left to the caller
	struct bulk_task *tasks;       // one for each lane
};

enum { TRUSTED_AFTER = 1024 }; // targets of a source that have all had its usual label

/** Whether a pointer of the source to the start of this unlabelled object is reason enough for the usual label. */
static inline bool is_usual_target(const struct groups *groups, const struct source *source, uint32_t object)
{
	const struct graph *graph = groups->facts->graph;
	// Without a branch, which could not be predicted.
	int is_string = !source->usual_size & !graph_has_pointers(graph, object);
	int is_struct = (source->usual_size != 0) & (graph->objects->sizes[object] == source->usual_size) &
	                !bitmap_get(graph->begins_in_module, object);
	return (source->usual_count >= TRUSTED_AFTER) & (is_string | is_struct) & !groups_has_met(groups, object);
}

/** Whether such a pointer says nothing new about an object with that label. */
static inline bool label_explains(const struct label *label, const struct source *source)
{
	return label->form == FORM_RUNTIME || (label->form && label->type == source->fact.type && !label->offset);
}

/** Whether pointers of the source may join `waiting`. */
bool bulk_serves(struct bulk *bulk, uint32_t source);

/** The table that a reading of this work could teach; or NULL. */
struct field_table *bulk_table_for(struct bulk *bulk, const struct work *work);

/** What a table has for a word besides a source. */
enum { FIELD_UNKNOWN = NO_SOURCE, FIELD_ABSENT = INT32_MAX, FIELD_NEEDS_READING = INT32_MAX - 1 };

/** Labels the usual targets of some waiting pointers, whose own pointers then wait. The others are `undecided`. */
void bulk_run_round(struct bulk *bulk);

void bulk_free(struct bulk *bulk);
