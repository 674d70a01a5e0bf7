// A container's storage is followed with the reader of typed values: its arrays, and its nodes as far as their own
// links go. Whatever lies inside an entry is the entry's business, even if it is another map of the same type.
#include "fields/map_entries.h"

enum { REMEMBERED_TARGETS = 8, MOST_NAMED = 64, DEEPEST_TABLE = 4, LONGEST_STRUCT_KEY = 4 };

// A string or a vector has several pointers to one buffer, close together.
uint64_t bytes_held_by(struct ownership *ownership, uint32_t node, struct range part)
{
	const struct graph *graph = ownership->graph;
	const struct pointer *first = graph_pointer_from(graph, node, part.start),
			     *end = graph_pointer_from(graph, node, part.end);
	uint64_t bytes = 0;
	for (const struct pointer *pointer = first; pointer < end; pointer++) {
		bool is_new = !link_is_weak(pointer->link);
		for (ptrdiff_t back = 1; is_new && back <= REMEMBERED_TARGETS && back <= pointer - first; back++)
			is_new = pointer[-back].target != pointer->target || link_is_weak(pointer[-back].link);
		uint32_t place = is_new ? ownership_place(ownership, pointer->target) : 0;
		if (place && ownership->dominators[place] == ownership_place(ownership, node))
			bytes += ownership_retained(ownership, place);
	}
	return bytes;
}

struct walk {
	const struct entry_visitor *visitor;
	struct values *values;
	struct type *entry;
	struct member key;
	VECTOR(struct value_run) pending;
	struct map seen;
	struct map entry_offsets; // by type id: two more than the offset of the entry in it, or 1 if it has none
	uint32_t node;            // that is being read, and the entry in it
	struct range inside;
	struct field_value datum;
};

/** Whether the type is the entry's, or a slot or a node with one in it. */
static bool find_entry(struct walk *walk, struct type *type, uint64_t *ret)
{
	struct member part;
	if (!map_get(&walk->entry_offsets, type->id))
		map_put(&walk->entry_offsets, type->id,
		        type_find_part(walk->values->types, type, walk->entry, &part) ? part.offset + 2 : 1);
	*ret = map_get(&walk->entry_offsets, type->id) - 2;
	return map_get(&walk->entry_offsets, type->id) > 1;
}

static bool is_inside_entry(const struct walk *walk, const struct pointer_field *field)
{
	return field->node == walk->node && range_holds(walk->inside, field->offset);
}

static void hear_run(struct reading *reading, const struct value_run *run)
{
	struct walk *walk = reading->context;
	if (map_claim(&walk->seen, hash_pair(run->node, run->offset)))
		vector_push(&walk->pending, *run);
}

static bool hear_storage(struct reading *reading, const struct storage *storage)
{
	return !is_inside_entry(reading->context, &storage->from);
}

static void hear_pointer(struct reading *reading, const struct pointer_field *field)
{
	struct walk *walk = reading->context;
	uint64_t offset, depth = pointer_depth(walk->values->graph, field->node, field->pointer);
	if (!field->may_dangle && !is_inside_entry(walk, field) && depth >= field->inset &&
	    type_is_record(field->target) &&
	    (layout_of(walk->values, field->target)->is_storage || find_entry(walk, field->target, &offset)))
		hear_run(reading, &(struct value_run){.node = field->pointer->target,
		                                      .link = LINK_PLAIN,
		                                      .offset = depth - field->inset,
		                                      .count = 1,
		                                      .type = field->target});
}

// A key that is a struct is spelt as its first few fields.
static void read_key(struct walk *walk, uint32_t node, uint64_t offset)
{
	const leaf_vector *leaves = leaves_of_type(walk->visitor->leaves, walk->key.type);
	AUTO_TEXT fields = {0};
	field_value_set(&walk->datum, VALUE_NONE, 0);
	for (size_t i = 0; i < min_u64(leaves->count, LONGEST_STRUCT_KEY); i++) {
		struct member member = leaves->items[i].member;
		member.offset += offset;
		field_value_read(walk->values, node, member, walk->visitor->longest_key, &walk->datum);
		if (leaves->count == 1)
			return;
		text_add(&fields, i ? ", " : "");
		field_value_spell(walk->visitor->leaves->typing, &walk->datum, &fields);
	}
	field_value_set(&walk->datum, VALUE_NAME, 0);
	text_format(&walk->datum.text, "{%s%s}", text_string(&fields),
	            leaves->count > LONGEST_STRUCT_KEY ? ", ..." : "");
}

// A node of a B-tree has a row of entries in place, or as in Rust, a row of keys and a row of values.
static void visit_rows(struct walk *walk, struct typed_value node)
{
	const struct entry_visitor *visitor = walk->visitor;
	const struct graph *graph = walk->values->graph;
	struct contents contents;
	if (!value_contents(walk->values, node, &contents) || !contents.is_contiguous ||
	    contents.entry != walk->entry)
		return;
	uint64_t first = contents.address - graph_start(graph, node.node), span = graph_span(graph, node.node);
	uint64_t key_size = walk->entry->size, key_inset = walk->key.offset, first_value = first, value_size = 0;
	struct member row;
	if (type_find_member(walk->values->types, node.type, "vals", &row) && row.type->kind == TYPE_ARRAY) {
		key_size = walk->key.type->size;
		key_inset = 0;
		first_value = node.offset + row.offset;
		value_size = row.type->target->size;
	}
	if (first >= span || contents.length > span)
		return;
	walk->inside =
		(struct range){min_u64(first, first_value), max_u64(first + contents.length * key_size,
	                                                            first_value + contents.length * value_size)};
	for (uint64_t i = 0; i < contents.length; i++) {
		struct range key = {first + i * key_size, first + (i + 1) * key_size};
		struct range value = {first_value + i * value_size, first_value + (i + 1) * value_size};
		read_key(walk, node.node, key.start + key_inset);
		visitor->visit(visitor->context, &walk->datum,
		               key_size + value_size + bytes_held_by(visitor->ownership, node.node, key) +
		                       bytes_held_by(visitor->ownership, node.node, value));
	}
}

static void visit_run(struct walk *walk, struct reading *reading, struct value_run run)
{
	const struct entry_visitor *visitor = walk->visitor;
	uint64_t inset, span = graph_span(walk->values->graph, run.node), size = run.type->size;
	walk->node = run.node;
	walk->inside = (struct range){0};
	if (!find_entry(walk, run.type, &inset)) {
		if (run.count == 1)
			visit_rows(walk,
			           (struct typed_value){.node = run.node, .offset = run.offset, .type = run.type});
		values_read(reading, run);
		return;
	}
	for (uint64_t i = 0, start = run.offset; i < run.count && size && start + size <= span;
	     i++, start += size) {
		walk->inside = (struct range){start + inset, start + inset + walk->entry->size};
		read_key(walk, run.node, walk->inside.start + walk->key.offset);
		uint64_t own = 2 * size > span ? span : size; // a node, or a slot
		visitor->visit(visitor->context, &walk->datum,
		               own + bytes_held_by(visitor->ownership, run.node, walk->inside));
		if (run.type != walk->entry)
			values_read(reading, (struct value_run){.node = run.node,
			                                        .link = run.link,
			                                        .offset = start,
			                                        .count = 1,
			                                        .type = run.type});
	}
}

static bool find_key(struct type_table *types, struct type *entry, struct member *ret)
{
	static const char *const pairs[][2] = {{"first", "second"}, {"__0", "__1"}, {"key", "value"}};
	struct member second;
	members_each(member, types, entry)
		for (size_t i = 0; i < LENGTH(pairs); i++)
			if ((equal(member->name, pairs[i][0]) || member->is_base) &&
			    type_find_member(types, entry, pairs[i][0], ret) &&
			    type_find_member(types, entry, pairs[i][1], &second))
				return true;
	return false;
}

void map_entries_visit(const struct entry_visitor *visitor, struct typed_value map)
{
	static const struct listener listener = {.pointer = hear_pointer, .storage = hear_storage, .run = hear_run};
	struct values *values = visitor->leaves->typing->values;
	struct walk walk = {.visitor = visitor, .values = values, .node = NO_NODE};
	struct contents contents;
	if (!value_contents(values, map, &contents) || contents.kind != CONTENTS_ELEMENTS || !contents.entry ||
	    (contents.has_length && !contents.length) || !find_key(values->types, contents.entry, &walk.key))
		return;
	walk.entry = contents.entry;
	struct reading reading = {.values = values, .listener = &listener, .context = &walk};
	values_read(
		&reading,
		(struct value_run){
			.node = map.node, .link = LINK_PLAIN, .offset = map.offset, .count = 1, .type = map.type});
	while (walk.pending.count)
		visit_run(&walk, &reading, vector_pop(&walk.pending));
	vector_free(&walk.pending);
	map_free(&walk.seen);
	map_free(&walk.entry_offsets);
	field_value_free(&walk.datum);
}

struct element {
	uint64_t bytes;
	uint32_t holder;
	const struct pointer *pointer;
};

typedef VECTOR(struct element) element_vector;

static int compare_elements(const void *left, const void *right)
{
	const struct element *a = left, *b = right;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->pointer, b->pointer);
}

static void keep_largest(const struct entry_visitor *visitor, element_vector *elements)
{
	vector_sort(elements, compare_elements);
	for (size_t i = MOST_NAMED; i < elements->count; i++)
		visitor->visit(visitor->context, NULL, elements->items[i].bytes);
	elements->count = min_u64(elements->count, MOST_NAMED);
}

// A runtime's own pointers, as from a dict to its table, have no name.
static void find_elements(const struct entry_visitor *visitor, uint32_t holder, unsigned depth, element_vector *ret)
{
	struct ownership *ownership = visitor->ownership;
	pointers_each(pointer, ownership->graph, holder) {
		uint32_t place = ownership_place(ownership, pointer->target);
		if (ownership->dominators[place] != ownership_place(ownership, holder))
			continue;
		const char *step = typing_field_name(visitor->leaves->typing, holder, pointer);
		const struct heap *author = graph_runtime_type(ownership->graph, holder)->author;
		if (equal(step, "[]") && author && author->walker->name_element)
			vector_push(ret, (struct element){.bytes = ownership_retained(ownership, place),
			                                  .holder = holder,
			                                  .pointer = pointer});
		else if (!*step && depth < DEEPEST_TABLE &&
		         graph_runtime_type(ownership->graph, pointer->target)->author)
			find_elements(visitor, pointer->target, depth + 1, ret);
		if (ret->count == (size_t)MOST_NAMED * MOST_NAMED)
			keep_largest(visitor, ret);
	}
}

void runtime_entries_visit(const struct entry_visitor *visitor, uint32_t node)
{
	const struct graph *graph = visitor->ownership->graph;
	element_vector elements = {0};
	find_elements(visitor, node, 0, &elements);
	keep_largest(visitor, &elements);
	AUTO(field_value_free) struct field_value key = {0};
	vector_each(element, &elements) {
		struct heap *author = graph_runtime_type(graph, element->holder)->author;
		const char *name = author->walker->name_element(author, element->holder,
		                                                pointer_offset(graph, element->pointer));
		if (!name || equal(name, "[]")) {
			visitor->visit(visitor->context, NULL, element->bytes);
			continue;
		}
		bool has_brackets = name[0] == '[' && ends_with(name, "]");
		AUTO_FREE char *bare =
			string_format("%.*s", (int)strlen(name) - 2 * has_brackets, name + has_brackets);
		field_value_parse(&(struct field){.value = bare}, &key);
		visitor->visit(visitor->context, &key, element->bytes);
	}
	vector_free(&elements);
}
