#include "ui/browser/names.h"

#include "base/ranges.h"
#include "debuginfo/type_names.h"

#include <ctype.h>
#include <wchar.h>

#define DOTS "..."

enum { DOTS_WIDTH = sizeof DOTS - 1, DEEPEST_FOLD = 16, SHORTEST_STEM = 4 };

/** The length of the first character, with its width in *ret. */
static size_t next_character(const char *text, size_t *ret)
{
	uint32_t character;
	size_t length = utf8_decode(text, strnlen(text, 4), &character);
	int width = length > 1 ? wcwidth((wchar_t)character) : 1;
	*ret = width < 0 ? 1 : width;
	return length ? length : 1;
}

size_t cells_in(const char *text)
{
	size_t cells = 0;
	for (size_t width; *text; cells += width)
		text += next_character(text, &width);
	return cells;
}

size_t bytes_that_fit(const char *text, size_t width)
{
	size_t bytes = 0;
	while (text[bytes]) {
		size_t cells, length = next_character(text + bytes, &cells);
		if (cells > width)
			break;
		width -= cells;
		bytes += length;
	}
	return bytes;
}

static bool fits(const struct text *text, size_t width)
{
	return !text_string(text)[bytes_that_fit(text_string(text), width)];
}

static void replace(struct text *text, size_t start, size_t end, const char *with)
{
	AUTO_FREE char *rest = string_copy(text->items + end);
	text_truncate(text, start);
	text_add(text, with);
	text_add(text, rest);
}

/** Appends what is between the brackets of each list of arguments that lies at that depth in a part of the name. */
static void find_lists(const char *name, struct range part, unsigned level, range_vector *ret)
{
	for (uint64_t at = part.start; at < part.end; at++) {
		if (name[at] != '<')
			continue;
		struct range list = {at + 1, name_after_arguments(name + at) - name - 1};
		if (name[list.end] != '>') // as in operator<
			continue;
		if (level > 1)
			find_lists(name, list, level - 1, ret);
		else if (list.end - list.start > DOTS_WIDTH)
			vector_push(ret, list);
		at = list.end;
	}
}

/** Folds the lists of arguments at one depth, from the last, until the name fits. */
static void fold_arguments(struct text *name, unsigned level, size_t width)
{
	range_vector lists = {0};
	find_lists(name->items, (struct range){0, name->count}, level, &lists);
	for (; lists.count && !fits(name, width); lists.count--)
		replace(name, vector_last(&lists)->start, vector_last(&lists)->end, DOTS);
	vector_free(&lists);
}

static void drop_namespaces(struct text *name, size_t width)
{
	for (size_t from = 0; !fits(name, width);) {
		const char *colons = strstr(name->items + from, "::");
		if (!colons)
			return;
		size_t end = colons - name->items, start = end;
		while (start && (isalnum((unsigned char)name->items[start - 1]) || name->items[start - 1] == '_'))
			start--;
		from = start < end ? start : end + 2;
		if (start < end)
			replace(name, start, end + 2, "");
	}
}

static void cut_before(struct text *text, const char *ending, size_t width)
{
	size_t tail = DOTS_WIDTH + strlen(ending);
	bool has_room = width > tail;
	text_truncate(text, bytes_that_fit(text->items, has_room ? width - tail : width));
	if (has_room)
		text_format(text, DOTS "%s", ending);
}

void shorten_text(struct text *text, size_t width)
{
	if (!fits(text, width))
		cut_before(text, "", width);
}

void shorten_name(struct text *name, size_t width)
{
	static const char *const endings[] = {" node", " buckets", " block", " map", "[]"};
	for (unsigned level = DEEPEST_FOLD; level && !fits(name, width); level--)
		fold_arguments(name, level, width);
	drop_namespaces(name, width);
	for (size_t i = 0; i < LENGTH(endings) && !fits(name, width); i++)
		if (ends_with(name->items, endings[i]) && width >= SHORTEST_STEM + DOTS_WIDTH + strlen(endings[i]))
			cut_before(name, endings[i], width);
	shorten_text(name, width);
}

void shorten_sentence(struct text *sentence, size_t width)
{
	size_t clause = sentence->count;
	int depth = 0;
	for (size_t at = 0; at < sentence->count; at++) {
		const char *rest = sentence->items + at;
		depth += strchr("<(", *rest) ? 1 : strchr(">)", *rest) && depth ? -1 : 0;
		clause = !depth && (starts_with(rest, ", ") || starts_with(rest, "; ")) ? at : clause;
	}
	if (!fits(sentence, width) && clause >= width / 2)
		text_truncate(sentence, clause);
	shorten_name(sentence, width);
}

void shorten_start(struct text *text, size_t width)
{
	if (fits(text, width) || width <= DOTS_WIDTH)
		return;
	size_t cells = cells_in(text->items), start = 0;
	for (size_t dropped; cells > width - DOTS_WIDTH; cells -= dropped)
		start += next_character(text->items + start, &dropped);
	replace(text, 0, start, DOTS);
}

void shorten_path(struct text *path, size_t width)
{
	drop_namespaces(path, width);
	if (fits(path, width) || width <= DOTS_WIDTH)
		return;
	shorten_start(path, width + 1);
	const char *field = strchr(path->items + DOTS_WIDTH, '.');
	if (field && field[1])
		replace(path, DOTS_WIDTH, field + 1 - path->items, "");
	shorten_start(path, width);
}
