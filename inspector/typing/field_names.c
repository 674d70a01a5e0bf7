// Names for where a pointer is in its holder, as a person writes them. The members of containers and of a standard
// library's types are passed over, so the first node of a map is at ".orders", not at
// ".orders._M_t._M_impl._M_header._M_parent". An entry of a map has a ".key" and a ".value", and the members of the
// value go by their own names.
#include "base/text.h"
#include "typing/typing.h"

#include <ctype.h>
#include <inttypes.h>

/** In an untyped object of more than this, offsets would make too many names. */
enum { LARGEST_WITH_OFFSETS = 256 };

enum style { STYLE_NAME, STYLE_PLACE, STYLE_DECLARATION };

static bool is_pair(const struct type *type)
{
	return starts_with(type->name, "std::pair<") ||
	       (type->language == LANGUAGE_RUST && *type->name == '(' && type->composition.members.count == 2);
}

// A hint can name a member of a node in C, such as `struct _GList.data`.
static bool shows_members(const struct layout *layout, enum style style)
{
	bool is_hidden =
		layout->is_storage &&
		(style != STYLE_DECLARATION || layout->type->language != LANGUAGE_C || !layout->type->origin.entry);
	return !layout->is_closed && !is_hidden && !type_is_library(layout->type);
}

// Rust calls the members of a tuple __0 and so on, and gcc a coroutine's local `name` in its frame `name_1_2`.
static void add_member_name(const struct type *record, const char *name, enum style style, struct text *path)
{
	name += record->language == LANGUAGE_RUST && starts_with(name, "__") ? strlen("__") : 0;
	size_t length = strlen(name);
	bool is_frame = style != STYLE_DECLARATION && ends_with(record->name, ".Frame");
	for (unsigned numbers = 0; is_frame && numbers < 2; numbers++) {
		const char *mark = memrchr(name, '_', length);
		length = mark && mark > name && isdigit((unsigned char)mark[1]) ? (size_t)(mark - name) : length;
	}
	text_format(path, ".%.*s", (int)length, name);
}

/** `is_entry` tells that the value lies in a container's table. */
static const char *name_in_type(struct typing *typing, struct type *type, uint64_t offset, enum style style,
                                bool is_entry)
{
	AUTO_TEXT path = {0};
	const struct type *declarer = NULL;
	size_t declared_from = 0;
	bool is_value = false;
	for (unsigned depth = 0; depth < MAX_TYPE_DEPTH && (type->kind == TYPE_ARRAY || type_is_record(type));
	     depth++) {
		if (type->kind == TYPE_ARRAY) {
			uint64_t size = max_u64(type->target->size, 1);
			if (style == STYLE_PLACE)
				text_format(&path, "[%" PRIu64 "]", offset / size);
			else if (style == STYLE_NAME && !path.count && !type_is_record(type->target))
				text_add(&path, "[]");
			offset %= size;
			type = type->target;
			continue;
		}
		const struct layout *layout = layout_of(typing->values, type);
		struct member part;
		if (!layout_part_at(typing->values, type, offset, &part))
			break;
		if (is_entry && is_pair(type) && !part.is_base) {
			is_value = equal(part.name, "second") || equal(part.name, "__1");
			text_add(&path, is_value ? "" : ".key");
		} else if (layout->is_storage && equal(part.name, "key")) {
			text_add(&path, ".key");
		} else if (*part.name && !part.is_base && shows_members(layout, style)) {
			bool is_nameable = type->kind == TYPE_STRUCT && !strchr(type->name, '{') && !is_pair(type);
			declared_from = is_nameable ? path.count : declared_from;
			declarer = is_nameable ? type : declarer;
			add_member_name(type, part.name, style, &path);
		}
		is_entry = (layout->is_storage || (is_entry && part.is_base)) && !path.count;
		offset -= part.offset;
		type = part.type;
	}
	if (style != STYLE_DECLARATION)
		return pool_intern(&typing->pool, is_value && !path.count ? ".value" : text_string(&path));
	return declarer ? pool_format(&typing->pool, "%s%s", declarer->name, path.items + declared_from) : "";
}

static const char *cached_name(struct typing *typing, struct type *type, uint64_t offset, enum style style,
                               bool is_entry)
{
	if (type->kind == TYPE_ARRAY && type->target->size && style != STYLE_PLACE)
		offset %= type->target->size;
	uint64_t key = hash_pair((uint64_t)type->id << 3 | (uint64_t)is_entry << 2 | style, offset);
	const char *name = map_get_pointer(&typing->field_names, key);
	if (!name) {
		name = name_in_type(typing, type, offset, style, is_entry);
		map_put_pointer(&typing->field_names, key, name);
	}
	return name;
}

static const char *name_in_object(struct typing *typing, const struct label *label, uint64_t offset,
                                  enum style style)
{
	if (label->form < FORM_ARRAY)
		return cached_name(typing, label->type, offset, style, false);
	uint64_t size = max_u64(label->type->size, 1);
	const char *name = cached_name(typing, label->type, offset % size, style, label->form == FORM_STORAGE);
	if (style == STYLE_PLACE)
		return pool_format(&typing->pool, "[%" PRIu64 "]%s", offset / size, name);
	return *name || style == STYLE_DECLARATION ? name : "[]";
}

static const char *name_field(struct typing *typing, uint32_t holder, const struct pointer *pointer,
                              enum style style)
{
	const struct graph *graph = typing->graph;
	const struct notes *notes = &graph->heaps->notes;
	const struct root *root = graph_root(graph, holder);
	uint64_t offset = pointer_offset(graph, pointer);
	const struct label *label = root ? NULL : typing_label(typing, holder);
	if (root && root->type)
		return cached_name(typing, root->type, offset, style, false);
	if (label && label->name && label->type && label->type->size && offset >= label->offset)
		return name_in_object(typing, label, offset - label->offset, style);
	const struct runtime_type *noted = graph_runtime_type(graph, holder);
	for (const struct type_part *part = noted->parts; part; part = part->next)
		if (offset - part->offset < part->type->size)
			return cached_name(typing, part->type, offset - part->offset, style, false);
	if (style == STYLE_DECLARATION)
		return "";
	if (root && pointer->is_precise)
		return notes->via_names.items[pointer->slot];
	struct heap *author = noted->author;
	const char *name = author && author->walker->name_reference
	                           ? author->walker->name_reference(author, holder, offset)
	                           : NULL;
	if (name)
		return pool_intern(&typing->pool, name);
	if (root && (root->size <= graph->word_size || root->rank == RANK_RAW))
		return "";
	if (style == STYLE_NAME && graph_span(graph, holder) > LARGEST_WITH_OFFSETS)
		return "[]";
	uint64_t key = hash_number(offset);
	if (!map_get(&typing->field_names, key))
		map_put_pointer(&typing->field_names, key, pool_format(&typing->pool, "[+%" PRIu64 "]", offset));
	return map_get_pointer(&typing->field_names, key);
}

// Equal names must be equal pointers, for the tree to merge by them.
const char *typing_field_name(struct typing *typing, uint32_t holder, const struct pointer *pointer)
{
	const char *name = name_field(typing, holder, pointer, STYLE_NAME);
	return !*name ? "" : equal(name, "[]") ? "[]" : name;
}

const char *typing_field_place(struct typing *typing, uint32_t holder, const struct pointer *pointer)
{
	return name_field(typing, holder, pointer, STYLE_PLACE);
}

const char *typing_field_declaration(struct typing *typing, uint32_t holder, const struct pointer *pointer)
{
	const char *name = name_field(typing, holder, pointer, STYLE_DECLARATION);
	return *name ? name : NULL;
}
