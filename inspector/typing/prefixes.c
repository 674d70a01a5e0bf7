// A wrapper around malloc may keep the size before what it hands out, and `new[]` keeps the count there.
#include "typing/typer.h"

enum { LARGEST_PREFIX = 32, USUAL_AFTER = 8, MOST_BALANCE = 100, NODES_SURVEYED = 1024, POINTERS_SURVEYED = 4 };

/** `counted` is the size of what a count in the last word would count; or 0. */
static bool has_prefix(const struct typer *typer, uint32_t object, uint64_t length, uint64_t counted,
                       struct room *ret)
{
	unsigned word = typer->graph->word_size;
	if (!length || length > LARGEST_PREFIX || length % word)
		return false;
	struct room room = typer_room(typer, object, length);
	for (uint64_t at = 0; at < length; at += word) {
		uint64_t value = graph_word(typer->graph, object, at);
		uint64_t sizes[] = {value, value - length, at + word == length ? value * counted : 0};
		for (size_t i = 0; value <= room.most + length && i < LENGTH(sizes); i++) {
			if (sizes[i] >= room.least && sizes[i] <= room.most) {
				*ret = (struct room){sizes[i] - min_u64(sizes[i] - 1, i == 2 ? 0 : word - 1),
				                     sizes[i]};
				return true;
			}
		}
	}
	return false;
}

// The majority vote of Boyer and Moore.
static void vote(struct typer *typer, uint64_t length)
{
	if (!typer->prefix_votes)
		typer->usual_prefix = length;
	typer->prefix_votes += typer->usual_prefix == length ? 1 : -1;
}

bool typer_follows_prefix(struct typer *typer, const struct fact *fact, struct room *ret)
{
	const struct type *type = fact->type;
	uint64_t counted = type->language == LANGUAGE_CXX && type_is_record(type) ? type->size : 0;
	struct room room;
	bool seems_to = has_prefix(typer, fact->object, fact->offset, counted, &room) && room.most >= type->size;
	// Among many counters before an inner member, a few happen to equal the size.
	struct step_notes *step = fact->visit ? fact->visit->notes : NULL;
	if (step && abs(step->prefix_balance) < MOST_BALANCE)
		step->prefix_balance += seems_to ? 1 : -1;
	bool is_usual = typer->prefix_votes >= USUAL_AFTER && fact->offset == typer->usual_prefix;
	if (!seems_to || (step && step->prefix_balance < 0 && !is_usual))
		return false;
	*ret = room;
	vote(typer, fact->offset);
	return true;
}

void typer_survey_prefixes(struct typer *typer)
{
	const struct graph *graph = typer->graph;
	unsigned with[LARGEST_PREFIX + 1] = {0}, without[LARGEST_PREFIX + 1] = {0};
	for (uint64_t node = 0; node < graph->node_count; node += graph->node_count / NODES_SURVEYED + 1) {
		unsigned count = 0;
		pointers_each(pointer, graph, node) {
			if (++count > POINTERS_SURVEYED)
				break;
			struct room room;
			uint64_t depth = pointer_depth(graph, node, pointer);
			if (depth && depth <= LARGEST_PREFIX && depth % graph->word_size == 0)
				(has_prefix(typer, pointer->target, depth, 0, &room) ? with : without)[depth]++;
		}
	}
	for (unsigned length = 0; length <= LARGEST_PREFIX; length++) {
		if (with[length] > without[length] && with[length] > typer->prefix_votes) {
			typer->usual_prefix = length;
			typer->prefix_votes = with[length];
		}
	}
}

uint64_t typer_usual_prefix(const struct typer *typer, uint32_t object, struct room *ret)
{
	bool has_it = typer->prefix_votes >= USUAL_AFTER && has_prefix(typer, object, typer->usual_prefix, 0, ret);
	return has_it ? typer->usual_prefix : 0;
}
