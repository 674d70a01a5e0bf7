// Shows a block's fields as OCaml values, and names them in paths.
#include "base/text.h"
#include "heapwalkers/common/fields.h"
#include "heapwalkers/ocaml/ocaml.h"

#include <inttypes.h>

enum { MAX_SHOWN_BYTES = 200 };

static const char *const positions[] = {"0", "1", "2",  "3",  "4",  "5",  "6",  "7",
                                        "8", "9", "10", "11", "12", "13", "14", "15"};

static struct ocaml_type *type_of(const struct ocaml *ocaml, uint32_t object)
{
	return ocaml->labels.items[ocaml->label_of[object]].type;
}

const char *ocaml_name_reference(struct heap *heap, uint32_t object, uint64_t offset)
{
	struct ocaml *ocaml = heap->state;
	if (!ocaml_owns(ocaml, object))
		return NULL;
	uint64_t value = ocaml_value_of(ocaml, object), header = ocaml_header(ocaml, value),
		 index = offset / WORD - 1;
	const struct ocaml_type *type = type_of(ocaml, object);
	const struct constructor *constructor = ocaml_constructor_of(ocaml, type, value);
	const char *label = ocaml_field_of(ocaml, type, value, index).label;
	if (label)
		return ocaml_join(ocaml, ".", label, "");
	if (header_tag(header) == TAG_CLOSURE || header_tag(header) == TAG_OBJECT) {
		const char *name = map_get_pointer(&ocaml->captured_names, ocaml_captured_key(ocaml, value, index));
		if (name || header_tag(header) == TAG_CLOSURE)
			return name ? name : ".<captured>";
	}
	if (header_tag(header) == TAG_CONTINUATION && ocaml->version->has_domains)
		return ".<stack>";
	if (header_tag(header) == TAG_CUSTOM && ocaml_is_bigarray(ocaml, value))
		return index == 1 ? ".data" : ".proxy";
	if ((type && type->kind == OCAML_ARRAY) || header_fields(header) > LENGTH(positions) ||
	    index >= LENGTH(positions))
		return "[]";
	if (!constructor || !constructor->name)
		return ocaml_join(ocaml, ".", positions[index], "");
	const char *name = ocaml_join(ocaml, ".", constructor->name, "");
	return constructor->count == 1 || type->kind == OCAML_POLYMORPHIC
	               ? name
	               : ocaml_join(ocaml, name, ".", positions[index]);
}

static void add_escaped(struct text *text, unsigned char byte, unsigned char quote)
{
	if (byte == quote || byte == '\\')
		text_format(text, "\\%c", byte);
	else if (byte == '\n')
		text_add(text, "\\n");
	else
		text_format(text, byte >= ' ' && byte <= '~' ? "%c" : "\\%03u", byte);
}

static bool show_string(struct ocaml *ocaml, struct text *text, uint64_t value)
{
	char bytes[MAX_SHOWN_BYTES + 1];
	uint64_t length;
	if (!ocaml_read_string(ocaml, value, bytes, sizeof bytes, &length))
		return false;
	text_add(text, "\"");
	for (uint64_t i = 0; i < min_u64(length, MAX_SHOWN_BYTES); i++)
		add_escaped(text, bytes[i], '"');
	text_add(text, length > MAX_SHOWN_BYTES ? "\"..." : "\"");
	return true;
}

static void show_float(struct text *text, uint64_t bits)
{
	double number = as_double(bits);
	AUTO_FREE char *digits = string_format("%.12g", number);
	text_format(text, "%s%s", digits, digits[strspn(digits, "-0123456789")] ? "" : ".");
}

static void show_integer(struct text *text, const struct ocaml_type *type, uint64_t value)
{
	int64_t number = (int64_t)value >> 1;
	for (size_t i = 0; type && i < type->constant_count; i++) {
		if (type->kind == OCAML_POLYMORPHIC ? ocaml_variant_hash(type->constants[i]) == value
		                                    : (int64_t)i == number) {
			text_format(text, "%s", type->constants[i] ? type->constants[i] : "{}");
			return;
		}
	}
	if (type && type->kind == OCAML_CHAR && number == (uint8_t)number) {
		text_add(text, "'");
		add_escaped(text, number, '\'');
		text_add(text, "'");
	} else {
		text_format(text, "%" PRId64, number);
	}
}

static bool show_boxed_integer(struct ocaml *ocaml, struct text *text, uint64_t value)
{
	const char *identifier = ocaml_custom_identifier(ocaml, value);
	int64_t number = (int64_t)ocaml_field(ocaml, value, 1);
	if (equal(identifier, "_i"))
		text_format(text, "%" PRId32 "l", (int32_t)number);
	else if (equal(identifier, "_j") || equal(identifier, "_n"))
		text_format(text, "%" PRId64 "%s", number, identifier[1] == 'j' ? "L" : "n");
	return text->count;
}

/** False for a block that is more than one row can show. */
static bool show_simple_block(struct ocaml *ocaml, struct text *text, uint64_t value)
{
	unsigned tag = header_tag(ocaml_header(ocaml, value));
	if (tag == TAG_FLOAT)
		show_float(text, ocaml_word(ocaml, value));
	return tag == TAG_FLOAT || show_string(ocaml, text, value) ||
	       (tag == TAG_CUSTOM && show_boxed_integer(ocaml, text, value));
}

static void show_value(struct ocaml *ocaml, struct text *text, const struct ocaml_type *type, uint64_t value)
{
	if (value_is_integer(value)) {
		show_integer(text, type, value);
		return;
	}
	if (show_simple_block(ocaml, text, value))
		return;
	const struct constructor *constructor = ocaml_constructor_of(ocaml, type, value);
	const char *name = constructor ? constructor->name : ocaml_extension_name(ocaml, value);
	if (name && name[0] != ':')
		text_format(text, "%s ", name);
	text_format(text, "0x%" PRIx64, value);
}

static const char *noted_type(const struct ocaml *ocaml, uint32_t object)
{
	return object == NO_OBJECT || !ocaml->notes->type_of[object]
	               ? "?"
	               : ocaml->notes->types.items[ocaml->notes->type_of[object]].name;
}

static struct field describe_field(struct ocaml *ocaml, uint32_t object, uint64_t index, struct pool *pool)
{
	const struct ocaml_type *holder = type_of(ocaml, object);
	uint64_t block = ocaml_value_of(ocaml, object), header = ocaml_header(ocaml, block),
		 value = ocaml_field(ocaml, block, index);
	struct ocaml_field field = ocaml_field_of(ocaml, holder, block, index);
	bool is_array = holder ? holder->kind == OCAML_ARRAY : header_tag(header) == TAG_FLOAT_ARRAY;
	struct field row = {.offset = field_offset(index),
	                    .name = field.label
	                                    ? field.label
	                                    : pool_format(pool, is_array ? "[%" PRIu64 "]" : "%" PRIu64, index)};
	AUTO_TEXT text = {0};
	if (header_tag(header) == TAG_FLOAT_ARRAY) {
		row.type = "float";
		show_float(&text, value);
	} else if (header_tag(header) >= TAG_ABSTRACT) {
		row.type = "word";
		row.target = heaps_object_at(ocaml->heap->all, value) == NO_OBJECT ? 0 : value;
		text_format(&text, "0x%" PRIx64, value);
	} else {
		uint32_t target = ocaml_object(ocaml, value);
		row.type = field.type && field.type->kind != OCAML_FUNCTION ? field.type->name
		                                                            : noted_type(ocaml, target);
		row.target = target == NO_OBJECT ? 0 : value;
		show_value(ocaml, &text, ocaml_represented_type(ocaml, field.type, value), value);
	}
	row.value = pool_intern(pool, text_string(&text));
	return row;
}

/** Adds the row that says what the block is, if it needs one. Returns the index of the first field to show. */
static uint64_t describe_head(struct ocaml *ocaml, uint32_t object, struct pool *pool, field_vector *ret)
{
	const struct ocaml_type *type = type_of(ocaml, object);
	uint64_t value = ocaml_value_of(ocaml, object), header = ocaml_header(ocaml, value);
	const struct constructor *constructor = ocaml_constructor_of(ocaml, type, value);
	AUTO_TEXT text = {0};
	if (show_simple_block(ocaml, &text, value)) {
		vector_push(ret, (struct field){.offset = WORD,
		                                .name = "value",
		                                .type = noted_type(ocaml, object),
		                                .value = pool_intern(pool, text_string(&text))});
		return header_fields(header);
	}
	if (constructor && constructor->name) {
		vector_push(ret, (struct field){.offset = 0,
		                                .name = "constructor",
		                                .type = type->name,
		                                .value = constructor->name});
		return type->kind == OCAML_POLYMORPHIC;
	}
	if (header_tag(header) == TAG_CUSTOM) {
		vector_push(ret, (struct field){.offset = WORD,
		                                .name = "identifier",
		                                .type = "string",
		                                .value = ocaml_custom_identifier(ocaml, value)});
		return 1;
	}
	if (header_tag(header) != TAG_CLOSURE)
		return 0;
	bool is_partial;
	const struct ocaml_function *function = ocaml_closure_function(ocaml, value, &is_partial);
	vector_push(ret, (struct field){.offset = WORD,
	                                .name = "code",
	                                .type = "function",
	                                .value = function ? function->name : "?"});
	return closure_environment(ocaml_field(ocaml, value, 1));
}

void ocaml_describe(struct heap *heap, uint32_t object, struct pool *pool, field_vector *ret)
{
	struct ocaml *ocaml = heap->state;
	if (!ocaml_owns(ocaml, object))
		return;
	uint64_t count = header_fields(ocaml_header(ocaml, ocaml_value_of(ocaml, object)));
	for (uint64_t i = describe_head(ocaml, object, pool, ret); i < min_u64(count, MAX_FIELD_ROWS); i++)
		vector_push(ret, describe_field(ocaml, object, i, pool));
	if (count > MAX_FIELD_ROWS)
		vector_push(ret, field_for_rest(pool, field_offset(MAX_FIELD_ROWS), count - MAX_FIELD_ROWS, 0));
}
