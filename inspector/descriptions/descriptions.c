// Puts the parts of a description together.
#include "descriptions/describer.h"

enum {
	OUTLYING_PART = 10,   // a tenth of the sizes, at each end, does not count
	STEPS_FOR_TEXT = 3,   // from the objects to the text that they lead to
	GROUPS_FOR_TEXT = 40, // that are tried on the way
	HOLDING_PERCENT = 40, // of a group have the member by which the next is reached
	MOST_MEMBERS = 32,    // an object with more pointers is taken for an array
};

struct describer *describer_create(struct typing *typing)
{
	struct describer *describer = NEW(struct describer);
	*describer = (struct describer){
		.typing = typing, .graph = typing->graph, .program = typing->graph->heaps->program};
	return describer;
}

void describer_destroy(struct describer *describer)
{
	if (!describer)
		return;
	map_free(&describer->referents);
	pool_free(&describer->pool);
	free(describer);
}

static int compare_sizes(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void add_sizes(const struct graph *graph, const struct sample *sample, struct text *ret)
{
	uint64_t sizes[SAMPLE_SIZE];
	for (size_t i = 0; i < sample->count; i++)
		sizes[i] = block_size(graph->objects, sample->objects[i]);
	qsort(sizes, sample->count, sizeof *sizes, compare_sizes);
	size_t outliers = sample->count / OUTLYING_PART;
	struct short_text least = human_size(sizes[outliers]),
			  most = human_size(sizes[sample->count - 1 - outliers]);
	text_format(ret, " of %s", least.text);
	if (!equal(least.text, most.text))
		text_format(ret, " to %s", most.text);
}

/** Objects that are reached in the same way from those that are being described. */
struct group {
	struct sample sample;
	unsigned steps;
};

struct search {
	const struct graph *graph;
	struct group groups[GROUPS_FOR_TEXT];
	size_t count;
	struct map seen;
};

static void add_target(struct search *search, uint32_t target, struct group *group)
{
	if (group->sample.count < SAMPLE_SIZE && map_claim(&search->seen, target))
		group->sample.objects[group->sample.count++] = target;
}

static void add_group(struct search *search, const struct group *group, size_t tried)
{
	if (search->count < GROUPS_FOR_TEXT && is_share(group->sample.count, tried, HOLDING_PERCENT))
		search->groups[search->count++] = *group;
}

// What all of them point at is one object, and so makes no group.
static void follow_members(struct search *search, const struct group *from)
{
	for (uint64_t slot = 0; slot < MEMBER_WORDS; slot++) {
		struct group group = {.steps = from->steps + 1};
		for (size_t i = 0; i < from->sample.count; i++) {
			const struct pointer *pointer = graph_pointer_at(search->graph, from->sample.objects[i],
			                                                 slot * search->graph->word_size);
			if (pointer)
				add_target(search, pointer->target, &group);
		}
		add_group(search, &group, from->sample.count);
	}
}

static size_t count_pointers(const struct graph *graph, uint32_t object)
{
	return graph->first[object + 1] - graph->first[object];
}

// An array of records leads both to other records and to strings.
static void follow_elements(struct search *search, const struct group *from)
{
	const struct graph *graph = search->graph;
	struct group leaves = {.steps = from->steps + 1}, others = leaves;
	for (size_t turn = 0; turn < 4 * (size_t)SAMPLE_SIZE; turn++) {
		uint32_t object = from->sample.objects[turn % from->sample.count];
		if (!graph_has_pointers(graph, object))
			continue;
		size_t chosen = graph->first[object] + hash_number(turn + 1) % count_pointers(graph, object);
		uint32_t target = graph->pointers.items[chosen].target;
		add_target(search, target, graph_has_pointers(graph, target) ? &others : &leaves);
	}
	add_group(search, &leaves, MOST_MEMBERS);
	add_group(search, &others, MOST_MEMBERS);
}

static uint64_t mean_size(const struct graph *graph, const struct sample *sample)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < sample->count; i++)
		sum += block_size(graph->objects, sample->objects[i]);
	return sum / sample->count;
}

// Of several texts, the one in the largest blocks explains most. Each step away counts against it.
static bool find_nearby_text(struct describer *describer, const struct sample *sample, struct text *ret)
{
	const struct graph *graph = describer->graph;
	AUTO_FREE struct search *search = NEW(struct search);
	search->graph = graph;
	search->groups[search->count++] = (struct group){.sample = *sample};
	for (size_t i = 0; i < sample->count; i++)
		map_claim(&search->seen, sample->objects[i]);
	uint64_t best = 0;
	for (const struct group *group = search->groups; group < search->groups + search->count; group++) {
		uint64_t weight = mean_size(graph, &group->sample) << (STEPS_FOR_TEXT - group->steps);
		AUTO_TEXT text = {0};
		if (group->steps && weight > best && sample_text(graph, &group->sample, &text) &&
		    text_quote(&describer->pool, text.items)) {
			best = weight;
			text_truncate(ret, 0);
			text_add(ret, text.items);
		}
		if (group->steps == STEPS_FOR_TEXT)
			continue;
		if (count_pointers(graph, group->sample.objects[group->sample.count / 2]) > MOST_MEMBERS)
			follow_elements(search, group);
		else
			follow_members(search, group);
	}
	map_free(&search->seen);
	return best;
}

static void add_text(struct describer *describer, const struct sample *sample, enum text_scope scope,
                     struct description *description)
{
	AUTO_TEXT text = {0};
	bool is_own = sample_text(describer->graph, sample, &text);
	if (!is_own && !(scope == TEXT_NEARBY && find_nearby_text(describer, sample, &text)))
		return;
	description->text = pool_intern(&describer->pool, text.items);
	description->quote = text_quote(&describer->pool, text.items);
	if (description->quote)
		description->quote_clause = pool_format(&describer->pool, " %s \"%s\"",
		                                        is_own ? "holding" : "leading to", description->quote);
}

struct description describe_objects(struct describer *describer, const uint32_t *objects, size_t count,
                                    enum text_scope scope)
{
	struct description description = {.phrase = "blocks", .quote_clause = ""};
	if (!count)
		return description;
	const struct graph *graph = describer->graph;
	struct sample sample = sample_of(objects, count);
	if (scope != TEXT_WITHHELD)
		add_text(describer, &sample, scope, &description);

	AUTO_TEXT sizes = {0}, details = {0};
	add_sizes(graph, &sample, &sizes);
	uint64_t record_size = sample_record_size(graph, &sample);
	const char *shape = record_size ? NULL : sample_shape(describer, &sample);
	const char *filling = shape ? NULL : sample_filling(graph, &sample);
	description.has_label = sample_label(describer, &sample, &details);
	if (record_size)
		text_format(&details, " cut into records of %s", human_size(record_size).text);
	else if (filling && !description.has_label && !(description.quote && equal(filling, "text")))
		text_format(&details, " full of %s", filling);
	const char *noun = pool_format(&describer->pool, "%s%s", shape ? shape : "block", plural(count));
	description.phrase = pool_format(&describer->pool, "%s%s%s", noun, sizes.items, text_string(&details));
	if (shape || details.count)
		description.summary = pool_format(&describer->pool, "%s%s", noun, text_string(&details));
	return description;
}
