#include "typing/facts/prefixes.h"

enum { LONGEST_PREFIX = 64, FEWEST_PREFIXES = 8, NODES_SURVEYED = 1024, POINTERS_SURVEYED = 4 };

bool sample_skip_prefix(struct sample *sample, struct prefix prefix)
{
	uint64_t end = sample_number(sample, prefix.size_offset, sizeof(uint32_t)) +
	               (prefix.counts_itself ? 0 : prefix.length);
	if (end <= prefix.length || end < sample_least_with_spare(sample) || end > sample->most)
		return false;
	sample->start = prefix.length;
	sample->least = max_u64(end - sample->graph->word_size + 1, prefix.length + 1); // the wrapper may round up
	sample->most = end;
	return true;
}

enum { LENGTHS = LONGEST_PREFIX / sizeof(uint32_t) + 1 };

/** Counts pointers that lead a little way into a block, by that length and by the prefixes that would explain it.
 */
struct survey {
	unsigned all[LENGTHS];
	unsigned explained[LENGTHS][LENGTHS][2];
};

static struct prefix prefix_at(unsigned length, unsigned place, bool counts_itself)
{
	return (struct prefix){.length = length * sizeof(uint32_t),
	                       .size_offset = place * sizeof(uint32_t),
	                       .counts_itself = counts_itself};
}

static void survey_target(struct survey *survey, const struct graph *graph, uint32_t object, unsigned length)
{
	struct sample sample;
	survey->all[length]++;
	for (unsigned form = 0; form < 2 * length; form++) {
		sample_open(graph, object, &sample);
		uint64_t least = sample.least;
		survey->explained[length][form / 2][form % 2] +=
			sample_skip_prefix(&sample, prefix_at(length, form / 2, form % 2)) && sample.most >= least;
	}
}

struct prefix prefixes_survey(const struct graph *graph)
{
	struct survey survey = {0};
	for (uint64_t node = 0; node < graph->node_count; node += graph->node_count / NODES_SURVEYED + 1) {
		unsigned count = 0;
		pointers_each(pointer, graph, node) {
			if (++count > POINTERS_SURVEYED)
				break;
			uint64_t depth = pointer_depth(graph, node, pointer);
			// malloc's old links lead to the last word of a block, where the next chunk begins.
			if (depth && depth <= LONGEST_PREFIX && depth % graph->word_size == 0 &&
			    depth + graph->word_size < graph_span(graph, pointer->target))
				survey_target(&survey, graph, pointer->target, depth / sizeof(uint32_t));
		}
	}
	struct prefix usual = {0};
	unsigned most = FEWEST_PREFIXES - 1;
	for (unsigned length = 1; length < LENGTHS; length++) {
		for (unsigned form = 0; form < 2 * length; form++) {
			unsigned count = survey.explained[length][form / 2][form % 2];
			if (count > most && 2 * count > survey.all[length]) {
				most = count;
				usual = prefix_at(length, form / 2, form % 2);
			}
		}
	}
	return usual;
}
