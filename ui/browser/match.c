#include "ui/browser/match.h"

#include <inttypes.h>
#include <stdio.h>

bool row_matches(const struct row *row, const char *text)
{
	if (!text)
		return true;
	if (row->is_heading)
		return false;
	char address[24] = "";
	if (row->address && !text[strspn(text, "0123456789abcdefx")])
		snprintf(address, sizeof address, "0x%" PRIx64, row->address);
	bool minds_case = false;
	for (const char *at = text; *at; at++)
		minds_case |= *at >= 'A' && *at <= 'Z';
	const char *parts[] = {row->name, row->note, row->value, address};
	for (size_t i = 0; i < LENGTH(parts); i++)
		if (parts[i] && (minds_case ? strstr(parts[i], text) : strcasestr(parts[i], text)))
			return true;
	return false;
}

static bool can_look_inside(struct item item, const struct row *row)
{
	return row->has_children && !item.kind->child->is_object;
}

bool holds_match(const struct outline *outline, struct item item, const char *text)
{
	VECTOR(struct item) pending = {0};
	u32_vector ids = {0};
	bool is_found = false;
	vector_push(&pending, item);
	while (pending.count && !is_found && !outline->progress->is_stopped) {
		item = vector_pop(&pending);
		ids.count = 0;
		item.kind->list(outline->page, item.id, &ids);
		for (size_t i = 0; i < ids.count && !is_found; i++) {
			struct item child = {.kind = item.kind->child, .id = ids.items[i]};
			struct row row = row_of(outline->page, child);
			is_found = row_matches(&row, text);
			if (can_look_inside(child, &row))
				vector_push(&pending, child);
		}
	}
	vector_free(&ids);
	vector_free(&pending);
	return is_found;
}

bool is_or_holds_match(const struct outline *outline, struct item item, const char *text)
{
	struct row row = row_of(outline->page, item);
	return row_matches(&row, text) || (can_look_inside(item, &row) && holds_match(outline, item, text));
}
