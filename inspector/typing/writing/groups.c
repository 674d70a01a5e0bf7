// A block is in one group at a time. Each new fact about it moves it to another, even if it has a label already, so
// that in the end all its pointers count, and not the one that was followed first.
//
// A group's verdict holds for its other members and for later ones. Each is only checked for members that object.
#include "typing/writing/groups.h"

enum {
	SHAPE_WORDS = 16,
	MAX_SHAPES = 64,   // of one source and size. Further ones share a group
	ALWAYS_LEARNT = 8, // of a group's members; after those, ever fewer
	MAX_TRUST = 1 << 20,
	SHAPES_IN_TASK = 1024,
	LOOK_AHEAD = 8,
};

void groups_init(struct groups *groups)
{
	groups->votes.sources = groups->sources;
	groups->group_of = packed_new(groups->facts->graph->object_count, UINT16_MAX);
	groups->has_waited = bitmap_new(groups->facts->graph->object_count);
	vector_push(&groups->list, (struct group){0});
}

void groups_free(struct groups *groups)
{
	vector_each(group, &groups->list) {
		vector_free(&group->members);
		free(group->ranking);
	}
	vector_free(&groups->list);
	packed_free(&groups->group_of);
	free(groups->has_waited);
	map_free(&groups->by_key);
	map_free(&groups->shape_counts);
	votes_free(&groups->votes);
	for (unsigned round = 0; round < ROUND_COUNT; round++) {
		vector_free(&groups->waiting[round]);
		vector_free(&groups->ranked[round]);
	}
}

void groups_enqueue(struct groups *groups, uint32_t id, enum round round)
{
	struct group *group = &groups->list.items[id];
	group->round = round;
	group->is_queued = round < ROUND_COUNT;
	group->count_when_queued = group->count;
	if (group->is_queued)
		vector_push(&groups->waiting[round], id);
}

static uint32_t add_group(struct groups *groups, uint64_t key, struct group group, struct subject *subject)
{
	uint32_t id = groups->list.count;
	packed_expect(&groups->group_of, id);
	vector_push(&groups->list, group);
	map_put(&groups->by_key, key, id);
	struct family *family = groups_family(groups, group.source);
	if (family->members.count)
		vector_push(&family->groups, id);
	struct sample *sample = &subject->sample;
	if (!sample_text_fills(sample, sample->start, sample_text_at(sample, sample->start))) {
		struct source *source = group_source(groups, &group);
		source->size_count += map_claim(&groups->shape_counts, hash_pair(~group.source, sample->most));
		source->largest_size = max_u64(source->largest_size, sample->most);
	}
	bool is_declared =
		subject->fact_count && subject->facts[0].claim > CLAIM_ADDRESS && !subject->facts[0].arm_count;
	groups_enqueue(groups, id, is_declared ? ROUND_DECLARED : ROUND_CLEAR);
	return id;
}

static uint64_t shape_of(struct subject *subject)
{
	struct sample *sample = &subject->sample;
	uint64_t offset = subject->fact_count ? fact_example(sample->object, subject->facts).offset : 0;
	bool is_far_in = offset > sample->start + SHAPE_WORDS * sizeof(uint64_t);
	return sample_shape_at(sample, is_far_in ? offset : sample->start, SHAPE_WORDS);
}

/** `objections` are those of the subject to the winner of the group that it would else be in. */
static uint32_t find_group(struct groups *groups, struct subject *subject, uint64_t shape, uint32_t source,
                           uint64_t objections)
{
	struct sample *sample = &subject->sample;
	const struct family *family = groups_family(groups, source);
	struct tag_example first =
		subject->fact_count ? fact_example(sample->object, subject->facts) : (struct tag_example){0};
	uint64_t callbacks[MAX_CALLBACKS], code = family_callbacks(family, sample->graph, &first, callbacks);
	uint64_t tag_value = tag_read(sample->graph, &family->tag, &first);
	uint64_t kind =
		hash_pair(subject_key(subject) + objections + code, (uint64_t)source << 32 | family->tag_version);
	uint64_t key = hash_pair(kind + tag_value, shape);
	uint32_t id = map_get(&groups->by_key, key);
	uint64_t shapes = id ? 0 : map_get(&groups->shape_counts, kind);
	if (shapes >= MAX_SHAPES)
		id = map_get(&groups->by_key, key = kind + (uint8_t)tag_value);
	else if (!id)
		map_put(&groups->shape_counts, kind, shapes + 1);
	if (id)
		return id;
	struct group group = {.source = source,
	                      .start = sample->start,
	                      .tag_version = family->tag_version,
	                      .tag_value = tag_value,
	                      .code = code,
	                      .first = first};
	return add_group(groups, key, group, subject);
}

uint64_t groups_objections(struct groups *groups, const struct label *label, struct sample *sample)
{
	struct weigher weigher = groups->ranker->weigher;
	struct candidate supposed = candidate_of_label(label);
	weigher.looks_ahead = false;
	weigher.supposed = &supposed;
	weigher.supposed_object = sample->object;
	if (label->type->kind == TYPE_CHAR) // text must be text in each
		return label->evidence == EVIDENCE_INFERRED && !sample_text_at(sample, label->offset);
	return weigh_members(&weigher, label->type, sample, label->offset, sample->least).objections;
}

void groups_follow_parts(struct groups *groups, const struct subject *subject, const struct label *label)
{
	struct candidate whole = label ? candidate_of_label(label) : (struct candidate){0};
	for (const struct fact *fact = subject->facts; fact < subject->facts + subject->fact_count; fact++)
		if (fact->source != NO_SOURCE &&
		    (!label || candidate_relation(groups->ranker->weigher.catalog, &whole, fact->offset,
		                                  fact_type(fact, 0)) == RELATION_SPARE))
			writer_follow_part(groups->writer, subject->sample.object, fact);
}

// The majority vote of Boyer and Moore, which one target of the usual size and another label loses for good.
static void note_usual(struct source *source, const struct label *label, uint32_t id, const struct subject *subject)
{
	const struct graph *graph = subject->sample.graph;
	bool is_string = source->fact.type->kind == TYPE_CHAR;
	uint32_t object = subject->sample.object, size = is_string ? 0 : graph->objects->sizes[object];
	if (subject->fact_count != 1 || subject->facts[0].offset || source->usual_count < 0 ||
	    (is_string && graph_has_pointers(graph, object)))
		return;
	bool is_plain = label->type == source->fact.type && label->evidence == EVIDENCE_DECLARED &&
	                (is_string || (label->form == FORM_ONE && size != UNUSUAL_SIZE));
	if (source->usual_count && size == source->usual_size)
		source->usual_count = is_plain ? (int32_t)min_u64(source->usual_count + 1, MAX_TRUST) : -1;
	else if (source->usual_count)
		source->usual_count--;
	else if (is_plain) {
		source->usual_label = id;
		source->usual_size = size;
		source->usual_count = 1;
	}
}

static void write_member(struct groups *groups, struct group *group, struct subject *subject)
{
	const struct typing *typing = groups->writer->typing;
	const struct label *label = &typing->labels.items[group->label];
	uint32_t object = subject->sample.object;
	struct route route = {.source = group->source,
	                      .root = subject->fact_count ? subject->facts[0].root : NO_NODE};
	if (groups_has_met(groups, object))
		packed_set(&groups->group_of, object, 0);
	writer_label(groups->writer, object, group->label, route);
	note_usual(group_source(groups, group), label, group->label, subject);
	groups_follow_parts(groups, subject, label);
	uint64_t written = ++group->written;
	bool is_sure = label->evidence > EVIDENCE_INFERRED || group->round < ROUND_LAST;
	if (!is_sure || (written > ALWAYS_LEARNT && written & (written - 1)))
		return;
	struct lesson lesson = {.winner = candidate_of_label(label), .is_first_of_group = written == 1};
	lesson.is_named = candidate_claim(groups->ranker->weigher.catalog, &lesson.winner, subject, RELATION_SAME) >
	                  CLAIM_ADDRESS;
	habits_learn(groups->ranker->weigher.habits, &lesson, &subject->sample);
}

static void add_waiting(struct groups *groups, uint32_t id, uint32_t object)
{
	struct group *group = &groups->list.items[id];
	group->count++;
	packed_set(&groups->group_of, object, id);
	bitmap_set(groups->has_waited, object);
	vector_push(&group->members, object);
	if (!group->is_queued && group->count >= 2 * group->count_when_queued)
		groups_enqueue(groups, id, ROUND_CLEAR);
}

/** Returns the group that it waits in; 0 if it has got a label. */
static uint32_t place(struct groups *groups, struct subject *subject, uint64_t shape, uint32_t source)
{
	const struct typing *typing = groups->writer->typing;
	uint32_t id = find_group(groups, subject, shape, source, 0);
	const struct group *first = &groups->list.items[id];
	uint64_t objections =
		first->label ? groups_objections(groups, &typing->labels.items[first->label], &subject->sample) : 0;
	if (objections & ~first->objections)
		id = find_group(groups, subject, shape, source, objections);
	struct group *group = &groups->list.items[id];
	if (group->label) {
		group->count++;
		write_member(groups, group, subject);
		if (!(group->count & (group->count - 1)))
			votes_cast(&groups->votes, group, typing);
		return 0;
	}
	if (group->round > ROUND_DECLARED)
		groups_follow_parts(groups, subject, NULL);
	add_waiting(groups, id, subject->sample.object);
	return id;
}

void groups_place_again(struct groups *groups, uint32_t id)
{
	struct group *group = &groups->list.items[id];
	u32_vector members = group->members;
	uint32_t source = group->source;
	group->members = (u32_vector){0};
	group->count = 0;
	vector_each(member, &members) {
		struct subject subject;
		if (packed_get(&groups->group_of, *member) != id)
			continue;
		subject_open(groups->facts, *member, NULL, &subject);
		place(groups, &subject, shape_of(&subject), source);
	}
	vector_free(&members);
}

/** The fact that a label stands for, so that it can defend itself against a new one. */
static struct fact fact_of_label(const struct label *label)
{
	enum claim claim = label->evidence == EVIDENCE_EXACT      ? CLAIM_VTABLE
	                   : label->evidence == EVIDENCE_DECLARED ? CLAIM_DECLARED
	                                                          : CLAIM_ARM;
	return (struct fact){
		.type = label->type, .offset = label->offset, .holder = NO_NODE, .root = NO_NODE, .claim = claim};
}

uint32_t groups_add_fact(struct groups *groups, uint32_t object, const struct fact *fact)
{
	const struct label *label = typing_label(groups->writer->typing, object);
	if (!fact_store_wants(groups->facts, object, fact)) {
		if (!label->form && !fact_store_has(groups->facts, object, fact->offset, fact->type))
			writer_follow_part(groups->writer, object, fact);
		return 0;
	}
	if (label->form && !packed_get(&groups->facts->latest, object)) {
		struct fact earlier = fact_of_label(label);
		fact_store_add(groups->facts, object, &earlier);
	}
	struct subject subject;
	subject_open(groups->facts, object, fact, &subject);
	uint32_t source = subject.facts[0].source != NO_SOURCE ? subject.facts[0].source : fact->source;
	if (subject.fact_count == 1)
		family_note(groups_family(groups, source), &subject);
	uint32_t id = place(groups, &subject, shape_of(&subject), source);
	if (id || subject.fact_count > 1)
		fact_store_add(groups->facts, object, fact);
	return id;
}

/** All that decides the group of a block without facts. */
struct look {
	uint64_t shape;
	uint64_t key; // a hash of that, its size and its source; 0 if it has facts after all
};

static struct look look_of(const struct groups *groups, struct unreached block)
{
	struct subject subject;
	subject_open(groups->facts, block.object, NULL, &subject);
	uint64_t shape = shape_of(&subject);
	return (struct look){.shape = shape,
	                     .key = subject.fact_count ? 0
	                                               : hash_pair(subject_key(&subject) + block.source, shape)};
}

// In a stripped program these are nearly all blocks. So all threads look at them, and most then join the group of
// an earlier one that looks the same.
void groups_add_unreached(struct groups *groups, const struct unreached *blocks, size_t count)
{
	const struct graph *graph = groups->facts->graph;
	AUTO_FREE struct look *looks = NEW_ARRAY(struct look, count);
#pragma omp parallel for schedule(dynamic, SHAPES_IN_TASK) if (count > SHAPES_IN_TASK)
	for (size_t i = 0; i < count; i++) {
		if (count - i > LOOK_AHEAD)
			snapshot_prefetch(graph->heaps->snapshot,
			                  block_start(graph->objects, blocks[i + LOOK_AHEAD].object),
			                  SHAPE_WORDS * sizeof(uint64_t));
		looks[i] = look_of(groups, blocks[i]);
	}
	AUTO_MAP waiting_groups = {0}; // by key
	for (size_t i = 0; i < count; i++) {
		uint32_t id = looks[i].key ? map_get(&waiting_groups, looks[i].key) : 0;
		if (id) {
			add_waiting(groups, id, blocks[i].object);
			continue;
		}
		struct subject subject;
		subject_open(groups->facts, blocks[i].object, NULL, &subject);
		id = place(groups, &subject, looks[i].shape, blocks[i].source);
		// If it waits because it objects to a verdict, the next block may not object.
		if (id &&
		    !groups->list.items[find_group(groups, &subject, looks[i].shape, blocks[i].source, 0)].label)
			map_put(&waiting_groups, looks[i].key, id);
	}
}
