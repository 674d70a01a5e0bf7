#include "heapwalkers/go/types.h"

// A descriptor: abi.Type, and what follows it for the kinds that have more.
enum { TYPE_POINTER_BYTES = 8, TYPE_FLAGS = 20, TYPE_ALIGNMENT = 21, TYPE_FIELD_ALIGNMENT = 22, TYPE_KIND = 23 };
enum {
	TYPE_NAME = 40,
	TYPE_SIZE = 48,
	TYPE_ELEMENT = 48,
	STRUCT_FIELDS = 56,
	STRUCT_FIELD_COUNT = 64,
	MAP_BUCKET = 64
};
enum { FIELD_TYPE = 8, FIELD_OFFSET = 16, FIELD_SIZE = 24 };
enum { KIND_BITS = 31, NAME_HAS_STAR = 2, KNOWN_FLAGS = 63 };
enum { MOST_FIELDS = 10000, DEEPEST_LEAF = 32, MOST_CACHED_WORDS = 1024 };

static bool is_descriptor(const uint8_t *bytes)
{
	uint64_t size = load_number(bytes, WORD), pointer_bytes = load_number(bytes + TYPE_POINTER_BYTES, WORD);
	uint8_t kind = bytes[TYPE_KIND] & KIND_BITS, alignment = bytes[TYPE_ALIGNMENT];
	return kind && kind <= GO_UNSAFE_POINTER && alignment && alignment <= WORD &&
	       !(alignment & (alignment - 1)) && bytes[TYPE_FIELD_ALIGNMENT] == alignment &&
	       bytes[TYPE_FLAGS] <= KNOWN_FLAGS && size >> 40 == 0 && size % alignment == 0 &&
	       pointer_bytes <= size && pointer_bytes % WORD == 0 && load_number(bytes + TYPE_NAME, 4);
}

// The runtime's own list has only the types without a name, so we find all by their shape.
void go_types_init(struct go_types *types, const struct go_binary *binary)
{
	*types = (struct go_types){.binary = binary};
	uint8_t page[SMALLEST_PAGE + TYPE_SIZE];
	for (uint64_t start = align_down(binary->types.start, SMALLEST_PAGE); start < binary->types.end;
	     start += SMALLEST_PAGE) {
		memset(page, 0, sizeof page);
		program_read(binary->program, start, page, min_u64(SMALLEST_PAGE, binary->types.end - start));
		program_read(binary->program, start + SMALLEST_PAGE, page + SMALLEST_PAGE, TYPE_SIZE);
		for (const uint8_t *at = page; at < page + SMALLEST_PAGE; at += WORD)
			if (is_descriptor(at) &&
			    load_number(at + TYPE_NAME, 4) < binary->types.end - binary->types.start)
				vector_push(
					&types->all,
					(struct go_descriptor){
						.address = start + (at - page),
						.size = load_number(at, WORD),
						.kind = at[TYPE_KIND] & KIND_BITS,
						.has_pointers = load_number(at + TYPE_POINTER_BYTES, WORD) != 0});
	}
	struct go_type *byte = go_new_type(types, (struct go_type){.name = "uint8", .kind = GO_UINT8, .size = 1});
	types->bytes = go_elements(types, byte);
	types->text = go_new_type(types, *types->bytes);
	types->text->name = "string";
}

void go_types_free(struct go_types *types)
{
	vector_free(&types->all);
	map_free(&types->by_address);
	map_free(&types->by_entry);
}

static const char *name_at(const struct go_types *types, uint64_t address)
{
	return go_counted_string(types->binary, address + 1); // after a byte of flags
}

struct go_type *go_type_at(struct go_types *types, uint64_t address)
{
	const struct go_binary *binary = types->binary;
	struct go_type *type = map_get_pointer(&types->by_address, address);
	uint8_t bytes[TYPE_SIZE];
	if (type || address % WORD || !range_holds(binary->types, address) ||
	    !program_read(binary->program, address, bytes, sizeof bytes) || !is_descriptor(bytes))
		return type;
	const char *name = name_at(types, binary->types.start + load_number(bytes + TYPE_NAME, 4));
	name += bytes[TYPE_FLAGS] & NAME_HAS_STAR && *name;
	const char *bucket = go_bucket_name(types, name);
	type = POOL_NEW(binary->pool, struct go_type);
	*type = (struct go_type){.name = bucket ? bucket : name,
	                         .kind = bytes[TYPE_KIND] & KIND_BITS,
	                         .size = load_number(bytes, WORD),
	                         .pointer_bytes = load_number(bytes + TYPE_POINTER_BYTES, WORD),
	                         .descriptor = address,
	                         .is_storage = bucket};
	map_put_pointer(&types->by_address, address, type);
	return type;
}

// An interface with methods begins with a table, whose first words are the interface's type and the value's.
struct go_type *go_dynamic_type(struct go_types *types, uint64_t word)
{
	struct go_type *type = word ? go_type_at(types, word) : NULL;
	if (type || word < SMALLEST_PAGE)
		return type;
	const struct go_type *interface = go_type_at(types, go_constant(types->binary, word, WORD));
	if (!interface || interface->kind != GO_INTERFACE)
		return NULL;
	return go_type_at(types, go_constant(types->binary, word + WORD, WORD));
}

struct go_type *go_find_struct(struct go_types *types, const char *name)
{
	vector_each(descriptor, &types->all) {
		struct go_type *type =
			descriptor->kind == GO_STRUCT ? go_type_at(types, descriptor->address) : NULL;
		if (type && equal(type->name, name))
			return type;
	}
	return NULL;
}

static struct go_type *type_behind(struct go_types *types, uint64_t pointer)
{
	return go_type_at(types, go_constant(types->binary, pointer, WORD));
}

static void read_fields(struct go_types *types, struct go_type *type)
{
	const struct go_binary *binary = types->binary;
	uint64_t record = go_constant(binary, type->descriptor + STRUCT_FIELDS, WORD);
	uint64_t count = go_constant(binary, type->descriptor + STRUCT_FIELD_COUNT, WORD);
	count = count > MOST_FIELDS ? 0 : count;
	type->fields = pool_allocate(binary->pool, (count + 1) * sizeof *type->fields);
	for (; count--; record += FIELD_SIZE) {
		struct go_field field = {.name = name_at(types, go_constant(binary, record, WORD)),
		                         .offset = go_constant(binary, record + FIELD_OFFSET, WORD),
		                         .type = type_behind(types, record + FIELD_TYPE)};
		if (field.type && field.offset <= type->size)
			type->fields[type->field_count++] = field;
	}
}

// atomic.Pointer[T] is an unsafe pointer after an empty array of *T.
static void reveal_atomic_pointer(struct go_types *types, struct go_type *type)
{
	if (!starts_with(type->name, "atomic.Pointer[") || type->field_count < 2 ||
	    type->fields[0].type->kind != GO_ARRAY)
		return;
	struct go_type *pointer = type_behind(types, type->fields[0].type->descriptor + TYPE_ELEMENT);
	if (pointer)
		type->fields[type->field_count - 1] = (struct go_field){.name = "", .offset = 0, .type = pointer};
}

// Up to Go 1.23 an entry of a sync.Map is an unsafe pointer to an interface, or an atomic one.
static void reveal_entry_of_sync_map(struct go_types *types, struct go_type *type)
{
	if (!equal(type->name, "sync.entry") || type->field_count != 1)
		return;
	type->fields[0].name = "";
	if (type->fields[0].type->kind != GO_UNSAFE_POINTER)
		return;
	struct go_type *any = go_new_type(types, (struct go_type){.name = "interface {}",
	                                                          .kind = GO_INTERFACE,
	                                                          .size = 2 * (uint64_t)WORD,
	                                                          .pointer_bytes = 2 * (uint64_t)WORD});
	type->fields[0].type = go_pointer_to(types, any);
}

struct go_type *go_complete(struct go_types *types, struct go_type *type)
{
	if (type->is_complete)
		return type;
	type->is_complete = true;
	if (!type->descriptor) {
		go_complete_from_dwarf(types, type);
	} else if (type->kind == GO_STRUCT) {
		read_fields(types, type);
		reveal_atomic_pointer(types, type);
		reveal_entry_of_sync_map(types, type);
		go_adapt_bucket(types, type);
	} else if (type->kind == GO_MAP) {
		type->element = type_behind(types, type->descriptor + MAP_BUCKET);
	} else if (type->kind == GO_ARRAY || type->kind == GO_CHAN || type->kind == GO_POINTER ||
	           type->kind == GO_SLICE) {
		type->element = type_behind(types, type->descriptor + TYPE_ELEMENT);
	}
	return type;
}

const struct go_field *go_find_field(struct go_types *types, struct go_type *type, const char *name)
{
	for (size_t i = 0; type && i < go_complete(types, type)->field_count; i++)
		if (equal(type->fields[i].name, name))
			return &type->fields[i];
	return NULL;
}

static const struct go_field *field_at(const struct go_type *type, uint64_t offset)
{
	size_t after = first_where(index, 0, type->field_count, type->fields[index].offset > offset);
	const struct go_field *field = after ? &type->fields[after - 1] : NULL;
	return field && offset - field->offset < field->type->size ? field : NULL;
}

struct go_leaf go_leaf_at(struct go_types *types, struct go_type *type, uint64_t offset, struct text *path)
{
	uint64_t start = 0;
	bool is_in_storage = false; // where only the keys and values have names
	for (int depth = 0; type && depth < DEEPEST_LEAF; depth++) {
		go_complete(types, type);
		if (type->kind == GO_STRUCT) {
			const struct go_field *field = field_at(type, offset - start);
			if (!field)
				break;
			if (path && *field->name)
				text_format(path, "%s%s", type->is_storage ? "" : ".", field->name);
			start += field->offset;
			is_in_storage = type->is_storage;
			type = field->type;
		} else if (type->kind == GO_ARRAY || type->kind == GO_ELEMENTS) {
			if (!type->element || !type->element->size)
				break;
			if (path && !is_in_storage && !type->element->is_storage)
				text_add(path, "[]");
			is_in_storage = false;
			start = offset - (offset - start) % type->element->size;
			type = type->element;
		} else {
			return (struct go_leaf){.type = offset - start < type->size ? type : NULL, .offset = start};
		}
	}
	return (struct go_leaf){0};
}

struct go_leaf go_word_leaf(struct go_types *types, struct go_type *type, uint64_t offset)
{
	uint64_t start = 0;
	if (type->kind == GO_ELEMENTS) {
		type = type->element;
		start = offset - offset % type->size;
	}
	uint64_t words = type->size / WORD, index = (offset - start) / WORD;
	if (!type->word_leaves && words && words <= MOST_CACHED_WORDS) {
		type->word_leaves = pool_allocate(types->binary->pool, words * sizeof *type->word_leaves);
		for (uint64_t i = 0; i < words; i++)
			type->word_leaves[i] = go_leaf_at(types, type, i * WORD, NULL);
	}
	struct go_leaf leaf = {0};
	if (index < words)
		leaf = type->word_leaves ? type->word_leaves[index] : go_leaf_at(types, type, offset - start, NULL);
	leaf.offset += start;
	return leaf;
}

uint64_t go_mask(struct go_types *types, struct go_type *type)
{
	if (type->mask || !type->pointer_bytes)
		return type->mask;
	for (uint64_t i = 0; i < 64 && (type->kind == GO_ELEMENTS || i < type->size / WORD); i++) {
		struct go_leaf leaf = go_word_leaf(types, type, i * WORD);
		if (leaf.type && leaf.type->pointer_bytes &&
		    i * WORD == leaf.offset + (leaf.type->kind == GO_INTERFACE ? WORD : 0))
			type->mask |= UINT64_C(1) << i;
	}
	return type->mask;
}
