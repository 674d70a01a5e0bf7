// An object's fields with their values. Nested structs get rows of their own, and containers one row with a
// summary.
#include "debuginfo/variables.h"
#include "typing/bytes.h"
#include "typing/typing.h"

#include <inttypes.h>

enum {
	LONGEST_STRING = 200,
	ELEMENTS_SHOWN = 64,
	INNER_ELEMENTS_SHOWN = 8,
	MAX_FIELDS = 2000,
	MAX_NESTING = 8,
	BYTES_SHOWN = 32
};

/** The object or root that is being described. */
struct holder {
	struct typing *typing;
	const struct graph *graph;
	uint32_t node;
	const struct pointer *end; // of its pointers
};

struct description {
	struct holder holder;
	struct pool *pool;
	field_vector *fields;
};

static void add_quoted(const uint8_t *bytes, size_t length, bool is_cut, struct text *ret)
{
	text_add(ret, "\"");
	for (size_t i = 0; i < length; i++)
		text_add_part(ret, bytes[i] ? (const char *)&bytes[i] : "\\0", bytes[i] ? 1 : 2);
	text_add(ret, is_cut ? "\"..." : "\"");
}

/** Of `length` bytes, as many as are shown. */
static void add_quoted_start(const uint8_t *bytes, size_t length, struct text *ret)
{
	bool is_cut = length > LONGEST_STRING;
	add_quoted(bytes, is_cut ? utf8_start((const char *)bytes, LONGEST_STRING) : length, is_cut, ret);
}

static void describe_string(const struct holder *holder, uint64_t address, struct text *ret)
{
	uint8_t bytes[LONGEST_STRING + 1];
	size_t count = 0;
	while (count < sizeof bytes &&
	       program_read(holder->graph->heaps->program, address + count, &bytes[count], 1) && bytes[count])
		count++;
	add_quoted_start(bytes, count, ret);
}

static void describe_characters(const struct holder *holder, uint64_t offset, uint64_t size, struct text *ret)
{
	uint8_t bytes[LONGEST_STRING + 1];
	size_t count = min_u64(size, sizeof bytes);
	if (!graph_read(holder->graph, holder->node, offset, bytes, count))
		return;
	size_t length = strnlen((const char *)bytes, count);
	if (2 * text_length(bytes, length) >= length && (length || count < 2 || !bytes[1])) {
		add_quoted_start(bytes, length, ret);
		return;
	}
	for (size_t i = 0; i < min_u64(count, BYTES_SHOWN); i++)
		text_format(ret, "%s%02x", i ? " " : "", bytes[i]);
	text_add(ret, size > BYTES_SHOWN ? " ..." : "");
}

static void describe_pointer(const struct holder *holder, const struct type *target, uint64_t value,
                             struct text *ret)
{
	const struct heaps *heaps = holder->graph->heaps;
	uint32_t object = heaps_object_at(heaps, value);
	const struct symbol *symbol = object == NO_OBJECT ? program_symbol_at(heaps->program, value) : NULL;
	const struct label *label = object == NO_OBJECT ? NULL : typing_label(holder->typing, object);
	if (!value) {
		text_add(ret, "NULL");
		return;
	}
	text_format(ret, "0x%" PRIx64, value);
	uint8_t first;
	bool is_characters = target->kind == TYPE_CHAR ||
	                     (label && label->name && label->type && label->type->kind == TYPE_CHAR);
	if (is_characters && program_read(heaps->program, value, &first, 1)) {
		text_add(ret, " -> ");
		describe_string(holder, value, ret);
	} else if (label) {
		text_format(ret, " -> %s%s", value == block_address(&heaps->objects, object) ? "" : "inside ",
		            label->name ? label->name : "?");
	} else if (symbol) {
		text_format(ret, " -> %s", program_demangle(heaps->program, symbol->name));
	}
}

static void describe_scalar(const struct holder *holder, const struct member *member, struct text *ret)
{
	struct type *type = member->type;
	uint64_t value = member_value(holder->graph, holder->node, 0, member);
	const char *enumerator =
		type->kind == TYPE_ENUM ? type_enumerator(holder->typing->types, type, value) : NULL;
	union {
		uint64_t bits;
		double wide;
		float narrow;
	} number = {.bits = value};
	if (type->size > 8)
		describe_characters(holder, member->offset, type->size, ret);
	else if (type->kind == TYPE_POINTER)
		describe_pointer(holder, type->target, value, ret);
	else if (enumerator || (type->kind == TYPE_BOOL && value <= 1))
		text_add(ret, enumerator ? enumerator : value ? "true" : "false");
	else if (type->kind == TYPE_FLOAT)
		text_format(ret, "%g", type->size == 8 ? number.wide : number.narrow);
	else if (type->is_signed)
		text_format(ret, "%" PRId64,
		            sign_extend(value, member->bit_size ? member->bit_size : 8 * type->size));
	else
		text_format(ret, "%" PRIu64, value);
}

/** What the first owning pointer in the range points at; or 0. */
static uint64_t find_target(const struct holder *holder, uint64_t offset, uint64_t size)
{
	const struct graph *graph = holder->graph;
	for (const struct pointer *pointer = graph_pointer_from(graph, holder->node, offset);
	     pointer < holder->end && pointer_offset(graph, pointer) < offset + size; pointer++)
		if (!link_is_weak(pointer->link) || size == graph->word_size)
			return block_address(graph->objects, pointer->target);
	return 0;
}

static void add_row(struct description *description, const struct member *member, unsigned depth,
                    const struct text *value, bool is_leaf)
{
	bool is_vtable = starts_with(member->name, "_vptr");
	const char *name = is_vtable ? "(vtable)" : member->is_base ? "(base)" : member->name;
	vector_push(description->fields,
	            (struct field){.offset = member->offset,
	                           .name = name,
	                           .type = is_vtable ? NULL : member->type->name,
	                           .value = pool_intern(description->pool, text_string(value)),
	                           .target = is_leaf ? find_target(&description->holder, member->offset,
	                                                           member->type->size)
	                                             : 0,
	                           .depth = depth});
}

static void describe_member(struct description *description, const struct member *member, unsigned depth);

static void describe_elements(struct description *description, struct type *type, struct range range,
                              unsigned depth)
{
	uint64_t count = (range.end - range.start) / max_u64(type->size, 1),
		 most = depth ? INNER_ELEMENTS_SHOWN : ELEMENTS_SHOWN;
	for (uint64_t i = 0; i < min_u64(count, most); i++)
		describe_member(description,
		                &(struct member){.name = pool_format(description->pool, "[%" PRIu64 "]", i),
		                                 .type = type,
		                                 .offset = range.start + i * type->size},
		                depth);
	if (count > most)
		vector_push(description->fields, (struct field){.offset = range.start + most * type->size,
		                                                .name = pool_format(description->pool, "(%s more)",
		                                                                    human_count(count - most).text),
		                                                .depth = depth});
}

static void describe_parts(struct description *description, struct type *type, uint64_t offset, unsigned depth)
{
	bool is_made = layout_of(description->holder.typing->values, type)->is_storage && !type->origin.entry;
	members_each(member, description->holder.typing->types, type) {
		struct member inner = *member;
		inner.offset += offset;
		if (is_made && !starts_with(member->name, "_vptr"))
			inner.name = pool_format(description->pool, "(%s)", member->name);
		bool is_empty = type_is_record(member->type) &&
		                !type_composition(description->holder.typing->types, member->type)->members.count;
		if (!member->is_virtual_base && !is_empty)
			describe_member(description, &inner, depth);
	}
}

static void describe_text(const struct holder *holder, struct typed_value value, struct text *ret)
{
	AUTO_TEXT text = {0};
	bool is_cut = false;
	value_text(holder->typing->values, value, LONGEST_STRING, &text, &is_cut);
	add_quoted((const uint8_t *)text_string(&text), text.count, is_cut, ret);
}

static void describe_length(const struct contents *contents, struct text *ret)
{
	if (contents->length)
		text_format(ret, "%s element%s", human_count(contents->length).text, plural(contents->length));
	else if (contents->has_length)
		text_add(ret, "empty");
	if (contents->capacity > contents->length)
		text_format(ret, ", room for %s", human_count(contents->capacity).text);
}

static void describe_contents(const struct holder *holder, struct typed_value value,
                              const struct contents *contents, struct text *ret)
{
	const struct type *entry = contents->entry;
	switch (contents->kind) {
	case CONTENTS_TEXT:
		describe_text(holder, value, ret);
		break;
	case CONTENTS_ELEMENTS:
		describe_length(contents, ret);
		break;
	case CONTENTS_POINTER:
		describe_pointer(holder, entry, contents->address, ret);
		if (contents->owners)
			text_format(ret, ", %" PRIu64 " owner%s", contents->owners, plural(contents->owners));
		break;
	case CONTENTS_ARM:
		text_add(ret, entry ? contents->arm.name : "empty");
		break;
	case CONTENTS_ERASED:
		text_add(ret, !entry ? "empty" : entry->kind == TYPE_VOID ? "set" : entry->name);
		break;
	case CONTENTS_UNKNOWN:
		break;
	}
}

static void describe_container(struct description *description, const struct member *member, unsigned depth)
{
	const struct holder *holder = &description->holder;
	struct typed_value value = {.node = holder->node, .offset = member->offset, .type = member->type};
	struct contents contents;
	value_contents(holder->typing->values, value, &contents);
	AUTO_TEXT summary = {0};
	describe_contents(holder, value, &contents, &summary);
	add_row(description, member, depth, &summary, true);
	struct member held = {
		.name = "(value)", .type = contents.arm.type, .offset = member->offset + contents.arm.offset};
	if (held.type && type_composition(holder->typing->types, member->type)->has_variants)
		describe_parts(description, held.type, held.offset, depth + 1);
	else if (held.type && held.type->size)
		describe_member(description, &held, depth + 1);
}

static void describe_member(struct description *description, const struct member *member, unsigned depth)
{
	struct holder *holder = &description->holder;
	struct type *type = member->type;
	uint64_t span = graph_span(holder->graph, holder->node);
	if (description->fields->count >= MAX_FIELDS || depth > MAX_NESTING || member->offset >= span)
		return;
	if (layout_of(holder->typing->values, type)->is_closed) {
		describe_container(description, member, depth);
		return;
	}
	AUTO_TEXT value = {0};
	bool is_array = type->kind == TYPE_ARRAY, is_text = is_array && type->target->kind == TYPE_CHAR;
	struct range range = {member->offset,
	                      is_array && type->count > 1 ? min_u64(member->offset + type->size, span) : span};
	if (is_array && type->count == 1 && !is_text)
		range.end = min_u64(member->offset + type->size, span);
	if (is_text)
		describe_characters(holder, range.start, range.end - range.start, &value);
	else if (!is_array && !type_is_record(type))
		describe_scalar(holder, member, &value);
	add_row(description, member, depth, &value, !is_array && !type_is_record(type));
	if (is_array && !is_text)
		describe_elements(description, type->target, range, depth + 1);
	else if (type_is_record(type))
		describe_parts(description, type, member->offset, depth + 1);
}

// Without a type there are only words. Of a long object, those that are pointers are the interesting ones.
static void describe_words(struct description *description)
{
	const struct holder *holder = &description->holder;
	const struct graph *graph = holder->graph;
	uint64_t span = graph_span(graph, holder->node), word = graph->word_size;
	for (uint64_t offset = 0; offset + word <= span && description->fields->count < 4 * (size_t)ELEMENTS_SHOWN;
	     offset += word) {
		if (offset >= ELEMENTS_SHOWN * word) {
			const struct pointer *next = graph_pointer_from(graph, holder->node, offset);
			if (next == holder->end || next->slot == LAST_SLOT)
				return;
			offset = pointer_offset(graph, next);
		}
		AUTO_TEXT value = {0};
		uint64_t number = graph_word(graph, holder->node, offset);
		if (number < SMALLEST_PAGE)
			text_format(&value, "%" PRIu64, number);
		else
			describe_pointer(holder, holder->typing->types->void_type, number, &value);
		if (text_length((const uint8_t *)&number, word) == word) {
			text_add(&value, " ");
			add_quoted((const uint8_t *)&number, word, false, &value);
		}
		vector_push(description->fields,
		            (struct field){.offset = offset,
		                           .name = pool_format(description->pool, "[+%" PRIu64 "]", offset),
		                           .value = pool_intern(description->pool, value.items),
		                           .target = find_target(holder, offset, word)});
	}
}

static void describe_whole(struct description *description, struct type *type, uint64_t offset)
{
	if (type_is_record(type) && !layout_of(description->holder.typing->values, type)->is_closed)
		describe_parts(description, type, offset, 0);
	else
		describe_member(description, &(struct member){.name = "(value)", .type = type, .offset = offset},
		                0);
}

void typing_describe(struct typing *typing, uint32_t node, struct pool *pool, field_vector *ret)
{
	const struct graph *graph = typing->graph;
	struct description description = {.holder = {.typing = typing,
	                                             .graph = graph,
	                                             .node = node,
	                                             .end = graph->pointers.items + graph->first[node + 1]},
	                                  .pool = pool,
	                                  .fields = ret};
	const struct root *root = graph_root(graph, node);
	const struct label *label =
		root ? &(struct label){.type = root->type, .form = root->type ? FORM_ONE : FORM_NONE}
		     : typing_label(typing, node);
	struct heap *author = graph_runtime_type(graph, node)->author;
	const struct type_part *part = graph_runtime_type(graph, node)->parts;
	if (author && author->walker->describe) {
		author->walker->describe(author, node, pool, ret);
	} else if (part && !part->next) { // as where a plug-in has named a struct
		describe_whole(&description, part->type, part->offset);
	} else if (label->form <= FORM_PART || !label->type || !label->type->size || label->form == FORM_STORAGE) {
		describe_words(&description);
	} else if (label->form != FORM_ARRAY) {
		describe_whole(&description, label->type, label->offset);
	} else if (label->type->kind == TYPE_CHAR) {
		struct range used = typing_used_part(typing, node);
		describe_member(
			&description,
			&(struct member){.name = "(value)",
		                         .type = type_array_of(typing->types, label->type, used.end - used.start),
		                         .offset = used.start},
			0);
	} else {
		describe_elements(&description, label->type, typing_used_part(typing, node), 0);
	}
}
