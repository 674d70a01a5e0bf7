// Each thread's frames, and what the roots in them retain. A row's item is its thread's index.
#include "views/view.h"

static const struct column columns[] = {
	{"thread", COLUMN_NUMBER},        {"name"}, {"frame", COLUMN_NUMBER}, {"function"}, {"source"},
	{"retained_bytes", COLUMN_BYTES}, {0},
};

/** Frame 0 stands for the thread's roots that are in none. */
static uint64_t frame_key(int thread, size_t frame)
{
	return (uint64_t)(uint32_t)thread << 32 | frame;
}

static void sum_frames(const struct ownership *ownership, struct map *ret)
{
	for (uint32_t place = 1; place < ownership->garbage_start; place++) {
		const struct root *root = graph_root(ownership->graph, ownership->nodes[place]);
		uint64_t key = root ? frame_key(root->thread, root->frame) : 0;
		if (root && root->thread && ownership_retained(ownership, place))
			map_put(ret, key, map_get(ret, key) + ownership_retained(ownership, place));
	}
}

// A function that was inlined has a row of its own, but what it holds counts for the frame that it is part of.
static void add_thread(struct analysis *analysis, struct table *table, const struct map *retained, size_t index)
{
	const struct thread *thread = &analysis->snapshot->threads.items[index];
	const frame_vector *frames = &analysis->graph->stacks[index];
	call_vector calls = {0};
	size_t number = 0;
	for (size_t i = 0; i < frames->count; i++) {
		calls.count = 0;
		program_calls_at(analysis->program, frames->items[i].pc, &calls);
		vector_each(call, &calls)
			table_add(table, index, NUMBER(thread->tid), TEXT(thread->name), NUMBER(number++),
			          TEXT(call->function ? call->function : "?"), TEXT(call->source),
			          NUMBER(call == vector_last(&calls)
			                         ? map_get(retained, frame_key(thread->tid, i + 1))
			                         : 0));
	}
	vector_free(&calls);
	uint64_t rest = map_get(retained, frame_key(thread->tid, 0));
	if (rest || !frames->count)
		table_add(table, index, NUMBER(thread->tid), TEXT(thread->name), NO_VALUE, TEXT("(thread-locals)"),
		          TEXT(NULL), NUMBER(rest));
}

static struct error *answer(const struct query *query, struct table *table)
{
	struct map retained = {0};
	sum_frames(query->analysis->ownership, &retained);
	for (size_t i = 0; i < query->analysis->snapshot->threads.count; i++)
		add_thread(query->analysis, table, &retained, i);
	map_free(&retained);
	table->if_empty = "The core lists no threads.";
	return NULL;
}

const struct view threads_view = {.name = "threads",
                                  .question = "what does each thread's stack hold?",
                                  .flags = VIEW_UNRANKED,
                                  .columns = columns,
                                  .answer = answer};
