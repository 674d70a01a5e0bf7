// The names that programs give to single objects. Nothing marks a string as a name, so only those count that
// look like an identifier and are not much else. Of a path, the last part counts.
#include "descriptions/describer.h"
#include "typing/bytes.h"

#include <ctype.h>

enum {
	SHORTEST_NAME = 4,
	LONGEST_NAME = 48,
	LONGEST_PATH = 120,
	LARGEST_NAMED = 16 << 10,
	BYTES_READ = 1024,
	LARGEST_HEADER = 32, // before the characters in a string's own block
	LARGEST_STRING_BLOCK = 128,
};

// Keys and tokens are made of the same characters, but have digits and capitals all through them.
static bool is_name(const char *text, size_t available)
{
	size_t length = strnlen(text, available), words = 1, letters = 0;
	bool has_lower_case = false; // which magic numbers lack
	if (length < SHORTEST_NAME || length == available || length > LONGEST_NAME ||
	    !isalpha((unsigned char)text[0]))
		return false;
	for (size_t i = 0; i < length; i++) {
		unsigned char character = text[i];
		if (!isalnum(character) && !strchr("_-.:/", character))
			return false;
		letters += isalpha(character) != 0;
		has_lower_case |= islower(character) != 0;
		words += i && islower((unsigned char)text[i - 1]) && isupper(character);
		words += i && isdigit((unsigned char)text[i - 1]) && isalpha(character);
	}
	return has_lower_case && 4 * letters >= 3 * length && SHORTEST_NAME * words <= length;
}

static const char *name_at(struct describer *describer, uint32_t object, uint64_t offset)
{
	char text[LONGEST_PATH + 1];
	size_t size = object_read(describer->graph, object, offset, (uint8_t *)text, sizeof text);
	bool is_word = size >= describer->graph->word_size &&
	               is_address(describer->graph, load_number(text, describer->graph->word_size));
	if (!size || is_word)
		return NULL;
	size_t length = strnlen(text, size);
	bool is_path = *text == '/' && text_length((const uint8_t *)text, length) == length;
	const char *name = is_path ? (const char *)memrchr(text, '/', length) + 1 : text;
	const char *quote = is_name(name, size - (name - text)) ? text_quote(&describer->pool, name) : NULL;
	return quote && is_path ? pool_format(&describer->pool, "*/%s", quote) : quote;
}

static const char *name_behind(struct describer *describer, uint32_t object, const struct pointer *pointer)
{
	const struct graph *graph = describer->graph;
	uint64_t depth = pointer_depth(graph, object, pointer);
	if (pointer->link == LINK_STALE || depth > LARGEST_HEADER ||
	    graph_span(graph, pointer->target) > LARGEST_STRING_BLOCK)
		return NULL;
	return name_at(describer, pointer->target, depth);
}

void describe_given_names(struct describer *describer, uint32_t object, name_vector *ret)
{
	const struct graph *graph = describer->graph;
	uint64_t span = graph_span(graph, object);
	for (uint64_t offset = 0; span <= LARGEST_NAMED && offset < min_u64(span, BYTES_READ); offset += 4) {
		const struct pointer *pointer = graph_pointer_at(graph, object, offset);
		bool follows_text = offset && isgraph((int)graph_number(graph, object, offset - 1, 1));
		const char *name = pointer        ? name_behind(describer, object, pointer)
		                   : follows_text ? NULL
		                                  : name_at(describer, object, offset);
		if (name)
			vector_push(ret, name);
	}
}
