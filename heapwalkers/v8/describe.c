// The names of references, and the rows of the `fields` view.
#include "heapwalkers/common/fields.h"
#include "heapwalkers/v8/v8.h"

#include <inttypes.h>

/** An object with room for more properties than this is used as a map, and its keys are data. */
enum { LARGEST_RECORD = 128, LARGEST_INSTANCE = 512 };

/** What a word is to the program. */
struct slot {
	enum { SLOT_INTERNAL, SLOT_PART, SLOT_NAMED, SLOT_INDEXED, SLOT_KEYED, SLOT_KEY, SLOT_ITEM } form;
	const char *name; // of one that is named, or maybe internal
	uint64_t key;     // a value, or an index
};

static struct slot named(const char *name)
{
	return (struct slot){.form = name ? SLOT_NAMED : SLOT_INTERNAL, .name = name};
}

// After three counts and the buckets, each entry has its key, in a Map its value, and a link.
static struct slot slot_in_table(struct v8_reader *reader, struct v8_object table, enum shape owner,
                                 uint64_t offset)
{
	enum { BUCKET_COUNT = 32, BUCKETS = 40 };
	if (owner == SHAPE_WEAK_COLLECTION)
		return (struct slot){.form = offset >= BUCKETS ? SLOT_ITEM : SLOT_INTERNAL};
	uint64_t first = BUCKETS + (uint64_t)(uint32_t)small_integer(v8_word(reader, table, BUCKET_COUNT)) * WORD;
	uint64_t place = (offset - first) / WORD % (owner == SHAPE_JS_MAP ? 3 : 2);
	if (offset < first || place == (owner == SHAPE_JS_MAP ? 2 : 1))
		return (struct slot){.form = SLOT_INTERNAL};
	if (owner == SHAPE_JS_SET)
		return (struct slot){.form = SLOT_ITEM};
	return place ? (struct slot){.form = SLOT_KEYED, .key = v8_word(reader, table, offset - WORD)}
	             : (struct slot){.form = SLOT_KEY};
}

static struct slot slot_in_part(struct v8 *v8, struct v8_object part, struct v8_object owner, uint64_t offset)
{
	struct v8_reader *reader = &v8->reader;
	uint64_t index = (offset - ARRAY_ITEMS) / WORD, value = part.address + STRONG_TAG;
	if (offset < ARRAY_ITEMS)
		return (struct slot){.form = SLOT_INTERNAL};
	if (v8_word(reader, owner, OBJECT_ELEMENTS) == value) { // a sparse array has a hash table
		bool is_dense = reader->schema.type_names[part.class->instance_type];
		return (struct slot){.form = is_dense ? SLOT_INDEXED : SLOT_ITEM, .key = index};
	}
	if (v8_word(reader, owner, OBJECT_PROPERTIES) != value)
		return slot_in_table(reader, part, owner.class->shape, offset);
	if (part.class->shape == SHAPE_PROPERTIES) {
		index += owner.class->size / WORD;
		return named(index < v8_properties(reader, owner.class)->property_count
		                     ? owner.class->property_names[index]
		                     : NULL);
	}
	uint64_t place = (offset - DICTIONARY_ENTRIES) % DICTIONARY_ENTRY / WORD,
		 key = v8_word(reader, part, offset - WORD);
	if (offset < DICTIONARY_ENTRIES || place == 2 || owner.class->shape == SHAPE_GLOBAL)
		return (struct slot){.form = SLOT_INTERNAL};
	uint32_t type = owner.class->noted_as;
	bool is_instance = type && !equal(v8->notes->types.items[type].name, "Object");
	if (place && v8_length(reader, part) <= 3 * (is_instance ? LARGEST_INSTANCE : LARGEST_RECORD))
		return named(v8_name(reader, v8_object(reader, key)));
	return (struct slot){.form = place ? SLOT_KEYED : SLOT_KEY, .key = key};
}

static struct slot slot_in_object(struct v8 *v8, uint32_t index, struct v8_object object, uint64_t offset)
{
	struct v8_reader *reader = &v8->reader;
	const char *name = offset < object.class->size
	                           ? v8_properties(reader, object.class)->property_names[offset / WORD]
	                           : NULL;
	uint32_t target = v8_index_of(v8, v8_word(reader, object, offset));
	enum shape shape = object.class->shape;
	if (name)
		return named(name);
	if (shape == SHAPE_TYPED_ARRAY && offset == OBJECT_FIRST_FIELD)
		return named("buffer");
	if (offset == OBJECT_FIRST_FIELD && target != NO_OBJECT && v8_is_a(v8, object, "JSPromise"))
		return (struct slot){.form = SLOT_INTERNAL,
		                     .name = v8_is_a(v8, v8_object_at(v8, target), "PromiseReaction")
		                                     ? "(reactions)"
		                                     : "(result)"};
	if (offset == OBJECT_FIRST_FIELD + WORD && shape == SHAPE_GENERATOR)
		return (struct slot){.form = SLOT_INTERNAL, .name = "(closure)"};
	if (shape == SHAPE_ARRAY_BUFFER || (target != NO_OBJECT && v8->owners[target] == index + 1))
		return (struct slot){.form = SLOT_PART};
	return (struct slot){
		.form = SLOT_INTERNAL,
		.name = shape == SHAPE_FUNCTION && offset == reader->schema.function_context ? "(closure)" : NULL};
}

static struct slot slot_at(struct v8 *v8, uint32_t index, uint64_t offset)
{
	struct v8_object object = v8_object_at(v8, index);
	if (!object.class)
		return (struct slot){.form = SLOT_PART};
	if (!offset)
		return (struct slot){.form = SLOT_INTERNAL, .name = "(class)"};
	if (v8->owners[index])
		return slot_in_part(v8, object, v8_object_at(v8, v8->owners[index] - 1), offset);
	if (is_js_object(object))
		return slot_in_object(v8, index, object, offset);
	enum shape shape = object.class->shape;
	if (shape == SHAPE_CONTEXT && offset > CONTEXT_PREVIOUS) {
		const struct v8_scope *scope = v8_scope_of(&v8->reader, object);
		uint64_t slot = (offset - ARRAY_ITEMS) / WORD;
		return named(slot < scope->slot_count ? scope->names[slot] : NULL);
	}
	return (struct slot){.form = shape == SHAPE_STRING || shape == SHAPE_CELL ? SLOT_PART : SLOT_INTERNAL};
}

static const char *type_of_value(struct v8 *v8, uint64_t value)
{
	uint32_t index = v8_index_of(v8, value);
	if (index != NO_OBJECT)
		return v8_type_name(v8, index);
	return is_small_integer(value)                                  ? "number"
	       : has_shape(v8_object(&v8->reader, value), SHAPE_STRING) ? "string"
	                                                                : NULL;
}

static void add_value(struct v8_reader *reader, uint64_t value, struct text *ret)
{
	enum { ODDBALL_TEXT = 16 };
	struct v8_object object = v8_object(reader, value);
	if (is_small_integer(value)) {
		text_format(ret, "%" PRId32, small_integer(value));
	} else if (has_shape(object, SHAPE_NUMBER)) {
		text_format(ret, "%.15g", as_double(v8_word(reader, object, WORD)));
	} else if (has_shape(object, SHAPE_ODDBALL)) {
		v8_add_text(reader, v8_field(reader, object, ODDBALL_TEXT), LONGEST_VALUE, ret);
	} else if (has_shape(object, SHAPE_STRING)) {
		text_add(ret, "'");
		v8_add_text(reader, object, LONGEST_VALUE, ret);
		text_add(ret, "'");
	} else {
		text_format(ret, "0x%" PRIx64, value & ~(uint64_t)STRONG_TAG);
	}
}

static const char *name_of(struct v8 *v8, struct slot slot, bool shows_keys)
{
	AUTO_TEXT name = {0};
	if (slot.form == SLOT_NAMED) {
		const char *known = map_get_pointer(&v8->dotted_names, (uintptr_t)slot.name);
		if (!known)
			map_put_pointer(&v8->dotted_names, (uintptr_t)slot.name,
			                known = pool_format(&v8->heap->pool, ".%s", slot.name));
		return known;
	}
	if (slot.form == SLOT_INTERNAL)
		return slot.name ? slot.name : "(internal)";
	if (slot.form == SLOT_PART || slot.form == SLOT_KEY)
		return slot.form == SLOT_KEY ? "(key)" : "";
	if (!shows_keys || slot.form == SLOT_ITEM)
		return "[]";
	if (slot.form == SLOT_INDEXED)
		text_format(&name, "%" PRIu64, slot.key);
	else
		add_value(&v8->reader, slot.key, &name);
	return pool_format(&v8->heap->pool, "[%s]", text_string(&name));
}

// A merged path leaves out the steps that mean nothing to the program.
const char *v8_name_reference(struct heap *heap, uint32_t index, uint64_t offset)
{
	struct slot slot = slot_at(heap->state, index, offset);
	return slot.form == SLOT_INTERNAL && !slot.name ? "" : name_of(heap->state, slot, false);
}

const char *v8_name_element(struct heap *heap, uint32_t index, uint64_t offset)
{
	return name_of(heap->state, slot_at(heap->state, index, offset), true);
}

/** Adds a row for each word that means something to the program. Returns how many were left out. */
static uint64_t add_rows(struct v8 *v8, uint32_t index, uint64_t shown_offset, struct pool *pool, field_vector *ret)
{
	struct v8_object object = v8_object_at(v8, index);
	uint64_t end = v8_references_end(&v8->reader, object, block_size(&v8->heap->all->objects, index)),
		 left_out = 0;
	for (uint64_t offset = WORD; offset < end; offset += WORD) {
		struct slot slot = slot_at(v8, index, offset);
		uint64_t value = v8_word(&v8->reader, object, offset);
		const char *type = type_of_value(v8, value);
		bool is_object = v8_index_of(v8, value) != NO_OBJECT;
		if (slot.form == SLOT_KEY || (slot.form == SLOT_PART && is_js_object(object)) ||
		    (slot.form < SLOT_NAMED && !is_object) || (slot.form > SLOT_NAMED && !type))
			continue;
		if (ret->count == MAX_FIELD_ROWS) {
			left_out++;
			continue;
		}
		AUTO_TEXT text = {0}; // a key goes with the value, so that --no-values hides it
		if (slot.form == SLOT_KEYED) {
			add_value(&v8->reader, slot.key, &text);
			text_add(&text, " => ");
		}
		add_value(&v8->reader, value, &text);
		vector_push(ret, (struct field){.offset = shown_offset ? shown_offset : offset,
		                                .name = slot.form == SLOT_NAMED
		                                                ? slot.name
		                                                : name_of(v8, slot, slot.form == SLOT_INDEXED),
		                                .type = type,
		                                .value = pool_intern(pool, text_string(&text)),
		                                .target = is_object ? value - STRONG_TAG : 0});
	}
	return left_out;
}

void v8_describe(struct heap *heap, uint32_t index, struct pool *pool, field_vector *ret)
{
	struct v8 *v8 = heap->state;
	struct v8_object object = v8_object_at(v8, index);
	if (!object.class)
		return;
	if (object.class->shape == SHAPE_STRING || object.class->shape == SHAPE_NUMBER) {
		AUTO_TEXT text = {0};
		add_value(&v8->reader, object.address + STRONG_TAG, &text);
		vector_push(ret, (struct field){.offset = WORD,
		                                .name = "value",
		                                .type = v8_type_name(v8, index),
		                                .value = pool_intern(pool, text_string(&text))});
	}
	uint64_t left_out = add_rows(v8, index, 0, pool, ret);
	for (uint64_t offset = OBJECT_PROPERTIES; is_js_object(object) && offset <= OBJECT_FIRST_FIELD;
	     offset += WORD) {
		uint32_t part = v8_index_of(v8, v8_word(&v8->reader, object, offset));
		if (part != NO_OBJECT && v8->owners[part] == index + 1)
			left_out += add_rows(v8, part, offset, pool, ret);
	}
	if (left_out)
		vector_push(ret, field_for_rest(pool, vector_last(ret)->offset, left_out, 0));
}
