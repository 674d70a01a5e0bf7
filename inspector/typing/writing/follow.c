// Following a pointer takes several reads from all over the arrays of objects, and each misses the cache. So the
// work is done in batches: first many values are read, and then their pointers' targets are looked at, each fetched
// ahead. Those of a source that has earned trust take a quicker way (bulk.c).
#include "typing/writing/follow.h"

#include "base/prefetch.h"

enum {
	WORK_AT_ONCE = 256,
	FAR_AHEAD = 16,
	NEAR_AHEAD = 6,
};

/** Enters in the table what the reading of the object has met, from the index `first` on. */
static void teach_table(const struct follower *follower, struct field_table *table, uint32_t object, size_t first)
{
	const struct graph *graph = follower->groups->facts->graph;
	pointers_each(pointer, graph, object) {
		if (!pointer->is_start || pointer->slot >= table->sources.count ||
		    table->sources.items[pointer->slot] != FIELD_UNKNOWN)
			continue;
		uint32_t field = FIELD_ABSENT;
		for (const struct met_pointer *met = follower->visitor.met.items + first;
		     met < follower->visitor.met.items + follower->visitor.met.count; met++)
			if (met->holder == object && met->holder_offset == pointer_offset(graph, pointer))
				field = field == FIELD_ABSENT && !met->inset ? met->route.source
				                                             : FIELD_NEEDS_READING;
		table->sources.items[pointer->slot] = field;
	}
}

static void read_work(struct follower *follower, struct work work)
{
	struct writer *writer = follower->groups->writer;
	if (work.run.count > ELEMENTS_AT_ONCE) {
		struct work *rest = vector_push(&writer->work, work);
		rest->run.count -= ELEMENTS_AT_ONCE;
		rest->run.offset += ELEMENTS_AT_ONCE * work.run.type->size;
		work.run.count = ELEMENTS_AT_ONCE;
	}
	struct visitor *visitor = &follower->visitor;
	if (!work.is_unsure || work.run.node >= writer->typing->graph->object_count ||
	    layout_of(writer->typing->values, work.run.type)->is_plain) {
		size_t first = visitor->met.count;
		visitor_visit(visitor, &work, work.run);
		struct field_table *table = visitor->has_met_hint ? NULL : bulk_table_for(&follower->bulk, &work);
		if (table)
			teach_table(follower, table, work.run.node, first);
		return;
	}
	// What a container says is believed without a look at its blocks, so a container that is stale must not be
	// read.
	struct sample sample;
	sample_open(writer->typing->graph, work.run.node, &sample);
	struct value_run element = work.run;
	element.count = 1;
	for (uint64_t i = 0; i < work.run.count; i++, element.offset += element.type->size)
		if (sample_has_pointers(&sample, element.offset, element.offset + element.type->size) &&
		    score_is_plausible(
			    weigh_members(writer->weigher, element.type, &sample, element.offset, sample.most)))
			visitor_visit(visitor, &work, element);
}

bool follow_vtable(struct follower *follower, uint32_t object, uint64_t offset, struct route route)
{
	struct type *class = vtables_class_at(follower->vtables, object, offset);
	if (!class)
		return false;
	struct typing *typing = follower->groups->writer->typing;
	const struct graph *graph = typing->graph;
	uint64_t longest = class->size + layout_of(typing->values, class)->most_extra;
	if (offset || groups_has_met(follower->groups, object) ||
	    (class->size && longest < heaps_smallest_request(graph->heaps, object))) {
		struct fact fact = {.type = class,
		                    .offset = offset,
		                    .holder = NO_NODE,
		                    .source = route.source,
		                    .root = route.root,
		                    .claim = CLAIM_VTABLE};
		rounds_add_fact(follower->groups, object, &fact);
		return true;
	}
	uint32_t label = map_get(&follower->class_labels, class->id);
	if (!label) {
		label = typing_intern_label(typing, (struct label){.type = class,
		                                                   .form = FORM_ONE,
		                                                   .evidence = EVIDENCE_EXACT,
		                                                   .reason = weight_meaning(WEIGHT_VTABLE_CLAIM)});
		map_put(&follower->class_labels, class->id, label);
	}
	writer_label(follower->groups->writer, object, label, route);
	return true;
}

/** The offset without the flags that a program may keep in a pointer's low bits. */
static uint64_t without_flags(struct catalog *catalog, const struct graph *graph, uint32_t object,
                              const struct fact *fact)
{
	uint64_t offset = fact->offset;
	if (!(offset % graph->word_size))
		return offset;
	if (fact->type->kind != TYPE_VOID)
		return align_down(offset, catalog_outline(catalog, fact->type)->alignment);
	struct sample sample;
	sample_open(graph, object, &sample);
	return sample_text_at(&sample, offset) ? offset : align_down(offset, graph->word_size);
}

/** The closest relation that the label has to any of the fact's types. A pointer without a type agrees with all. */
static enum relation relation_of(struct catalog *catalog, const struct label *label, const struct fact *fact)
{
	struct candidate known = candidate_of_label(label);
	enum relation closest = RELATION_OTHER;
	for (unsigned i = 0; i < fact_type_count(fact); i++) {
		struct type *type = fact_type(fact, i);
		enum relation relation =
			type->size ? candidate_relation(catalog, &known, fact->offset, type) : RELATION_MEMBER;
		closest = relation > closest ? relation : closest;
	}
	return closest;
}

/** Whether the fact could change the label. */
static bool challenges(struct catalog *catalog, const struct label *label, uint32_t object, const struct fact *fact)
{
	if (label->is_certain || fact->holder == object)
		return false;
	if (label->evidence == EVIDENCE_EXACT)
		return fact->offset == label->offset && catalog_wraps(catalog, fact->type, label->type);
	// Pointers to characters and numbers are used for anything.
	bool is_scalar = !fact->arm_count && !type_is_record(fact->type) && fact->type->kind != TYPE_POINTER;
	return !is_scalar || (label->evidence == EVIDENCE_INFERRED && fact->offset == label->offset);
}

static void follow_slowly(struct follower *follower, const struct met_pointer *met)
{
	struct groups *groups = follower->groups;
	struct catalog *catalog = groups->sources->catalog;
	const struct typing *typing = groups->writer->typing;
	const struct graph *graph = typing->graph;
	const struct source *source = &groups->sources->list.items[met->route.source];
	uint32_t object = met->target;
	struct fact fact = source->fact;
	fact.holder = met->holder;
	fact.holder_offset = met->holder_offset;
	fact.root = met->route.root;
	fact.offset = met->is_start ? 0
	                            : graph_word(graph, met->holder, met->holder_offset) -
	                                      block_start(graph->objects, object);
	if (fact.offset < met->inset || (source->is_spare && groups_has_met(groups, object)))
		return;
	fact.offset -= met->inset;
	fact.offset = without_flags(catalog, graph, object, &fact);

	const struct label *label = typing_label(typing, object);
	bool may_have_vtable = fact.type->size ? catalog_outline(catalog, fact.type)->has_vtable
	                                       : !fact.offset || fact.offset == groups->facts->prefix.length;
	bool is_at_start = bitmap_get(graph->begins_in_module, object);
	if (!label->form && (is_at_start || (may_have_vtable && fact.offset)) &&
	    (follow_vtable(follower, object, 0, met->route) ||
	     (may_have_vtable && fact.offset && follow_vtable(follower, object, fact.offset, met->route))))
		label = typing_label(typing, object);

	enum relation relation = label->form ? relation_of(catalog, label, &fact) : RELATION_OTHER;
	if (relation == RELATION_SPARE && !label->is_storage)
		writer_follow_part(groups->writer, object, &fact);
	if (!label->form || (relation < RELATION_MEMBER && challenges(catalog, label, object, &fact)))
		rounds_add_fact(groups, object, &fact);
}

static inline void follow_pointer(struct follower *follower, const struct met_pointer *met)
{
	struct writer *writer = follower->groups->writer;
	const struct source *source = &follower->groups->sources->list.items[met->route.source];
	const struct label *label = typing_label(writer->typing, met->target);
	if (met->is_start ? label_explains(label, source) : label->form == FORM_RUNTIME)
		return;
	if (met->is_start && !label->form && is_usual_target(follower->groups, source, met->target))
		writer_label(writer, met->target, source->usual_label, met->route);
	else
		follow_slowly(follower, met);
}

PREFETCHER prefetch_target(const struct typing *typing, uint32_t target)
{
	packed_prefetch(&typing->label_of, target);
	__builtin_prefetch(&typing->graph->objects->sizes[target]);
	__builtin_prefetch(&typing->graph->first[target]);
}

static void follow_met(struct follower *follower)
{
	const struct met_pointer *met = follower->visitor.met.items;
	size_t count = follower->visitor.met.count;
	for (size_t i = 0; i < count + FAR_AHEAD; i++) {
		if (i < count)
			prefetch_target(follower->groups->writer->typing, met[i].target);
		if (i >= FAR_AHEAD)
			follow_pointer(follower, &met[i - FAR_AHEAD]);
	}
	follower->visitor.met.count = 0;
}

static void divert_to_bulk(struct follower *follower)
{
	unsigned word_shift = follower->groups->facts->graph->word_shift;
	size_t kept = 0;
	vector_each(met, &follower->visitor.met) {
		uint64_t slot = met->holder_offset >> word_shift;
		if (met->is_start && !met->inset && slot < LAST_SLOT &&
		    bulk_serves(&follower->bulk, met->route.source))
			vector_push(&follower->bulk.waiting.unsorted, (struct bulk_pointer){.target = met->target,
			                                                                    .holder = met->holder,
			                                                                    .slot = slot,
			                                                                    .route = met->route});
		else
			follower->visitor.met.items[kept++] = *met;
	}
	follower->visitor.met.count = kept;
}

static void run_bulk_round(struct follower *follower)
{
	unsigned word_shift = follower->groups->facts->graph->word_shift;
	bulk_run_round(&follower->bulk);
	vector_each(pointer, &follower->bulk.undecided) {
		bulk_serves(&follower->bulk, pointer->route.source); // it may have earned a table by now
		vector_push(&follower->visitor.met,
		            (struct met_pointer){.target = pointer->target,
		                                 .holder = pointer->holder,
		                                 .route = pointer->route,
		                                 .holder_offset = (uint64_t)pointer->slot << word_shift,
		                                 .is_start = true});
		if (follower->visitor.met.count == ELEMENTS_AT_ONCE ||
		    pointer == vector_last(&follower->bulk.undecided))
			follow_met(follower);
	}
}

// Reading a container looks at its bytes, where a plain struct needs only the graph.
PREFETCHER prefetch_container(const struct follower *follower, const struct work *work)
{
	const struct reading *reading = &follower->visitor.reading;
	if (reading->evaluation.graph && !layout_of(reading->values, work->run.type)->is_plain)
		evaluation_prefetch(&reading->evaluation, work->run.node, work->run.offset);
}

static void read_some_work(struct follower *follower)
{
	struct writer *writer = follower->groups->writer;
	for (unsigned i = 0;
	     i < WORK_AT_ONCE && writer->work.count && follower->visitor.met.count < ELEMENTS_AT_ONCE; i++) {
		if (writer->work.count > NEAR_AHEAD)
			prefetch_container(follower, vector_last(&writer->work) - NEAR_AHEAD);
		read_work(follower, vector_pop(&writer->work));
	}
}

// The longer the queues grow, the less each entry costs. So they are served last, or when they are full.
void follow_all(struct follower *follower)
{
	struct writer *writer = follower->groups->writer;
	struct pointer_queue *pointers = &follower->bulk.waiting, *holders = &follower->containers.holders;
	uint32_t object_count = writer->typing->graph->object_count;
	while (writer->work.count || pointer_queue_count(pointers) || pointer_queue_count(holders)) {
		if (pointer_queue_is_full(holders, object_count) ||
		    (!writer->work.count && !pointer_queue_count(pointers)))
			containers_run_round(&follower->containers);
		else if (!writer->work.count || pointer_queue_is_full(pointers, object_count))
			run_bulk_round(follower);
		read_some_work(follower);
		divert_to_bulk(follower);
		follow_met(follower);
	}
}

void follower_free(struct follower *follower)
{
	visitor_free(&follower->visitor);
	bulk_free(&follower->bulk);
	containers_free(&follower->containers);
	map_free(&follower->class_labels);
}
