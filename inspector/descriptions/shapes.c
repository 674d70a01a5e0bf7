// How objects are linked, from their pointers alone. A member is a link if it leads to an object like its holder,
// whose member at that offset does so again. Which links undo each other then tells a list from a tree.
#include "descriptions/describer.h"

enum {
	MAX_LINKS = 8,
	NEARLY_ALL = 90, // percent
	MOST = 75,
	SOME = 20,
	FEW = 4,
	LONGEST_RING = 1 << 16,
	FEWEST_SLOTS = 32, // of an array of pointers
	FEWEST_POINTERS = 12,
	SLOTS_READ = 512,
};

struct link {
	uint64_t offset;
	size_t used; // by how many of the sample
};

struct links {
	const struct graph *graph;
	const struct sample *sample;
	struct link list[MAX_LINKS];
	size_t count;
};

static uint32_t follow(const struct graph *graph, uint32_t object, uint64_t offset)
{
	const struct pointer *pointer = object == NO_OBJECT ? NULL : graph_pointer_at(graph, object, offset);
	return pointer ? pointer->target : NO_OBJECT;
}

/** How many of the sample use the member as a link; 0 if it is none. */
static size_t count_link(const struct graph *graph, const struct sample *sample, uint64_t offset)
{
	size_t used = 0, alike = 0, chained = 0;
	for (size_t i = 0; i < sample->count; i++) {
		uint32_t first = sample->objects[i], second = follow(graph, first, offset);
		if (second == NO_OBJECT)
			continue;
		uint32_t third = follow(graph, second, offset), fourth = follow(graph, third, offset);
		bool goes_on = third != NO_OBJECT && third != first;
		bool ends = !graph_word(graph, second, offset);
		used++;
		chained += goes_on;
		// Nodes that end in a string or a payload differ in size, and only a longer chain shows them alike.
		alike += graph_span(graph, first) == graph_span(graph, second)
		                 ? goes_on || ends
		                 : goes_on && fourth != NO_OBJECT && fourth != second;
	}
	bool is_link = is_share(used, sample->count, SOME) && is_share(alike, used, MOST) &&
	               is_share(chained, sample->count, FEW);
	return is_link ? used : 0;
}

static bool leads_back(const struct links *links, const struct link *there, const struct link *back)
{
	size_t returns = 0;
	for (size_t i = 0; i < links->sample->count; i++) {
		uint32_t object = links->sample->objects[i];
		returns +=
			follow(links->graph, follow(links->graph, object, there->offset), back->offset) == object;
	}
	return is_share(returns, there->used, NEARLY_ALL);
}

static bool is_ring(const struct links *links, const struct link *link)
{
	uint32_t start = links->sample->objects[0], object = start;
	for (size_t step = 0; object != NO_OBJECT && step < LONGEST_RING; step++) {
		object = follow(links->graph, object, link->offset);
		if (object == start)
			return true;
	}
	return false;
}

// libstdc++ has the colour, the parent and the children. libc++ has the children, the parent and the colour.
static bool is_standard_tree(const struct links *links, const struct link *parent)
{
	uint64_t word = links->graph->word_size;
	bool is_gnu = parent == &links->list[0] && parent->offset == word && links->list[2].offset == 3 * word;
	bool is_llvm = parent == &links->list[2] && parent->offset == 2 * word;
	for (size_t i = 0; i < links->sample->count; i++)
		if (graph_number(links->graph, links->sample->objects[i], is_gnu ? 0 : 3 * word, 1) > 1)
			return false;
	return is_gnu || is_llvm;
}

static const char *name_two_way_links(const struct links *links)
{
	const char *list = NULL;
	for (const struct link *back = links->list; back < links->list + links->count; back++) {
		size_t children = 0;
		for (const struct link *link = links->list; link < links->list + links->count; link++) {
			if (link == back || !leads_back(links, link, back))
				continue;
			if (!leads_back(links, back, link))
				children++;
			else if (!list)
				list = is_ring(links, link) ? "ring node" : "doubly linked node";
		}
		if (children >= 2)
			return is_standard_tree(links, back) ? "std::map or std::set node" : "tree node";
	}
	return list;
}

static const char *name_links(const struct graph *graph, const struct sample *sample)
{
	struct links links = {.graph = graph, .sample = sample};
	const struct link *fullest = links.list;
	for (uint64_t slot = 0; slot < MEMBER_WORDS && links.count < MAX_LINKS; slot++) {
		struct link link = {.offset = slot * graph->word_size};
		link.used = count_link(graph, sample, link.offset);
		if (!link.used)
			continue;
		links.list[links.count++] = link;
		fullest = link.used > fullest->used ? &links.list[links.count - 1] : fullest;
	}
	const char *name = name_two_way_links(&links);
	if (name || !links.count)
		return name;
	if (is_share(fullest->used, sample->count, MOST))
		return is_ring(&links, fullest) ? "ring node" : "list node";
	return links.count == 1 ? "chained node" : "tree node";
}

enum table_kind { NO_TABLE, POINTER_ARRAY, HASH_TABLE, TABLE_KINDS };

// A large struct has many pointers too, but to all sorts of things. Hashing leaves gaps of all lengths.
static enum table_kind examine_table(const struct graph *graph, uint32_t object)
{
	uint64_t word = graph->word_size;
	uint8_t bytes[SLOTS_READ * sizeof(uint64_t)];
	size_t slots = object_read(graph, object, 0, bytes, SLOTS_READ * word) / word, filled = 0;
	for (size_t slot = 0; slot < slots; slot++)
		filled += load_number(bytes + slot * word, word) != 0;
	size_t pointers = 0, alike = 0, uneven = 0;
	const struct pointer *first = graph_pointer_from(graph, object, 0);
	for (const struct pointer *at = first, *end = graph_pointer_from(graph, object, slots * word); at < end;
	     at++) {
		if (pointers++ < 2)
			continue;
		alike += graph_span(graph, at->target) == graph_span(graph, at[-1].target) ||
		         (!graph_has_pointers(graph, at->target) && !graph_has_pointers(graph, at[-1].target));
		uneven += at->slot - at[-1].slot != at[-1].slot - at[-2].slot;
	}
	if (slots < FEWEST_SLOTS || pointers < FEWEST_POINTERS || !is_share(pointers, filled, NEARLY_ALL) ||
	    (slots < SLOTS_READ && !is_share(alike, pointers, MOST)))
		return NO_TABLE;
	return is_share(uneven, pointers, SOME) ? HASH_TABLE : POINTER_ARRAY;
}

// A pointer to the characters, their number, and 16 bytes that have either them or the capacity.
enum string_form lone_string_form(const struct graph *graph, uint32_t object)
{
	enum { INLINE_BYTES = 16 };
	uint64_t word = graph->word_size, size = 2 * word + INLINE_BYTES;
	if (graph_span(graph, object) < size || heaps_smallest_request(graph->heaps, object) > size)
		return NO_STRING;
	uint64_t length = graph_word(graph, object, word), capacity = graph_word(graph, object, 2 * word);
	if (graph_word(graph, object, 0) == graph_start(graph, object) + 2 * word)
		return length < INLINE_BYTES && !graph_number(graph, object, 2 * word + length, 1) ? STRING_INLINE
		                                                                                   : NO_STRING;
	const struct pointer *text = graph_pointer_at(graph, object, 0);
	bool fits = text && text->is_start && capacity >= INLINE_BYTES && length <= capacity &&
	            capacity < graph_span(graph, text->target) &&
	            capacity + 1 >= heaps_smallest_request(graph->heaps, text->target);
	return fits && !graph_number(graph, text->target, length, 1) ? STRING_APART : NO_STRING;
}

const char *sample_shape(const struct describer *describer, const struct sample *sample)
{
	size_t votes[TABLE_KINDS] = {0}, strings = 0;
	for (size_t i = 0; i < sample->count; i++)
		strings += lone_string_form(describer->graph, sample->objects[i]) != NO_STRING;
	if (is_share(strings, sample->count, MOST))
		return "string header";
	for (size_t i = 0; i < sample->count; i++)
		if (graph_has_pointers(describer->graph, sample->objects[i]))
			votes[examine_table(describer->graph, sample->objects[i])]++;
	if (is_share(votes[POINTER_ARRAY] + votes[HASH_TABLE], sample->count, MOST))
		return votes[HASH_TABLE] > votes[POINTER_ARRAY] ? "hash table" : "pointer array";
	return name_links(describer->graph, sample);
}
