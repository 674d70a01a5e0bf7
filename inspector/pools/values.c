// Reads all typed objects and roots, and follows their declared pointers into the chunks and on through them. This
// only finds where the values lie. Once they are objects, typing names them as it does all others.
#include "pools/values.h"

#include "pools/extents.h"

struct follower {
	struct chunks *chunks;
	struct graph graph; // a copy, which also has the pointers that stay within a chunk
	struct extents extents;
	VECTOR(struct value_run) waiting;
	struct map followed; // by address and type
};

static const struct chunk *examined_chunk(const struct chunks *chunks, uint32_t node)
{
	const struct chunk *chunk = chunk_of(chunks, node);
	return chunk && chunk->is_examined ? chunk : NULL;
}

static void scan_chunk(struct graph *graph, uint32_t object)
{
	const struct heaps *heaps = graph->heaps;
	uint64_t start = block_start(graph->objects, object), word = graph->word_size;
	struct range rest = {start, min_u64(block_end(graph->objects, object), start + LAST_SLOT * word)};
	for (struct extent stored; snapshot_next_stored(heaps->snapshot, &rest, &stored);) {
		for (uint64_t at = stored.start; at + word <= stored.end; at += word) {
			uint64_t value = load_number(stored.bytes + (at - stored.start), word);
			uint32_t target = value - heaps->index.lowest < heaps->index.breadth
			                          ? heaps_object_at(heaps, value)
			                          : NO_OBJECT;
			if (target != NO_OBJECT)
				vector_push(
					&graph->pointers,
					(struct pointer){.target = target,
				                         .slot = (at - start) / word,
				                         .link = LINK_PLAIN,
				                         .is_start = value == block_start(graph->objects, target)});
		}
	}
}

static void copy_graph(struct follower *follower)
{
	const struct graph *original = follower->chunks->graph;
	struct graph *graph = &follower->graph;
	*graph = *original;
	graph->first = NEW_ARRAY(uint32_t, (size_t)graph->node_count + 1);
	graph->pointers = (pointer_vector){0};
	vector_reserve(&graph->pointers, original->pointers.count + 1);
	for (uint32_t node = 0; node < graph->node_count; node++) {
		if (examined_chunk(follower->chunks, node))
			scan_chunk(graph, node);
		else
			pointers_each(pointer, original, node)
				vector_push(&graph->pointers, *pointer);
		graph->first[node + 1] = min_u64(graph->pointers.count, UINT32_MAX);
	}
}

static bool claim(struct follower *follower, uint32_t node, uint64_t offset, const struct type *type)
{
	return map_claim(&follower->followed,
	                 hash_pair(block_start(follower->graph.objects, node) + offset, type->id));
}

static void add_value(struct follower *follower, const struct chunk *chunk, uint64_t offset,
                      struct extent_of_value extent)
{
	uint64_t start = chunk_start(follower->chunks, chunk) + offset;
	if (extent.size && (offset >= chunk->record.end || offset + extent.size <= chunk->record.start))
		vector_push(&follower->chunks->values, (struct chunk_value){.start = start,
		                                                            .end = start + extent.size,
		                                                            .type = extent.type,
		                                                            .may_go_on = extent.may_go_on});
}

static void read_later(struct follower *follower, uint32_t node, uint64_t offset, struct type *type, uint64_t count)
{
	if (count && layout_of(follower->extents.values, type)->steps.count)
		vector_push(
			&follower->waiting,
			(struct value_run){
				.node = node, .link = LINK_PLAIN, .offset = offset, .count = count, .type = type});
}

static void follow_into_chunk(struct follower *follower, const struct pointer_field *field,
                              const struct chunk *chunk, uint64_t offset)
{
	struct extent_of_value extent;
	if (!extents_measure(&follower->extents, field, chunk, offset, &extent))
		return;
	add_value(follower, chunk, offset, extent);
	read_later(follower, chunk->object, offset, extent.type, extent.count);
	const struct layout *layout = layout_of(follower->extents.values, extent.type);
	uint64_t tail = offset + layout->tail_offset;
	if (layout->tail_element && layout->tail_element->size && tail < chunk_span(follower->chunks, chunk))
		read_later(follower, chunk->object, tail, layout->tail_element,
		           (chunk_next_place(follower->chunks, chunk, tail) - tail) / layout->tail_element->size);
}

static void hear_pointer(struct reading *reading, const struct pointer_field *field)
{
	struct follower *follower = reading->context;
	const struct graph *graph = &follower->graph;
	uint32_t target = field->pointer->target;
	const struct chunk *chunk = examined_chunk(follower->chunks, target);
	struct type *type = field->target ? field->target : reading->values->types->void_type;
	// What has a type already is read for that.
	if (field->may_dangle || field->link == LINK_STALE ||
	    (!chunk && typing_label(follower->chunks->typing, target)->name))
		return;
	uint64_t offset = pointer_depth(graph, field->node, field->pointer) - field->inset,
		 span = graph_span(graph, target);
	if (offset >= span || !claim(follower, target, offset, type))
		return;
	if (chunk)
		follow_into_chunk(follower, field, chunk, offset);
	else if (type->size && type->size <= span - offset && !field->step->is_in_union)
		read_later(follower, target, offset, type, 1);
}

static bool hear_storage(struct reading *reading, const struct storage *storage)
{
	struct follower *follower = reading->context;
	uint32_t target = storage->from.pointer->target;
	const struct chunk *chunk = examined_chunk(follower->chunks, target);
	if (!claim(follower, target, storage->capacity.start + 1, storage->element)) // apart from its first element
		return false;
	if (chunk)
		add_value(follower, chunk, storage->capacity.start,
		          (struct extent_of_value){.type = storage->element,
		                                   .size = storage->capacity.end - storage->capacity.start});
	return true;
}

static void hear_run(struct reading *reading, const struct value_run *run)
{
	struct follower *follower = reading->context;
	if (run->node < follower->graph.object_count && claim(follower, run->node, run->offset, run->type))
		vector_push(&follower->waiting, *run);
}

static void read_from(struct follower *follower, uint32_t node)
{
	static const struct listener listener = {.pointer = hear_pointer, .storage = hear_storage, .run = hear_run};
	struct typing *typing = follower->chunks->typing;
	struct value_run runs[2];
	bool is_storage = node < follower->graph.object_count && typing_label(typing, node)->is_storage;
	for (size_t i = 0, count = is_storage ? 0 : typing_whole_values(typing, node, runs); i < count; i++)
		vector_push(&follower->waiting, runs[i]);
	for (const struct type_part *part = graph_runtime_type(&follower->graph, node)->parts; part;
	     part = part->next)
		read_later(follower, node, part->offset, part->type, 1);
	while (follower->waiting.count) {
		struct reading reading = {
			.values = follower->extents.values, .listener = &listener, .context = follower};
		values_read(&reading, vector_pop(&follower->waiting));
	}
}

static bool has_types(const struct typing *typing)
{
	vector_each(root, &typing->graph->roots)
		if (root->type && !type_is_system(root->type))
			return true;
	vector_each(label, &typing->labels)
		if (label->type && type_is_record(label->type) && !type_is_system(label->type))
			return true;
	return false;
}

// Of two at one address the larger contains the other, but a `char *` may point at anything.
static int compare_values(const void *left, const void *right)
{
	const struct chunk_value *a = left, *b = right;
	return COMPARE(a->start, b->start)
	               ?: COMPARE(a->type->kind == TYPE_CHAR, b->type->kind == TYPE_CHAR)
	               ?: COMPARE(b->end, a->end)
	                  ?: COMPARE(a->may_go_on, b->may_go_on);
}

static void keep_outermost(struct chunks *chunks)
{
	vector_sort(&chunks->values, compare_values);
	size_t kept = 0;
	vector_each(value, &chunks->values)
		if (!kept || value->start >= chunks->values.items[kept - 1].end)
			chunks->values.items[kept++] = *value;
	chunks->values.count = kept;
}

void chunks_find_values(struct chunks *chunks, const struct hints *hints)
{
	if (!has_types(chunks->typing))
		return;
	struct follower follower = {.chunks = chunks};
	copy_graph(&follower);
	follower.extents = (struct extents){.chunks = chunks, .values = values_create(&follower.graph, hints)};
	for (uint32_t node = 0; node < follower.graph.node_count; node++)
		if (graph_has_pointers(&follower.graph, node) && !examined_chunk(chunks, node))
			read_from(&follower, node);
	keep_outermost(chunks);
	values_destroy(follower.extents.values);
	extents_free(&follower.extents);
	vector_free(&follower.waiting);
	map_free(&follower.followed);
	vector_free(&follower.graph.pointers);
	free(follower.graph.first);
}
