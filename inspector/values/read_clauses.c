// Each form of clause, written once. Addresses come from the target, so each is checked to lie in the node or the
// block where it should before anything is reported.
#include "values/forms.h"
#include "values/reading.h"

/** A block with a longer header is an arena, of which the container has only a part. */
enum { LONGEST_HEADER_WORDS = 4 };

/** A clause, being read in one value. */
struct instance {
	struct reading *reading;
	const struct clause *clause;
	const struct graph *graph;
	struct evaluation *evaluation;
	uint64_t offset; // of the value
};

static bool lies_in(struct range bounds, uint64_t address, uint64_t size)
{
	return address >= bounds.start && address <= bounds.end && size <= bounds.end - address;
}

static inline struct range bounds_of(const struct graph *graph, uint32_t object)
{
	uint64_t start = block_start(graph->objects, object);
	return (struct range){start, start + block_span(graph->objects, object)};
}

/** The field at an address, in the node being read or in any object. Its node is NO_NODE if it is in neither. */
static inline __attribute__((always_inline)) struct pointer_field field_at(const struct instance *instance,
                                                                           uint64_t address, struct type *target)
{
	struct reading *reading = instance->reading;
	const struct graph *graph = instance->graph;
	bool is_own = lies_in(instance->evaluation->bounds, address, 1);
	struct pointer_field field = {.step = reading->step,
	                              .node = is_own ? reading->node : heaps_object_at(graph->heaps, address),
	                              .target = target,
	                              .link = link_imposed(instance->clause->link, reading->imposed),
	                              .may_dangle = reading->may_dangle || instance->clause->may_dangle};
	if (field.node == NO_NODE)
		return field;
	field.offset =
		address - (is_own ? instance->evaluation->bounds.start : block_start(graph->objects, field.node));
	field.pointer = is_own ? reading_pointer_at(reading, field.offset)
	                       : graph_pointer_at(graph, field.node, field.offset);
	return field;
}

static void report_pointer(const struct instance *instance, const struct pointer_field *field)
{
	const struct listener *listener = instance->reading->listener;
	if (listener->pointer && field->pointer)
		listener->pointer(instance->reading, field);
}

/** Reads the values at once if they are a part of the container, and else reports them. */
static void deliver(const struct instance *instance, struct value_run run)
{
	struct reading *reading = instance->reading;
	uint64_t size = instance->clause->reaches_beyond ? UINT32_MAX : reading->step->type->size;
	if (!run.count || !run.type->size)
		return;
	if (run.node == reading->node && run.offset - instance->offset < size) {
		read_in_place(reading, run);
		evaluation_choose(instance->evaluation, instance->offset); // their own clauses have turned it away
	} else if (reading->listener->run) {
		run.link = link_imposed(run.link, reading->imposed);
		reading->listener->run(reading, &run);
	}
}

static void read_value(struct instance *instance, uint64_t address, struct type *type, enum link_kind link)
{
	struct pointer_field place = field_at(instance, address, type);
	if (place.node == NO_NODE || instance->evaluation->has_failed)
		return;
	instance->reading->may_dangle |= instance->clause->may_dangle;
	deliver(instance,
	        (struct value_run){
			.node = place.node, .link = link, .offset = place.offset, .count = 1, .type = type});
}

static void read_choice(struct instance *instance, uint64_t subject)
{
	const struct member *arm = clause_arm(instance->clause, instance->evaluation);
	if (arm)
		read_value(instance, subject + arm->offset, arm->type, LINK_PLAIN);
}

static void read_erased(struct instance *instance, uint64_t subject)
{
	struct erased erased;
	if (!clause_erased(instance->reading->values, instance->clause, instance->evaluation, &erased))
		return;
	if (erased.is_in_place) {
		read_value(instance, subject, erased.type, LINK_PLAIN);
		return;
	}
	// Of an unknown type, any word of the storage may be a pointer, and none is known to own.
	bool is_unknown =
		erased.type->kind == TYPE_VOID && instance->clause->subject_size > instance->graph->word_size;
	for (uint64_t at = 0; at < (is_unknown ? instance->clause->subject_size : 1);
	     at += instance->graph->word_size) {
		struct pointer_field field = field_at(instance, subject + at, erased.type);
		field.link = is_unknown ? instance->reading->imposed : field.link;
		report_pointer(instance, &field);
	}
}

/** `run` gives the node and the offset of the first slot. */
static void deliver_slots(struct instance *instance, const struct slots *slots, struct value_run run)
{
	const struct clause *clause = instance->clause;
	uint64_t first = run.offset, size = clause->type->size;
	if (!clause->where) { // a ring may wrap around
		run.count = min_u64(slots->length, slots->capacity - slots->from);
		run.offset = first + slots->from * size;
		deliver(instance, run);
		run.count = slots->length - run.count;
		run.offset = first;
		deliver(instance, run);
		return;
	}
	for (uint64_t index = 0; index < slots->capacity; index += run.count + 1) {
		run.offset = first + index * size;
		for (run.count = 0; index + run.count < slots->capacity; run.count++)
			if (!clause_uses_slot(clause, instance->evaluation, index + run.count))
				break;
		deliver(instance, run);
	}
}

/** Completes the storage from where it lies, and reports it. False if the listener has no use for its runs. */
static inline bool report_storage(const struct instance *instance, struct storage *storage)
{
	const struct graph *graph = instance->graph;
	uint32_t block = storage->from.pointer->target;
	uint64_t depth = pointer_depth(graph, storage->from.node, storage->from.pointer);
	storage->is_whole =
		min_u64(depth, storage->capacity.start) <= LONGEST_HEADER_WORDS * (uint64_t)graph->word_size &&
		fills_block(graph, block, storage->capacity.end);
	storage->each_link = link_imposed(instance->clause->each_link, instance->reading->imposed);
	storage->is_text = instance->clause->is_text;
	const struct listener *listener = instance->reading->listener;
	return !listener->storage || listener->storage(instance->reading, storage);
}

static void read_buffer(struct instance *instance, const struct slots *slots, const struct pointer_field *field)
{
	const struct clause *clause = instance->clause;
	struct range block = bounds_of(instance->graph, field->pointer->target);
	uint64_t size = clause->type->size, first = slots->first - block.start;
	if (!lies_in(block, slots->first, (slots->capacity + clause->is_terminated) * size))
		return;
	uint64_t length = clause_length(clause, instance->evaluation, slots) + clause->is_terminated;
	bool is_scattered = clause->where || slots->from + slots->length > slots->capacity;
	uint64_t start = first + (is_scattered ? 0 : slots->from * size);
	struct storage storage = {.from = *field,
	                          .kind = clause->is_index ? STORAGE_INDEX
	                                  : is_scattered   ? STORAGE_TABLE
	                                                   : STORAGE_ARRAY,
	                          .element = clause->type,
	                          .name = clause->name,
	                          .capacity = {first, first + (slots->capacity + clause->is_terminated) * size},
	                          .used = {start, start + length * size}};
	if (report_storage(instance, &storage) && !clause->is_index && !clause->is_text)
		deliver_slots(instance, slots,
		              (struct value_run){.node = field->pointer->target,
		                                 .link = clause->each_link,
		                                 .offset = first,
		                                 .type = clause->type});
}

static void read_array(struct instance *instance, uint64_t subject)
{
	const struct clause *clause = instance->clause;
	struct pointer_field field = field_at(instance, subject, clause->type);
	struct range own = instance->evaluation->bounds;
	struct slots slots;
	// What does not own its elements may have only a part of a larger buffer.
	if (clause->is_pointer && (clause->link >= LINK_PLAIN || !clause->type->size)) {
		field.target = clause->at ? instance->reading->values->types->void_type : field.target;
		report_pointer(instance, &field);
	} else if (clause_slots(clause, instance->evaluation, &slots)) {
		if (lies_in(own, slots.first, slots.capacity * clause->type->size) && clause->type->size)
			deliver_slots(instance, &slots,
			              (struct value_run){.node = instance->reading->node,
			                                 .link = clause->each_link,
			                                 .offset = slots.first - own.start,
			                                 .type = clause->type});
		else if (clause->is_pointer && field.pointer)
			read_buffer(instance, &slots, &field);
	}
}

// A deque: a map of pointers to blocks of one size, through which one stretch of elements runs.
static void read_blocks(struct instance *instance, uint64_t subject)
{
	const struct clause *clause = instance->clause;
	const struct graph *graph = instance->graph;
	struct type *pointer_type = type_pointer_to(instance->reading->values->types, clause->type);
	struct storage map = {.from = field_at(instance, subject, pointer_type),
	                      .kind = STORAGE_INDEX,
	                      .element = pointer_type,
	                      .name = clause->name};
	struct slots slots;
	if (!map.from.pointer || !clause_slots(clause, instance->evaluation, &slots))
		return;
	struct range bounds = bounds_of(graph, map.from.pointer->target);
	if (!lies_in(bounds, slots.first, slots.capacity * graph->word_size) || slots.first < slots.target)
		return;
	// The map's own size is not told, so one that begins a block is taken to fill it.
	map.used = (struct range){slots.first - bounds.start,
	                          slots.first - bounds.start + slots.capacity * graph->word_size};
	map.capacity = (struct range){slots.target - bounds.start,
	                              map.from.pointer->is_start ? bounds.end - bounds.start : map.used.end};
	if (!report_storage(instance, &map))
		return;
	uint64_t per = evaluate(instance->evaluation, clause->per), size = clause->type->size;
	for (uint64_t i = 0; i < slots.capacity; i++) {
		uint64_t entry = slots.first + i * graph->word_size,
			 address = evaluation_word(instance->evaluation, entry);
		struct storage block = {.from = field_at(instance, entry, clause->type), .element = clause->type};
		uint32_t object = heaps_object_at(graph->heaps, address);
		if (object == NO_OBJECT || !lies_in(bounds_of(graph, object), address, per * size))
			return;
		uint64_t start = address - block_start(graph->objects, object), low = i * per, high = low + per;
		uint64_t from = min_u64(max_u64(slots.from, low), high) - low;
		uint64_t until = min_u64(max_u64(slots.from + slots.length, low), high) - low;
		block.capacity = (struct range){start, start + per * size};
		block.used = (struct range){start + from * size, start + until * size};
		if (!block.from.pointer || report_storage(instance, &block))
			deliver(instance, (struct value_run){.node = object,
			                                     .link = clause->each_link,
			                                     .offset = block.used.start,
			                                     .count = until - from,
			                                     .type = clause->type});
	}
}

/** Where the value begins whose links the pointer leads to; 0 if it leads to none. */
static uint64_t find_chained(const struct instance *instance, uint64_t address, struct range links, uint64_t head)
{
	const struct graph *graph = instance->graph;
	uint32_t object = heaps_object_at(graph->heaps, address);
	struct range block = object == NO_OBJECT ? (struct range){0} : bounds_of(graph, object);
	uint64_t size = instance->clause->type->size;
	if (instance->clause->link != LINK_OWNING) { // an element may also be a global or a local
		uint64_t start = address - min_u64(address, links.start);
		return object == NO_OBJECT || lies_in(block, start, size) ? start : 0;
	}
	// Nodes that a container owns are blocks like its head, and a link may point at any part of their links.
	bool is_node = object != NO_OBJECT && block.start + links.start != head &&
	               address - block.start >= links.start && address - block.start < links.end &&
	               heaps_smallest_request(graph->heaps, object) <= size + SMALL_BLOCK;
	return is_node ? block.start : 0;
}

// The links of an intrusive container do not say what they are a part of, so the whole of it is walked from its
// head. Each value is reported with the first link that leads to it.
static void read_chain(struct instance *instance, uint64_t head)
{
	const struct clause *clause = instance->clause;
	struct evaluation *evaluation = instance->evaluation;
	uint64_t word = instance->graph->word_size, from = evaluate_or(evaluation, clause->from, 0);
	struct range links = {from, from + min_u64(evaluate(evaluation, clause->capacity), clause->type->size)};
	AUTO_MAP seen = {0};
	u64_vector waiting = {0};
	vector_push(&waiting, head);
	for (size_t next = 0; next < waiting.count; next++) {
		uint64_t start = waiting.items[next], size = next ? links.end - links.start : clause->subject_size;
		for (uint64_t at = start; at < start + size; at += word) {
			uint64_t address = align_down(evaluation_word(evaluation, at), word);
			uint64_t value = address - head < clause->subject_size
			                         ? 0
			                         : find_chained(instance, address, links, head);
			if (!value || !map_claim(&seen, value))
				continue;
			struct pointer_field field = field_at(instance, at, clause->type);
			field.inset = address - value;
			report_pointer(instance, &field);
			vector_push(&waiting, value + links.start);
		}
	}
	vector_free(&waiting);
}

static bool may_have_company(const struct instance *instance, uint64_t subject)
{
	const struct clause *clause = instance->clause;
	return (clause->form == CLAUSE_VALUE || clause->form == CLAUSE_CHOICE || clause->form == CLAUSE_ARRAY) &&
	       lies_in(instance->evaluation->bounds, subject, max_u64(clause->subject_size, 1));
}

void read_clause(struct reading *reading, const struct clause *clause, uint64_t offset)
{
	struct instance instance = {.reading = reading,
	                            .clause = clause,
	                            .graph = reading->values->graph,
	                            .evaluation = reading_evaluation(reading, offset),
	                            .offset = offset};
	if (!clause_holds(clause, instance.evaluation))
		return;
	uint64_t subject = evaluate(instance.evaluation, clause->subject);
	if (reading->has_company && !may_have_company(&instance, subject)) {
		reading->is_incomplete = true;
		return;
	}
	switch (clause->form) {
	case CLAUSE_VALUE:
		read_value(&instance, subject, clause->type, clause->link);
		break;
	case CLAUSE_CHOICE:
		read_choice(&instance, subject);
		break;
	case CLAUSE_ERASED:
		read_erased(&instance, subject);
		break;
	case CLAUSE_ARRAY:
		read_array(&instance, subject);
		break;
	case CLAUSE_BLOCKS:
		read_blocks(&instance, subject);
		break;
	case CLAUSE_CHAIN:
		read_chain(&instance, subject);
		break;
	}
}
