// Puts the parts of a description together.
#include "descriptions/describer.h"

enum { OUTLYING_PART = 10 }; // a tenth of the sizes, at each end, does not count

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

static void add_sizes(const struct graph *graph, const struct sample *sample, struct text *ret)
{
	uint64_t sizes[SAMPLE_SIZE];
	for (size_t i = 0; i < sample->count; i++)
		sizes[i] = block_size(graph->objects, sample->objects[i]);
	qsort(sizes, sample->count, sizeof *sizes, compare_u64);
	size_t outliers = sample->count / OUTLYING_PART;
	struct short_text least = human_size(sizes[outliers]),
			  most = human_size(sizes[sample->count - 1 - outliers]);
	text_format(ret, " of %s", least.text);
	if (!equal(least.text, most.text))
		text_format(ret, " to %s", most.text);
}

struct description describe_objects(struct describer *describer, const uint32_t *objects, size_t count)
{
	struct description description = {.phrase = "blocks"};
	if (!count)
		return description;
	const struct graph *graph = describer->graph;
	struct sample sample = sample_of(objects, count);
	AUTO_TEXT sizes = {0}, details = {0};
	add_sizes(graph, &sample, &sizes);
	uint64_t record_size = sample_record_size(graph, &sample);
	const char *shape = record_size ? NULL : sample_shape(describer, &sample);
	const char *filling = shape ? NULL : sample_filling(graph, &sample);
	sample_label(describer, &sample, &description, &details);
	bool is_text = !record_size && filling == TEXT_FILLING;
	shape = is_text ? "text block" : shape;
	if (record_size)
		text_format(&details, " cut into records of %s", human_size(record_size).text);
	else if (filling && !is_text && !description.label)
		text_format(&details, " %s", filling);
	const char *noun = pool_format(&describer->pool, "%s%s", shape ? shape : "block", plural(count));
	description.phrase = pool_format(&describer->pool, "%s%s%s", noun, sizes.items, text_string(&details));
	if (shape || details.count)
		description.summary = pool_format(&describer->pool, "%s%s", noun, text_string(&details));
	return description;
}
