// The pointers of a typed object all begin as stale, and each that the reader reports gets the strongest link that
// is said of it. What stays stale lies in padding, numbers, text, unused capacity or an inactive arm.
//
// Each task takes some neighbouring objects, and writes only their pointers. Most objects need only a table of
// their type's words. Then the reader takes the containers that are left, and with each any storage of which only
// the container knows what is in use. Values that lead beyond their task, or that the reader cannot finish in
// company, are read again on one thread.
#include "links/declared.h"

#include "base/bitmap.h"
#include "links/word_tables.h"
#include "values/container.h"

enum { OBJECTS_IN_TASK = 1 << 14, OBJECTS_AT_ONCE = 512, LOOK_AHEAD = 32 };

/** A pointer to a struct whose target has another type. It is judged later, as that may decode types. */
struct mismatch {
	struct pointer *pointer;
	struct type *declared;
	uint64_t offset; // of the struct in the target
};

struct pass {
	struct typing *typing;
	struct reading reading;
	VECTOR(struct mismatch) mismatches;
	const struct pointer *end; // of those that it may look ahead at: other threads write the later ones
	bool is_part;              // nothing has made the pointers stale that are being read

	// Only for containers.
	struct range objects; // of its task
	VECTOR(struct value_run) runs, unfinished;
	uint64_t *is_claimed; // a bitmap of the storage that a container has reported
	uint32_t last_claimed;
	struct map seen_runs; // those that lie in other blocks
};

static void set_link(const struct pass *pass, struct pointer *pointer, enum link_kind link)
{
	if (!pointer->is_precise && (link < pointer->link || (pass->is_part && pointer->link == LINK_PLAIN)))
		pointer->link = link;
}

// What owns one value in an arena does not own the arena.
static bool leads_into_arena(const struct typing *typing, const struct pointer_field *field)
{
	if (field->link >= LINK_PLAIN || field->pointer->is_start)
		return false;
	const struct label *label = typing_label(typing, field->pointer->target);
	return label->form != FORM_ONE && label->type != field->target;
}

static inline __attribute__((always_inline)) void declare_pointer(struct pass *pass,
                                                                  const struct pointer_field *field)
{
	struct pointer *pointer = field->pointer;
	set_link(pass, pointer, leads_into_arena(pass->typing, field) ? LINK_PLAIN : field->link);
	if (field->link != LINK_PLAIN || field->target->kind != TYPE_STRUCT || field->step->rule ||
	    pointer->is_precise || typing_label(pass->typing, pointer->target)->type == field->target)
		return;
	uint64_t offset = pointer_depth(pass->typing->graph, field->node, pointer) - field->inset;
	vector_push(&pass->mismatches,
	            (struct mismatch){.pointer = pointer, .declared = field->target, .offset = offset});
}

static void hear_pointer(struct reading *reading, const struct pointer_field *field)
{
	declare_pointer(reading->context, field);
}

static bool hear_storage(struct reading *reading, const struct storage *storage)
{
	struct pass *pass = reading->context;
	uint32_t block = storage->from.pointer->target;
	set_link(pass, storage->from.pointer,
	         storage->is_whole || link_is_weak(storage->from.link) ? storage->from.link : LINK_PLAIN);
	pass->last_claimed = NO_NODE;
	if (!storage->is_whole || !typing_label(pass->typing, block)->is_storage)
		return true;
	if (!graph_has_pointers(pass->typing->graph, block) || typing_label(pass->typing, block)->is_standalone)
		return false;
	if (reading->has_company && !range_holds(pass->objects, block)) {
		reading->is_incomplete = true;
		return false;
	}
	if (!bitmap_claim(pass->is_claimed, block))
		return false;
	pass->last_claimed = block;
	if (storage->kind == STORAGE_INDEX)
		pointers_each(pointer, pass->typing->graph, block)
			set_link(pass, pointer, LINK_BORROWED);
	return true;
}

static void hear_run(struct reading *reading, const struct value_run *run)
{
	struct pass *pass = reading->context;
	if (!graph_has_pointers(pass->typing->graph, run->node))
		return;
	if (run->node != pass->last_claimed && reading->has_company)
		reading->is_incomplete = true;
	else if (run->node == pass->last_claimed ||
	         map_claim(&pass->seen_runs, hash_pair((uint64_t)run->node << 32 | run->type->id, run->offset)))
		vector_push(&pass->runs, *run);
}

static void read_run(struct pass *pass, struct value_run run, bool is_part)
{
	static const struct listener listener = {.pointer = hear_pointer, .storage = hear_storage, .run = hear_run};
	pass->reading.values = pass->typing->values;
	pass->reading.listener = &listener;
	pass->reading.context = pass;
	pass->is_part = is_part;
	values_read(&pass->reading, run);
}

/** Also reads the storage that the values lead to. */
static void read_deeply(struct pass *pass, struct value_run run)
{
	for (;; run = vector_pop(&pass->runs)) {
		struct value_run whole[2];
		pass->last_claimed = NO_NODE;
		pass->reading.is_incomplete = false;
		read_run(pass, run, !typing_whole_values(pass->typing, run.node, whole));
		if (pass->reading.is_incomplete)
			vector_push(&pass->unfinished, run);
		if (!pass->runs.count)
			return;
	}
}

static void make_stale(struct typing *typing, uint32_t node, const struct value_run *values, size_t count)
{
	// Nothing says that what follows a struct in a longer block holds no pointers.
	bool has_unknown_rest =
		!graph_root(typing->graph, node) && typing_label(typing, node)->form == FORM_TAILED && count == 1;
	uint64_t end = has_unknown_rest ? values->offset + values->type->size : UINT64_MAX;
	pointers_each(pointer, typing->graph, node)
		if (!pointer->is_precise && pointer_offset(typing->graph, pointer) < end)
			pointer->link = LINK_STALE;
}

// A pointer that was never set, or that dangles, leads to something other than what it is declared to.
static bool is_refuted(struct typing *typing, const struct label *label, struct type *declared, uint64_t offset)
{
	if (!declared->size || (label->type && !label->type->size))
		return false;
	if (!label->form)
		return true;
	const struct layout *layout = layout_of(typing->values, declared);
	if (!label->name || !label->type || label->type->kind != TYPE_STRUCT || label->evidence == EVIDENCE_HINT ||
	    offset < label->offset || layout->has_vtable)
		return false;
	offset = align_down(offset - label->offset, layout->alignment);
	offset %= label->form >= FORM_ARRAY ? label->type->size : UINT64_MAX;
	return offset < label->type->size && !layout_contains(typing->values, label->type, offset, declared) &&
	       !type_contains(typing->types, declared, 0, label->type);
}

static void judge_mismatches(struct pass *pass, struct map *verdicts)
{
	enum { BELIEVED = 1, REFUTED };
	struct typing *typing = pass->typing;
	vector_each(mismatch, &pass->mismatches) {
		uint32_t target = mismatch->pointer->target;
		const struct label *label = typing_label(typing, target);
		uint64_t offset = mismatch->offset;
		if (label->form >= FORM_ARRAY && label->type && label->type->size && offset >= label->offset)
			offset = label->offset + (offset - label->offset) % label->type->size;
		uint64_t key = hash_pair((uint64_t)typing_label_id(typing, target) << 32 | mismatch->declared->id,
		                         label->name ? offset : 0);
		if (!map_get(verdicts, key))
			map_put(verdicts, key,
			        is_refuted(typing, label, mismatch->declared, offset) ? REFUTED : BELIEVED);
		if (map_get(verdicts, key) == REFUTED && mismatch->pointer->link == LINK_PLAIN)
			mismatch->pointer->link = LINK_STALE;
	}
	vector_free(&pass->mismatches);
}

/** By label: whether any thread may read its objects. Makes the layouts that this needs. */
static bool *find_plain_labels(struct typing *typing)
{
	bool *is_plain = NEW_ARRAY(bool, typing->labels.count);
	for (size_t i = 0; i < typing->labels.count; i++) {
		const struct label *label = &typing->labels.items[i];
		const struct layout *layout = label->type ? layout_of(typing->values, label->type) : NULL;
		is_plain[i] = layout && layout->is_plain && !label_needs_container(label) &&
		              (!layout->tail_element || layout_of(typing->values, layout->tail_element)->is_plain);
	}
	return is_plain;
}

// A block is labelled as storage when a container is found to hold it, so that need not be found again. But with
// several pointers to the block, this one may be stale. It is believed if the container's end leads there too.
static inline bool is_known_buffer(const struct typing *typing, const struct pointer_word *word,
                                   const struct pointer *pointer, const struct pointer *last)
{
	const struct label *label = typing_label(typing, pointer->target);
	if (!label->is_standalone || label->type != word->buffer->type)
		return false;
	return !bitmap_get(typing->graph->has_several_pointers, pointer->target) ||
	       (!word->buffer->condition && pointer->is_start && pointer + 1 < last &&
	        pointer[1].target == pointer->target && pointer[1].slot <= pointer->slot + word->idle_words);
}

/** The words of the object that its table is about. */
static inline struct range words_in_use(const struct typing *typing, uint32_t object,
                                        const struct word_table *table)
{
	const struct graph *graph = typing->graph;
	if (!table->is_array)
		return (struct range){0, table->count};
	struct range bytes = table->is_storage ? typing_used_part(typing, object)
	                                       : (struct range){0, block_span(graph->objects, object)};
	return (struct range){bytes.start >> graph->word_shift,
	                      min_u64((bytes.end >> graph->word_shift) / table->count * table->count, LAST_SLOT)};
}

/** False if the object has a pointer that only the reader can judge. */
static inline bool read_by_table(struct pass *pass, uint32_t object, const struct word_table *table)
{
	const struct typing *typing = pass->typing;
	const struct graph *graph = typing->graph;
	struct range in_use = words_in_use(typing, object, table);
	struct pointer *pointer = graph->pointers.items + graph->first[object];
	for (const struct pointer *last = graph->pointers.items + graph->first[object + 1]; pointer < last;
	     pointer++) {
		if (pass->end - pointer > LOOK_AHEAD)
			packed_prefetch(&typing->label_of, pointer[LOOK_AHEAD].target);
		uint32_t slot = pointer->slot;
		if (slot < in_use.start || slot >= in_use.end)
			return false;
		const struct pointer_word *word = &table->words[slot < table->count ? slot : slot % table->count];
		if (!word->step || pointer->is_precise)
			return false;
		if (word->buffer) {
			if (!is_known_buffer(typing, word, pointer, last))
				return false;
			pointer->link = word->link;
			while (pointer + 1 < last && pointer[1].slot <= slot + word->idle_words &&
			       !pointer[1].is_precise)
				(++pointer)->link = LINK_STALE;
			continue;
		}
		bool is_as_expected =
			word->takes_any | (typing_label(typing, pointer->target)->type == word->step->type);
		if (is_as_expected && word->link == LINK_PLAIN && pointer->link == LINK_PLAIN)
			continue;
		pointer->link = LINK_STALE;
		declare_pointer(pass, &(struct pointer_field){.step = word->step,
		                                              .node = object,
		                                              .pointer = pointer,
		                                              .target = word->step->type,
		                                              .link = word->link});
	}
	return true;
}

static void read_plain_object(struct pass *pass, uint32_t object, bool is_plain)
{
	struct value_run values[2];
	size_t count = typing_whole_values(pass->typing, object, values);
	if (count)
		make_stale(pass->typing, object, values, count);
	for (size_t i = 0; i < count && is_plain; i++)
		read_run(pass, values[i], false);
}

/** What is known by label. */
struct plain_labels {
	bool *is_plain;
	struct word_table *tables;
};

// Which objects have pointers cannot be predicted, so they are picked without a branch.
static void read_plain_batch(struct pass *pass, struct plain_labels labels, struct range objects, uint64_t *is_left)
{
	const struct typing *typing = pass->typing;
	const struct graph *graph = typing->graph;
	uint32_t holders[OBJECTS_AT_ONCE];
	size_t count = 0;
	for (uint32_t object = objects.start; object < objects.end; object++) {
		holders[count] = object;
		count += (int)graph_has_pointers(graph, object) & (typing_label_id(typing, object) != 0);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t object = holders[i], label = typing_label_id(typing, object);
		if (labels.tables[label].words && read_by_table(pass, object, &labels.tables[label]))
			continue;
		read_plain_object(pass, object, labels.is_plain[label]);
		if (!labels.is_plain[label] && typing->labels.items[label].type)
			bitmap_set(is_left, object);
	}
}

/** Returns a bitmap of the typed objects with pointers that are left to read. */
static uint64_t *read_plain_objects(struct typing *typing, struct map *verdicts)
{
	const struct graph *graph = typing->graph;
	AUTO_FREE bool *is_plain = find_plain_labels(typing);
	uint64_t *is_left = bitmap_new(graph->object_count);
	size_t task_count = graph->object_count / OBJECTS_IN_TASK + 1;
	AUTO_FREE struct pass *passes = NEW_ARRAY(struct pass, task_count);
	AUTO(pool_free) struct pool pool = {0};
	AUTO_FREE struct word_table *tables = NEW_ARRAY(struct word_table, typing->labels.count);
	for (size_t i = 0; i < typing->labels.count; i++)
		tables[i] = word_table_of(typing, &typing->labels.items[i], &pool);
#pragma omp parallel for schedule(dynamic) if (task_count > 4)
	for (size_t task = 0; task < task_count; task++) {
		uint64_t end = min_u64((task + 1) * OBJECTS_IN_TASK, graph->object_count);
		struct pass pass = {.typing = typing, .end = graph->pointers.items + graph->first[end]};
		for (uint64_t start = task * OBJECTS_IN_TASK; start < end; start += OBJECTS_AT_ONCE)
			read_plain_batch(&pass, (struct plain_labels){.is_plain = is_plain, .tables = tables},
			                 (struct range){start, min_u64(start + OBJECTS_AT_ONCE, end)}, is_left);
		passes[task] = pass;
	}
	for (size_t task = 0; task < task_count; task++)
		judge_mismatches(&passes[task], verdicts);
	return is_left;
}

static void read_whole(struct pass *pass, uint32_t node)
{
	struct value_run values[2];
	size_t count = typing_whole_values(pass->typing, node, values);
	if (count && graph_root(pass->typing->graph, node))
		make_stale(pass->typing, node, values, count);
	for (size_t i = 0; i < count; i++)
		read_deeply(pass, values[i]);
}

static void read_containers_of_task(struct pass *pass, const uint64_t *is_left)
{
	size_t fetched = pass->objects.start;
	bitmap_each_in(object, is_left, pass->objects.start, pass->objects.end) {
		if (label_needs_container(typing_label(pass->typing, object)))
			continue;
		size_t ahead = pass->reading.evaluation.graph ? min_u64(object + LOOK_AHEAD, pass->objects.end) : 0;
		for (fetched = max_u64(fetched, object); fetched < ahead; fetched++)
			if (bitmap_get(is_left, fetched))
				evaluation_prefetch(&pass->reading.evaluation, fetched, 0);
		read_whole(pass, object);
	}
	vector_free(&pass->runs);
}

static void read_containers(struct pass *alone, const uint64_t *is_left)
{
	size_t object_count = alone->typing->graph->object_count, task_count = object_count / OBJECTS_IN_TASK + 1;
	AUTO_FREE struct pass *passes = NEW_ARRAY(struct pass, task_count);
#pragma omp parallel for schedule(dynamic) if (task_count > 1)
	for (size_t task = 0; task < task_count; task++) {
		struct pass pass = {
			.typing = alone->typing,
			.reading.has_company = true,
			.objects = {task * OBJECTS_IN_TASK, min_u64((task + 1) * OBJECTS_IN_TASK, object_count)},
			.is_claimed = alone->is_claimed};
		read_containers_of_task(&pass, is_left);
		passes[task] = pass;
	}
	for (struct pass *pass = passes; pass < passes + task_count; pass++) {
		vector_move_all(&alone->mismatches, &pass->mismatches);
		vector_each(run, &pass->unfinished)
			read_deeply(alone, *run);
		vector_free(&pass->mismatches);
		vector_free(&pass->unfinished);
	}
}

void links_declare(struct typing *typing)
{
	const struct graph *graph = typing->graph;
	AUTO_FREE uint64_t *is_claimed = bitmap_new(graph->object_count);
	AUTO_MAP verdicts = {0};
	AUTO_FREE uint64_t *is_left = read_plain_objects(typing, &verdicts);

	struct pass pass = {.typing = typing, .is_claimed = is_claimed};
	for (uint32_t node = graph->object_count; node < graph->node_count; node++)
		read_whole(&pass, node);
	read_containers(&pass, is_left);
	vector_each(part, &typing->parts)
		read_deeply(&pass, *part);
	// What is left was labelled by a container that has since been given another type.
	bitmap_each(object, is_left, graph->object_count)
		if (label_needs_container(typing_label(typing, object)) &&
		    typing_label(typing, object)->form == FORM_ARRAY && bitmap_claim(is_claimed, object))
			read_whole(&pass, object);
	judge_mismatches(&pass, &verdicts);
	vector_free(&pass.runs);
	map_free(&pass.seen_runs);
}
