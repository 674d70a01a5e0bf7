#include "values/hints.h"

#include "base/files.h"
#include "debuginfo/type_names.h"
#include "values/description.h"

#include <ctype.h>
#include <errno.h>

enum { NEWEST_VERSION = 2 };

static const char *trimmed(struct pool *pool, const char *start, const char *end)
{
	while (start < end && isspace((unsigned char)*start))
		start++;
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	return pool_intern_part(pool, start, end - start);
}

/** The first or last place of the mark outside angle brackets; or NULL. */
static const char *find_mark(const char *text, const char *mark, bool last)
{
	const char *found = name_find_outside_arguments(text, mark);
	for (const char *next; last && found && (next = name_find_outside_arguments(found + 1, mark));)
		found = next;
	return found;
}

/** Cuts *text at the mark, and gives what follows it; NULL if there is no mark. */
static const char *split(struct pool *pool, const char **text, const char *mark, bool last)
{
	const char *at = find_mark(*text, mark, last);
	if (!at)
		return NULL;
	const char *rest = trimmed(pool, at + strlen(mark), at + strlen(at));
	*text = trimmed(pool, *text, at);
	return rest;
}

static bool parse_subject(struct pool *pool, const char *text, struct hint *hint)
{
	if (starts_with(text, "0x")) {
		char *end;
		hint->address = strtoull(text, &end, 16);
		return !*end && hint->address;
	}
	hint->tag = split(pool, &text, " when ", true);
	hint->tag_value = hint->tag ? split(pool, &hint->tag, "=", false) : NULL;
	hint->record = split(pool, &text, ">", true);
	hint->root = hint->record ? text : NULL;
	hint->record = hint->record ? hint->record : text;
	hint->field = split(pool, &hint->record, ".", false);
	return hint->field && *hint->field && *hint->record &&
	       (!hint->tag || (hint->tag_value && *hint->tag_value));
}

static bool parse_type(struct pool *pool, const char *text, struct hint *hint)
{
	hint->is_array = ends_with(text, "[]");
	const char *end = text + strlen(text) - (hint->is_array ? 2 : 0);
	for (; end > text && (end[-1] == '*' || end[-1] == ' '); end--)
		hint->stars += end[-1] == '*';
	hint->type = trimmed(pool, text, end);
	hint->member = split(pool, &hint->type, ".", false);
	return *hint->type && (!hint->member || *hint->member);
}

/** The line as it would be without what editors add: a byte order mark, a CR, tabs and runs of spaces. */
static const char *tidied(struct pool *pool, const char *line)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	AUTO_TEXT text = {0};
	for (const char *at = line + (starts_with(line, byte_order_mark) ? strlen(byte_order_mark) : 0); *at; at++)
		if (!isspace((unsigned char)*at))
			text_add_part(&text, at, 1);
		else if (text.count && at[1] && !isspace((unsigned char)at[1]))
			text_add(&text, " ");
	return pool_intern(pool, text_string(&text));
}

/** The colon after the headings, if the line begins a description; else NULL. */
static const char *find_colon(const char *line)
{
	const char *colon = find_mark(line, ":", false);
	while (colon && colon[1] == ':')
		colon = find_mark(colon + 2, ":", false);
	if (!colon || (colon[1] && !isspace((unsigned char)colon[1])))
		return NULL;
	// The name of a root may have a colon too, but then the line goes on as `ROOT > FIELD = TYPE`.
	const char *body = colon + 1 + strspn(colon + 1, " "), *equals = strstr(body, " = ");
	bool is_binding = starts_with(body, "let ") || starts_with(body, "type ");
	return equals && !is_binding && body + strcspn(body, ";\n") > equals ? NULL : colon;
}

static struct error *add_description(struct hints *hints, const char *text, bool checks)
{
	const char *colon = find_colon(text);
	struct hint hint = {.text = pool_intern_part(&hints->pool, text, strcspn(text, "\n")),
	                    .body = pool_intern(&hints->pool, colon + 1),
	                    .is_container = starts_with(text, "container ")};
	hint.headings = trimmed(&hints->pool, text + (hint.is_container ? strlen("container ") : 0), colon);
	AUTO_FREE char *fault = checks ? description_check(hint.body) : NULL;
	if (fault || !*hint.headings || !*hint.body)
		return error_new("'%s' is no hint: %s; write one as 'struct list: items holds count of capacity'",
		                 hint.text, fault ? fault : "it needs a type, a colon and a statement");
	vector_push(&hints->list, hint);
	return NULL;
}

static struct error *add_tidy(struct hints *hints, const char *text, bool checks)
{
	struct pool *pool = &hints->pool;
	if (!*text || *text == '#')
		return NULL;
	if (find_colon(text))
		return add_description(hints, text, checks);
	if (starts_with(text, "version ") && !strchr(text, '=')) {
		if (equal(text, "version 1") || equal(text, "version 2"))
			return NULL;
		return error_new(
			"hints of %s are newer than this heapinspect, which reads up to version %d; upgrade it",
			text, NEWEST_VERSION);
	}
	struct hint hint = {.text = pool_intern(pool, text)};
	const char *subject = hint.text, *type = split(pool, &subject, "=", true);
	if (!type || !parse_subject(pool, subject, &hint) || !parse_type(pool, type, &hint))
		return error_new("'%s' is no hint; write one as 'struct job.arg = struct request *'", hint.text);
	vector_push(&hints->list, hint);
	return NULL;
}

struct error *hints_add(struct hints *hints, const char *line)
{
	return add_tidy(hints, tidied(&hints->pool, line), true);
}

/** Takes a hint from the front of *rest: a line, and for a description the indented lines after it. */
static void take_hint(struct pool *pool, char **rest, unsigned *line_count, struct text *ret)
{
	bool is_description = false;
	do {
		const char *line = tidied(pool, strsep(rest, "\n"));
		++*line_count;
		if (!*line || *line == '#')
			continue;
		text_format(ret, "%s%s", !ret->count ? "" : ends_with(ret->items, ",") ? " " : "\n", line);
		is_description = is_description || ends_with(line, ",") || find_colon(line);
	} while (is_description && *rest && **rest && strchr(" \t\r\n#}", **rest));
}

/** On failure *line is where the hint begins. */
static struct error *add_lines(struct hints *hints, char *rest, bool checks, unsigned *line)
{
	for (unsigned line_count = 0; rest;) {
		AUTO_TEXT hint = {0};
		*line = line_count + 1;
		take_hint(&hints->pool, &rest, &line_count, &hint);
		TRY(add_tidy(hints, text_string(&hint), checks));
	}
	return NULL;
}

struct error *hints_read(struct hints *hints, const char *path)
{
	AUTO_TEXT text = {0};
	if (!file_read_text(&text, "%s", path))
		return error_new("cannot read the hints in %s: %s; check the path", path, strerror(errno));
	if (strlen(text_string(&text)) < text.count)
		return error_new("%s has zero bytes, as UTF-16 does; save the hints as UTF-8", path);
	size_t before = hints->list.count;
	unsigned line = 0;
	struct error *cause = add_lines(hints, text.items, true, &line);
	if (!cause && hints->list.count == before)
		vector_push(&hints->empty_files, pool_intern(&hints->pool, path));
	struct error *error = cause ? error_new("%s:%u: %s", path, line, error_message(cause)) : NULL;
	error_destroy(cause);
	return error;
}

void hints_add_trusted(struct hints *hints, const char *text)
{
	AUTO_FREE char *copy = string_copy(text);
	unsigned line;
	error_destroy(add_lines(hints, copy, false, &line));
}

void hints_free(struct hints *hints)
{
	vector_free(&hints->list);
	vector_free(&hints->empty_files);
	pool_free(&hints->pool);
}
