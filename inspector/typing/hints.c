// Reading hints. hinted.c applies them.
#include "typing/hints.h"

#include "base/files.h"

#include <ctype.h>
#include <errno.h>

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
	const char *found = NULL;
	unsigned depth = 0;
	for (const char *at = text; *at && (last || !found); at++) {
		if (!depth && starts_with(at, mark))
			found = at;
		depth += *at == '<';
		depth -= *at == '>' && depth;
	}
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

struct error *hints_add(struct hints *hints, const char *line)
{
	struct pool *pool = &hints->pool;
	struct hint hint = {tidied(pool, line)};
	if (!*hint.text || *hint.text == '#' || equal(hint.text, "version 1"))
		return NULL;
	if (starts_with(hint.text, "version ") && !strchr(hint.text, '='))
		return error_new("hints of %s are newer than this heapinspect, which reads version 1; upgrade it",
		                 hint.text);
	const char *subject = hint.text, *type = split(pool, &subject, "=", true);
	if (!type || !parse_subject(pool, subject, &hint) || !parse_type(pool, type, &hint))
		return error_new("'%s' is no hint; write one as 'struct job.arg = struct request *'", hint.text);
	vector_push(&hints->list, hint);
	return NULL;
}

struct error *hints_read(struct hints *hints, const char *path)
{
	AUTO_TEXT text = {0};
	if (!file_read_text(&text, "%s", path))
		return error_new("cannot read the hints in %s: %s; check the path", path, strerror(errno));
	char *rest = text.items;
	for (unsigned number = 1; rest; number++) {
		struct error *cause = hints_add(hints, strsep(&rest, "\n"));
		if (cause) {
			struct error *error = error_new("%s:%u: %s", path, number, error_message(cause));
			error_destroy(cause);
			return error;
		}
	}
	return NULL;
}

void hints_free(struct hints *hints)
{
	vector_free(&hints->list);
	pool_free(&hints->pool);
}
