// The runs of text in an object, as `strings` would print them. Characters may also lie at even distances: in
// UTF-16 or UTF-32, or in cells that have a colour or other attributes beside each.
#include "descriptions/describer.h"
#include "typing/bytes.h"

#include <ctype.h>

enum {
	SHORTEST_RUN = 4,
	EXCERPT_LENGTH = 384,
	LONGEST_TAIL = 64,
	LONGEST_HEADER = 32,
	LONGEST_TARGET = 96,
	MOST_TARGETS = 32,
	WIDEST_CELL = 16,
	SHORTEST_RUN_OF_CELLS = 10,
	CELLS_JUDGED = 32,
};

struct run {
	size_t length, width; // in characters, and the bytes of each
};

// Several bytes of an address can be printable, and they are the same in every object.
static void blank_addresses(const struct graph *graph, uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at + graph->word_size <= size; at += graph->word_size)
		if (is_address(graph, load_number(bytes + at, graph->word_size)))
			memset(bytes + at, 0, graph->word_size);
}

/** The number of ASCII characters at that distance that all have the same bytes between them. */
static size_t count_cells(const uint8_t *bytes, size_t size, size_t width)
{
	size_t length = 1;
	for (const uint8_t *cell = bytes + width; cell < bytes + size && length < EXCERPT_LENGTH; cell += width) {
		if (!text_length(cell, 1) || memcmp(cell - width + 1, bytes + 1, width - 1) != 0)
			break;
		length++;
	}
	return length;
}

// An array of numbers is a row of cells too. Those that are all printable seldom read as words, or they are sorted.
static bool reads_as_words(const uint8_t *bytes, struct run run)
{
	size_t letters = 0, falls = 0;
	for (size_t i = 1; i < run.length; i++) {
		letters += islower(bytes[i * run.width]) != 0;
		falls += bytes[i * run.width] < bytes[(i - 1) * run.width];
	}
	return letters >= run.length / 3 && falls >= run.length / 5 && falls < run.length - run.length / 5;
}

static bool begins_cells(const uint8_t *bytes, size_t size, size_t width)
{
	if (width == 2 && !bytes[1])
		return count_cells(bytes, min_u64(size, SHORTEST_RUN * width), width) == SHORTEST_RUN;
	if (!isalnum(bytes[0]) || bytes[width] == bytes[0])
		return false;
	struct run run = {.length = count_cells(bytes, min_u64(size, CELLS_JUDGED * width), width), .width = width};
	return run.length >= SHORTEST_RUN_OF_CELLS && reads_as_words(bytes, run);
}

static struct run find_run(const uint8_t *bytes, size_t size)
{
	struct run run = {.length = text_length(bytes, min_u64(size, EXCERPT_LENGTH)), .width = 1};
	for (size_t width = 2; run.length == 1 && width <= WIDEST_CELL && width < size; width++)
		if (begins_cells(bytes, size, width))
			return (struct run){.length = count_cells(bytes, size, width), .width = width};
	return run;
}

static void add_run(const uint8_t *bytes, struct run run, struct text *ret)
{
	for (size_t i = 0; i < run.length && ret->count < EXCERPT_LENGTH; i++)
		text_add_part(ret, bytes[i * run.width] == '\r' ? "\n" : (const char *)&bytes[i * run.width], 1);
}

static void add_runs(const uint8_t *bytes, size_t size, bool is_cut, struct text *ret)
{
	for (size_t at = 0; at < size && ret->count < EXCERPT_LENGTH; at++) {
		if (!bytes[at])
			continue;
		struct run run = find_run(bytes + at, size - at);
		if (is_cut && !at && run.width == 1 &&
		    run.length > LONGEST_TAIL) { // leave room for strings that begin
			size_t whole = text_length(bytes, size);
			at = whole < size ? whole - LONGEST_TAIL : 0;
			run.length = whole < size ? LONGEST_TAIL : run.length;
		}
		if (run.length >= SHORTEST_RUN) {
			text_add(ret, is_cut && !ret->count && text_length(bytes, at) == at ? CUT : "\n");
			add_run(bytes + at, run, ret);
		}
		at += run.length ? (run.length - 1) * run.width : 0;
	}
}

static void end_excerpt(struct text *excerpt)
{
	text_add(excerpt, excerpt->count >= EXCERPT_LENGTH ? CUT : "\n");
}

bool take_excerpt(const struct graph *graph, uint32_t object, uint64_t offset, struct text *ret)
{
	uint8_t bytes[BYTES_SEARCHED];
	bool has_only_leftovers = lone_string_form(graph, object) == STRING_APART;
	size_t size = has_only_leftovers ? 0 : object_read(graph, object, offset, bytes, sizeof bytes);
	bool is_blank = !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
	blank_addresses(graph, bytes, is_blank ? 0 : size);
	add_runs(bytes, is_blank ? 0 : size, offset, ret);
	end_excerpt(ret);
	return !is_blank;
}

// Only a string's own header may lie before it. What follows its end is another's, in a table of strings.
static void add_target(const struct graph *graph, uint32_t target, uint64_t depth, struct text *ret)
{
	uint8_t bytes[LONGEST_HEADER + LONGEST_TARGET];
	size_t size = object_read(graph, target, depth, bytes, sizeof bytes);
	if (size && isalpha(*bytes) && depth && isalpha((int)graph_number(graph, target, depth - 1, 1)))
		return; // the middle of a word
	if (depth % graph->word_size == 0)
		blank_addresses(graph, bytes, size);
	for (size_t at = 0; at < min_u64(size, LONGEST_HEADER + 1); at++) {
		struct run run = {.length = text_length(bytes + at, size - at), .width = 1};
		if (run.length < SHORTEST_RUN)
			continue;
		text_add(ret, "\n");
		add_run(bytes + at, run, ret);
		text_add(ret, at + run.length == sizeof bytes ? CUT : "");
		return;
	}
}

void take_excerpt_of_targets(const struct graph *graph, uint32_t object, struct text *ret)
{
	size_t count = 0;
	pointers_each(pointer, graph, object) {
		if (pointer->slot == LAST_SLOT || count++ == MOST_TARGETS || ret->count >= EXCERPT_LENGTH)
			break;
		if (pointer->link != LINK_STALE && lone_string_form(graph, pointer->target) != STRING_APART)
			add_target(graph, pointer->target, pointer_depth(graph, object, pointer), ret);
	}
	end_excerpt(ret);
}
