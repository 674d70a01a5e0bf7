#include "typing/writing/writer.h"

static void add_work(struct writer *writer, uint32_t object, struct type *type, struct range range,
                     struct work work)
{
	uint64_t count =
		work.is_unsure && type->size ? (range.end - min_u64(range.start, range.end)) / type->size : 1;
	work.run = (struct value_run){
		.node = object, .link = LINK_PLAIN, .offset = range.start, .count = count, .type = type};
	if (count && layout_of(writer->typing->values, type)->steps.count)
		vector_push(&writer->work, work);
}

/** Bytes of which the type says nothing. Any pointers there count as `void *`. */
static void add_spare_work(struct writer *writer, uint32_t object, struct type *type, struct range range,
                           struct route route)
{
	const struct graph *graph = writer->typing->graph;
	range.start = align_up(range.start, graph->word_size);
	if (range.start >= range.end ||
	    graph_pointer_from(graph, object, range.start) == graph_pointer_from(graph, object, range.end))
		return;
	struct value_run run = {.node = object,
	                        .link = LINK_PLAIN,
	                        .offset = range.start,
	                        .count = (range.end - range.start) / graph->word_size,
	                        .type = type_pointer_to(writer->typing->types, writer->typing->types->void_type)};
	vector_push(&writer->spare_work,
	            (struct work){.run = run, .route = route, .around = type, .is_unsure = true});
}

static void add_all_spare_work(struct writer *writer, uint32_t object, const struct label *label,
                               struct route route)
{
	const struct outline *outline = catalog_outline(writer->weigher->catalog, label->type);
	uint64_t rest = label->offset + (outline->tail_element ? outline->tail_offset : label->type->size);
	bool has_rest =
		label->form == FORM_TAILED && (!outline->tail_element || outline->tail_element->kind == TYPE_CHAR);
	if (label->offset)
		add_spare_work(writer, object, label->type, (struct range){0, label->offset}, route);
	for (const struct slot *slot = outline->slots;
	     outline->has_buffer && slot < outline->slots + outline->slot_count; slot++) {
		uint64_t start = label->offset + slot->offset;
		if (slot_is_buffer(slot))
			add_spare_work(writer, object, label->type, (struct range){start, start + slot->type->size},
			               route);
	}
	if (has_rest || label->type->kind == TYPE_CHAR)
		add_spare_work(writer, object, label->type,
		               (struct range){has_rest ? rest : label->offset,
		                              heaps_smallest_request(writer->typing->graph->heaps, object) +
		                                      writer->typing->graph->word_size - 1},
		               route);
}

static void add_label_work(struct writer *writer, uint32_t object, const struct label *label, struct route route)
{
	struct range range = {label->offset, block_span(writer->typing->graph->objects, object)};
	const struct outline *outline = catalog_outline(writer->weigher->catalog, label->type);
	bool has_elements =
		label->form == FORM_TAILED && outline->tail_element && outline->tail_element->kind != TYPE_CHAR;
	add_work(writer, object, label->type, range,
	         (struct work){.route = route,
	                       .is_unsure = label->form == FORM_ARRAY,
	                       .may_have_parts = label->form == FORM_TAILED && !has_elements});
	if (label->offset || label->form != FORM_ONE || outline->has_buffer)
		add_all_spare_work(writer, object, label, route);
	range.start += outline->tail_offset;
	if (has_elements)
		add_work(writer, object, outline->tail_element, range,
		         (struct work){.route = route, .is_unsure = true});
}

void writer_label(struct writer *writer, uint32_t object, uint32_t id, struct route route)
{
	struct typing *typing = writer->typing;
	const struct label *old = typing_label(typing, object), *label = &typing->labels.items[id];
	if (old->form == FORM_RUNTIME || old->evidence == EVIDENCE_HINT ||
	    (old->is_certain && label->evidence != EVIDENCE_HINT))
		return;
	bool is_same = old->type == label->type && old->form == label->form && old->offset == label->offset;
	if (is_same && old->evidence >= label->evidence && label->form)
		return;
	packed_set(&typing->label_of, object, id);
	writer->written++;
	if (label->form && !is_same && graph_has_pointers(typing->graph, object)) {
		__builtin_prefetch(&typing->graph->pointers.items[typing->graph->first[object]]);
		add_label_work(writer, object, label, route);
	}
}

static bool is_first_time(struct writer *writer, uint32_t object, const struct type *type, uint64_t offset)
{
	return map_claim(&writer->followed, hash_pair((uint64_t)object << 32 | type->id, offset));
}

bool writer_take_up_spare_work(struct writer *writer)
{
	while (writer->spare_work.count)
		vector_push(&writer->work, vector_pop(&writer->spare_work));
	return writer->work.count;
}

static uint32_t storage_label(struct writer *writer, const struct storage *storage, bool is_standalone)
{
	static const char *const reasons[] = {[STORAGE_ARRAY] = "it is a container's buffer",
	                                      [STORAGE_TABLE] = "a container keeps its values there",
	                                      [STORAGE_INDEX] = "it lists a container's other blocks"};
	struct recent_storage *recent = &writer->recent[storage->element->id % RECENT_STORAGES];
	if (recent->label && recent->element == storage->element && recent->name == storage->name &&
	    recent->offset == storage->capacity.start && recent->kind == storage->kind &&
	    recent->is_standalone == is_standalone)
		return recent->label;
	struct label label = {.type = storage->element,
	                      .form = storage->kind == STORAGE_ARRAY ? FORM_ARRAY : FORM_STORAGE,
	                      .evidence = EVIDENCE_DECLARED,
	                      .offset = storage->capacity.start,
	                      .name = storage->name,
	                      .reason = reasons[storage->kind],
	                      .is_certain = true,
	                      .is_storage = true,
	                      .is_index = storage->kind == STORAGE_INDEX,
	                      .is_standalone = is_standalone};
	*recent =
		(struct recent_storage){.element = label.type,
	                                .name = label.name,
	                                .offset = label.offset,
	                                .kind = storage->kind,
	                                .is_standalone = is_standalone,
	                                .label = writer->has_company ? typing_find_label(writer->typing, label)
	                                                             : typing_intern_label(writer->typing, label)};
	return recent->label;
}

bool writer_label_storage(struct writer *writer, const struct storage *storage)
{
	struct typing *typing = writer->typing;
	uint32_t object = storage->from.pointer->target;
	if (typing_label(typing, object)->is_certain)
		return false;
	uint64_t span = block_span(typing->graph->objects, object), size = storage->element->size;
	bool is_standalone = storage->kind == STORAGE_ARRAY && storage->each_link == LINK_PLAIN &&
	                     span <= UINT32_MAX && (!storage->is_text || size < typing->graph->word_size);
	uint32_t label = storage_label(writer, storage, is_standalone);
	if (!label)
		return false;
	packed_set(&typing->label_of, object, label);
	writer->written++;
	struct range used = storage->used;
	bool is_partly_used = used.start > storage->capacity.start ||
	                      used.end < heaps_smallest_request(typing->graph->heaps, object) ||
	                      (span - used.end >= size && size > 1);
	if (is_partly_used && span <= UINT32_MAX && storage->kind != STORAGE_INDEX)
		vector_push(&writer->partly_used,
		            (struct partly_used){.object = object, .start = used.start, .end = used.end});
	return true;
}

void writer_follow_run(struct writer *writer, const struct value_run *run, struct route route, bool is_new)
{
	if (graph_has_pointers(writer->typing->graph, run->node) &&
	    (is_new || is_first_time(writer, run->node, run->type, run->offset)))
		vector_push(&writer->work, (struct work){.run = *run, .route = route});
}

/** Of a union's arms, the struct that matches clearly best; or NULL. */
static struct type *choose_part(struct writer *writer, struct sample *sample, const struct fact *fact)
{
	struct type *best = NULL;
	float best_bits = 0, second_bits = 0;
	for (unsigned i = 0; i < fact_type_count(fact); i++) {
		struct type *type = fact_type(fact, i);
		if ((!type_is_record(type) && type->kind != TYPE_POINTER) ||
		    fact->offset + catalog_outline(writer->weigher->catalog, type)->least_size > sample->most)
			continue;
		struct score score = weigh_members(writer->weigher, type, sample, fact->offset, sample->most);
		if (!fact->arm_count)
			return score_is_plausible(score) ? type : NULL;
		second_bits = score.bits > best_bits     ? best_bits
		              : score.bits > second_bits ? score.bits
		                                         : second_bits;
		best = score.bits > best_bits ? type : best;
		best_bits = score.bits > best_bits ? score.bits : best_bits;
	}
	return best_bits - second_bits >= weight_bits(WEIGHT_CLEAR_MARGIN) ? best : NULL;
}

void writer_follow_part(struct writer *writer, uint32_t object, const struct fact *fact)
{
	if (fact->claim == CLAIM_ADDRESS || fact->type->kind == TYPE_CHAR ||
	    !is_first_time(writer, object, fact_type(fact, 0), fact->offset))
		return;
	struct sample sample;
	sample_open(writer->typing->graph, object, &sample);
	struct type *type = choose_part(writer, &sample, fact);
	if (!type || !type->size)
		return;
	uint64_t count = max_u64(count_beside(&sample, fact, fact->offset, type->size), 1);
	vector_push(
		&writer->typing->parts,
		(struct value_run){
			.node = object, .link = LINK_PLAIN, .offset = fact->offset, .count = count, .type = type});
	add_work(writer, object, type, (struct range){fact->offset, fact->offset + count * type->size},
	         (struct work){.route = fact_route(fact), .is_unsure = count > 1, .may_have_parts = true});
}

void writer_finish(struct writer *writer)
{
	struct typing *typing = writer->typing;
	size_t kept = 0;
	vector_each(part, &typing->parts) {
		const struct label *label = typing_label(typing, part->node);
		struct candidate whole = candidate_of_label(label);
		bool is_apart = !label->type || label->form == FORM_PART ||
		                candidate_relation(writer->weigher->catalog, &whole, part->offset, part->type) ==
		                        RELATION_SPARE;
		if (is_apart && graph_has_pointers(typing->graph, part->node))
			typing->parts.items[kept++] = *part;
		if (!label->form)
			packed_set(&typing->label_of, part->node,
			           typing_intern_label(typing, (struct label){.type = part->type,
			                                                      .form = FORM_PART,
			                                                      .reason = label->reason}));
	}
	typing->parts.count = kept;
	typing->partly_used = writer->partly_used;
	typing_sort_partly_used(typing);
	vector_free(&writer->work);
	vector_free(&writer->spare_work);
	map_free(&writer->followed);
}
