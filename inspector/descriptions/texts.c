// The text that a group of objects shares, with `*` for the parts that vary.
//
// Each object gives an excerpt: its runs of text, one a line, as `strings` would print them. So it does not matter
// at which offset the text lies, nor whose string type it is. The anchor is the earliest few characters that many
// excerpts have. From there they are read side by side. Where they disagree the pattern gets a `*`, and it goes on
// at the next piece that nearly all of them have. If the objects are large and their beginnings share nothing,
// excerpts from all over them are tried.
#include "descriptions/describer.h"
#include "typing/bytes.h"

#include <ctype.h>

enum {
	SHORTEST_PATTERN = 4,
	MOST_WINDOWS = 1024, // that are tried in large objects
	FEWEST_SHARING = 3,
	SHARING_PERCENT = 40, // of the excerpts have the anchor
	MINORITY_PERCENT = 10,
	SHORTEST_MINORITY_TEXT = 5, // a few share a shorter one by chance
	MOST_TEXTS = 4,
	AGREEING_PERCENT = 80, // of the excerpts with the anchor have each character of the pattern
	LINE_ANCHOR = 4,       // characters, with the line break before them
	INNER_ANCHOR = 6,
	RESUMING_PIECE = 4,
	LONGEST_PATTERN = 80,
	MOST_REPEATS = 16, // of one character
	LONGEST_QUOTE = 24,
	MOST_LEAD_BYTES = 3,
	SHORT_PATTERN = 10,
	SHORTEST_WORD = 3,
};

struct excerpts {
	struct text list[SAMPLE_SIZE];
	size_t count;
};

static bool ends_run(char character)
{
	return character == '\n' || character == CUT[0] || !character;
}

static bool is_in_run(const char *at, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (ends_run(at[i]))
			return false;
	return true;
}

/** Punctuation counts as a word, and a number does not. */
static bool begins_word(const char *at)
{
	bool continues_character = (*at & 0xc0) == 0x80;
	return !isdigit((unsigned char)*at) && at[-1] != CUT[0] && !continues_character &&
	       !(isalnum((unsigned char)*at) && isalnum((unsigned char)at[-1]));
}

struct anchor {
	char text[INNER_ANCHOR + 1];
	size_t length;
	size_t excerpts, last_excerpt;
	size_t distance; // from the starts of the excerpts, summed
};

static size_t anchor_length(const struct text *excerpt, size_t at)
{
	const char *text = excerpt->items + at;
	if (*text == '\n')
		return is_in_run(text + 1, LINE_ANCHOR - 1) ? LINE_ANCHOR : 0;
	// A length before the text may be printable.
	bool is_second = at >= 2 && text[-2] == '\n' && !isdigit((unsigned char)*text);
	return at && is_in_run(text, INNER_ANCHOR) && (is_second || begins_word(text)) ? INNER_ANCHOR : 0;
}

// How lines begin says more than what they have somewhere inside.
static size_t anchor_weight(const struct anchor *anchor)
{
	return anchor->excerpts * (anchor->length == LINE_ANCHOR ? 3 : 2);
}

/** Its length is 0 if there is none. */
static struct anchor find_anchor(const struct excerpts *excerpts, size_t needed)
{
	VECTOR(struct anchor) anchors = {0};
	AUTO_MAP numbers = {0};
	size_t heaviest = 0;
	for (size_t i = 0; i < excerpts->count; i++) {
		const struct text *excerpt = &excerpts->list[i];
		for (size_t at = 0; at < excerpt->count; at++) {
			size_t length = anchor_length(excerpt, at);
			if (!length)
				continue;
			uint64_t key = load_number(excerpt->items + at, length);
			if (!map_get(&numbers, key)) {
				memcpy(vector_push(&anchors, (struct anchor){.length = length})->text,
				       excerpt->items + at, length);
				map_put(&numbers, key, anchors.count);
			}
			struct anchor *anchor = &anchors.items[map_get(&numbers, key) - 1];
			if (anchor->excerpts && anchor->last_excerpt == i)
				continue;
			anchor->excerpts++;
			anchor->last_excerpt = i;
			anchor->distance += at;
			heaviest = max_u64(heaviest, anchor_weight(anchor));
		}
	}
	struct anchor best = {0};
	vector_each(anchor, &anchors)
		if (anchor->excerpts >= needed && is_share(anchor_weight(anchor), heaviest, AGREEING_PERCENT) &&
		    (!best.length || anchor->distance * best.excerpts < best.distance * anchor->excerpts))
			best = *anchor;
	vector_free(&anchors);
	return best;
}

/** A place in each of the excerpts that still agree with the pattern. */
struct cursors {
	const char *list[SAMPLE_SIZE];
	size_t count, needed;
};

/** Moves the cursors past the character that they agree on, and returns it; 0 if they do not. */
static char read_together(struct cursors *cursors)
{
	size_t votes[UINT8_MAX + 1] = {0}, kept = 0;
	char agreed = 0;
	for (size_t i = 0; i < cursors->count; i++)
		if (++votes[(uint8_t)*cursors->list[i]] >= cursors->needed)
			agreed = *cursors->list[i];
	if (!agreed)
		return 0;
	for (size_t i = 0; i < cursors->count; i++)
		if (*cursors->list[i] == agreed)
			cursors->list[kept++] = cursors->list[i] + 1;
	cursors->count = kept;
	return agreed;
}

/** Moves the cursors to the next piece that enough of their runs have. False if there is none. */
static bool resume(struct cursors *cursors)
{
	for (const char *piece = cursors->list[0]; !ends_run(*piece); piece++) {
		if (!is_in_run(piece, RESUMING_PIECE) || !begins_word(piece))
			continue;
		struct cursors found = {.needed = cursors->needed};
		for (size_t i = 0; i < cursors->count && cursors->count - i + found.count >= found.needed; i++) {
			const char *rest = cursors->list[i];
			found.list[found.count] = memmem(rest, strcspn(rest, "\n\1"), piece, RESUMING_PIECE);
			found.count += found.list[found.count] != NULL;
		}
		if (found.count >= found.needed) {
			*cursors = found;
			return true;
		}
	}
	return false;
}

// That numbers begin alike is an accident of their range. A character that is cut in two goes as well.
static void add_star(struct text *pattern)
{
	size_t length = text_length((const uint8_t *)text_string(pattern), pattern->count);
	while (length && isdigit((unsigned char)pattern->items[length - 1]))
		length--;
	text_truncate(pattern, length);
	text_add(pattern, ends_with(text_string(pattern), "*") ? "" : "*");
}

static void align(const struct excerpts *excerpts, const struct anchor *anchor, struct text *ret)
{
	bool begins_line = anchor->text[0] == '\n';
	struct cursors cursors = {0};
	for (size_t i = 0; i < excerpts->count; i++) {
		const char *found = strstr(excerpts->list[i].items, anchor->text);
		if (found)
			cursors.list[cursors.count++] = found + begins_line;
	}
	cursors.needed = max_u64((cursors.count * AGREEING_PERCENT + 99) / 100, FEWEST_SHARING);
	text_add(ret, begins_line ? "" : "*");
	for (size_t repeats = 0; ret->count < LONGEST_PATTERN && repeats < MOST_REPEATS;) {
		char next = read_together(&cursors);
		repeats = ret->count && next == *vector_last(ret) ? repeats + 1 : 1;
		if (next == '\n')
			return;
		if (!ends_run(next)) {
			text_add_part(ret, &next, 1);
			continue;
		}
		add_star(ret);
		if (next || !resume(&cursors))
			return;
	}
	add_star(ret);
}

static bool is_letter(char character)
{
	return isalpha((unsigned char)character) || character & 0x80;
}

// Binary data can be valid UTF-8, but with control characters, with letters of ever other alphabets, or with one or
// two that are in no word.
static bool is_noise(const struct text *pattern)
{
	uint32_t lead_bytes = 0; // of characters of two bytes
	size_t beyond_ascii = 0, lower_case = 0;
	vector_each(character, pattern) {
		if (*character == '\v' || *character == '\f')
			return true;
		lead_bytes |= (*character & 0xe0) == 0xc0 ? 1U << (*character & 0x1f) : 0;
		beyond_ascii += (*character & 0xc0) == 0xc0;
		lower_case += islower((unsigned char)*character) != 0;
	}
	return __builtin_popcount(lead_bytes) > MOST_LEAD_BYTES ||
	       (beyond_ascii && beyond_ascii <= (lead_bytes ? 2 : 1) && lower_case < SHORTEST_PATTERN);
}

// Copies of one key or certificate share their few printable bytes, but those are seldom spelt like a word or a
// name.
static bool is_jumble(const struct text *pattern)
{
	const char *text = text_string(pattern);
	size_t length = 0, run = 0, longest = 0, odd = 0;
	for (const char *at = text; *at; at++) {
		bool goes_on =
			at > text && (islower((unsigned char)*at) ? run != 0 : isupper((unsigned char)at[-1]));
		run = *at & 0x80 ? run + 1 : !isalpha((unsigned char)*at) ? 0 : goes_on ? run + 1 : 1;
		longest = max_u64(longest, run);
		length += *at != '*';
		odd += !is_letter(*at) && !isdigit((unsigned char)*at) && !strchr("*_-./:= ", *at);
	}
	return length < SHORT_PATTERN && longest < SHORTEST_WORD && (odd || longest < 2);
}

// Binary data has printable bytes too, but seldom letters in a row. The bytes of a number such as 0.7 are "ffffff".
static bool has_words(const struct text *pattern)
{
	for (size_t i = 1, repeats = 1; i < pattern->count; i++) {
		const char *at = pattern->items + i;
		repeats = *at == at[-1] ? repeats + 1 : 1;
		if (is_letter(*at) && is_letter(at[-1]) && (repeats == 1 || repeats > sizeof(uint64_t)))
			return pattern->count >= SHORTEST_PATTERN && !is_noise(pattern) && !is_jumble(pattern);
	}
	return false;
}

static void drop_runs(struct text *excerpt, const char *with)
{
	for (char *found = excerpt->items; (found = strstr(found, with));) {
		found += *found == '\n';
		while (!ends_run(found[-1]))
			found--;
		while (!ends_run(*found))
			*found++ = '\n';
	}
}

/** Uses the excerpts up. Each pattern comes from the runs that had no part in the earlier ones. */
static void find_patterns(struct excerpts *excerpts, bool with_minorities, struct pool *pool, name_vector *ret)
{
	size_t all = excerpts->count, before = ret->count;
	size_t needed = max_u64(all * (with_minorities ? MINORITY_PERCENT : SHARING_PERCENT) / 100, FEWEST_SHARING);
	for (size_t round = 0; round < MOST_TEXTS && (with_minorities || ret->count == before); round++) {
		struct anchor anchor = find_anchor(excerpts, needed);
		if (!anchor.length)
			break;
		AUTO_TEXT pattern = {0};
		align(excerpts, &anchor, &pattern);
		bool is_minority = anchor.excerpts < all * SHARING_PERCENT / 100;
		if (has_words(&pattern) && (!is_minority || pattern.count >= SHORTEST_MINORITY_TEXT))
			vector_push(ret, pool_intern(pool, pattern.items));
		for (size_t i = 0; i < all; i++)
			drop_runs(&excerpts->list[i], anchor.text);
	}
	while (excerpts->count)
		text_free(&excerpts->list[--excerpts->count]);
}

static void find_texts(struct describer *describer, struct sample sample, bool with_minorities, name_vector *ret)
{
	const struct graph *graph = describer->graph;
	struct excerpts excerpts = {0};
	uint64_t bytes = 0;
	size_t before = ret->count;
	for (size_t i = 0; i < sample.count; i++) {
		take_excerpt(graph, sample.objects[i], 0, &excerpts.list[excerpts.count++]);
		bytes += graph_span(graph, sample.objects[i]);
	}
	find_patterns(&excerpts, with_minorities, &describer->pool, ret);
	if (ret->count > before || bytes <= sample.count * BYTES_SEARCHED)
		return;
	// Excerpts that overlap would agree on anything. Most of a large buffer may not have been used yet.
	size_t turns = min_u64(bytes / BYTES_SEARCHED / 2, MOST_WINDOWS),
	       rounds = (turns + sample.count - 1) / sample.count;
	size_t stride = (turns + SAMPLE_SIZE - 1) / SAMPLE_SIZE | 1;
	for (size_t first = 0; first < stride; first++) {
		for (size_t turn = first; turn < turns && excerpts.count < SAMPLE_SIZE; turn += stride) {
			uint32_t object = sample.objects[turn % sample.count];
			uint64_t part = graph_span(graph, object) / rounds;
			uint64_t offset = turn / sample.count * part + hash_number(turn + 1) % (part / 2 + 1);
			struct text *excerpt = &excerpts.list[excerpts.count];
			if (take_excerpt(graph, object, align_down(offset, sizeof(uint64_t)), excerpt))
				excerpts.count++;
			else
				text_free(excerpt);
		}
	}
	find_patterns(&excerpts, with_minorities, &describer->pool, ret);
}

const char *describe_text(struct describer *describer, const uint32_t *objects, size_t count)
{
	name_vector texts = {0};
	find_texts(describer, sample_of(objects, count), false, &texts);
	const char *text = texts.count ? texts.items[0] : NULL;
	vector_free(&texts);
	return text;
}

void describe_texts(struct describer *describer, const uint32_t *objects, size_t count, name_vector *ret)
{
	find_texts(describer, sample_of(objects, count), true, ret);
}

void describe_target_texts(struct describer *describer, const uint32_t *objects, size_t count, name_vector *ret)
{
	struct sample sample = sample_of(objects, count);
	struct excerpts excerpts = {0};
	for (size_t i = 0; i < sample.count; i++)
		take_excerpt_of_targets(describer->graph, sample.objects[i], &excerpts.list[excerpts.count++]);
	find_patterns(&excerpts, true, &describer->pool, ret);
}

// The lines of a log begin with the time, where a quote would have to stop.
static const char *skip_leading_numbers(const char *text)
{
	const char *rest = text;
	for (size_t length;
	     (length = strspn(rest, "0123456789*-+:.,/[]()<>TZ")) && isblank((unsigned char)rest[length]);)
		rest += length + strspn(rest + length, " \t");
	return rest;
}

static bool has_two_letters(const char *text, size_t length)
{
	char first = 0;
	for (size_t i = 0; i < length; i++) {
		if (first && is_letter(text[i]) && text[i] != first)
			return true;
		first = is_letter(text[i]) ? text[i] : first;
	}
	return false;
}

static bool is_magic_number(const char *text)
{
	size_t capitals = 0;
	for (const char *at = text; *at; at++)
		capitals += isupper((unsigned char)*at) != 0;
	return strlen(text) == sizeof(uint32_t) && capitals >= 2 && !strchr(text, '*');
}

static size_t quotable_length(const char *text)
{
	size_t length = strcspn(text, ":=0123456789");
	length += text[length] == ':' || text[length] == '=';
	return text_length((const uint8_t *)text, min_u64(length, LONGEST_QUOTE));
}

// A file's name says more than the first of its folders, where a quote would have to stop.
static const char *skip_folders(const char *text)
{
	const char *name = *text == '/' && !strpbrk(text, ":=? ") ? strrchr(text, '/') : NULL;
	const char *extension = name ? strrchr(name, '.') : NULL;
	return extension && isalpha((unsigned char)extension[1]) && name >= text + quotable_length(text) &&
	                       has_two_letters(name, quotable_length(name))
	               ? name
	               : text;
}

const char *text_quote(struct pool *pool, const char *text)
{
	const char *start = skip_folders(skip_leading_numbers(text));
	size_t length = quotable_length(start);
	if (length < SHORTEST_WORD || !has_two_letters(start, length) || is_magic_number(text))
		return NULL;
	return pool_format(pool, "%s%.*s%s", start > text ? "*" : "", (int)length, start,
	                   start[length] && start[length - 1] != '*' ? "*" : "");
}
