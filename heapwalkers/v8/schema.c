#include "heapwalkers/v8/schema.h"

#include "base/text.h"

#define PREFIX "v8dbg_"

enum { FIRST_NON_STRING = 128, BIG_INT = 129 };

struct constants {
	struct map values; // one more than each, by the hash of a name
	bool is_complete;
};

static uint32_t u32_at(const struct program *program, uint64_t address)
{
	uint32_t value;
	return program_read(program, address, &value, sizeof value) ? value : 0;
}

bool v8_identify(struct program *program, struct schema *ret)
{
	ret->module = program_module_at(program, program_find_symbol(program, PREFIX "SmiTagMask"));
	if (!ret->module)
		return false;
	ret->major = u32_at(program, module_find_symbol(ret->module, "_ZN2v88internal7Version6major_E"));
	ret->minor = u32_at(program, module_find_symbol(ret->module, "_ZN2v88internal7Version6minor_E"));
	return true;
}

// An offset's symbol is class_CLASS__FIELD__TYPE, of which we drop the type, since it is renamed often. An instance
// type's is type_CLASS__NAME, of which we keep the name.
static void add_constant(struct constants *constants, struct schema *schema, struct pool *pool, const char *name,
                         uint32_t value)
{
	const char *second = strstr(name, "__"), *third = second ? strstr(second + 2, "__") : NULL;
	size_t length = starts_with(name, "class_") && third ? (size_t)(third - name) : strlen(name);
	if (starts_with(name, "type_") && second && value < INSTANCE_TYPES) {
		name += strlen("type_");
		schema->type_names[value] = pool_intern_part(pool, name, second - name);
		name = second + 2;
		length = strlen(name);
	}
	map_put(&constants->values, hash_bytes(name, length), value + UINT64_C(1));
}

static bool has(const struct constants *constants, const char *name)
{
	return map_get(&constants->values, hash_string(name));
}

static uint32_t get(struct constants *constants, const char *name)
{
	constants->is_complete &= has(constants, name);
	return map_get(&constants->values, hash_string(name)) - 1;
}

static void set_shapes(struct schema *schema, uint32_t first, uint32_t last, enum shape shape)
{
	for (uint32_t type = first; type <= last && type < INSTANCE_TYPES; type++)
		schema->shapes[type] = shape;
}

// Some types have no symbol, but V8 numbers them in a fixed order from one that has.
static const struct {
	const char *name;
	enum shape shape;
	int distance;
	bool is_optional;
} named_shapes[] = {
	{"BYTE_ARRAY_TYPE", SHAPE_BYTES},
	{"TRUSTED_BYTE_ARRAY_TYPE", SHAPE_BYTES, .is_optional = true},
	{"FIXED_DOUBLE_ARRAY_TYPE", SHAPE_DOUBLES},
	{"HEAP_NUMBER_TYPE", SHAPE_NUMBER},
	{"COVERAGE_INFO_TYPE", SHAPE_DATA},
	{"PREPARSE_DATA_TYPE", SHAPE_SCOPE},
	{"FEEDBACK_VECTOR_TYPE", SHAPE_DATA, -1},
	{"FEEDBACK_VECTOR_TYPE", SHAPE_FILLER, 1},
	{"FEEDBACK_VECTOR_TYPE", SHAPE_FREE_SPACE, 2},
	{"FIXED_ARRAY_TYPE", SHAPE_EPHEMERONS, 2},
	{"PROPERTY_ARRAY_TYPE", SHAPE_PROPERTIES},
	{"DESCRIPTOR_ARRAY_TYPE", SHAPE_DESCRIPTORS},
	{"STRONG_DESCRIPTOR_ARRAY_TYPE", SHAPE_DESCRIPTORS},
	{"SCOPE_INFO_TYPE", SHAPE_SCOPE},
	{"MAP_TYPE", SHAPE_MAP},
	{"SYMBOL_TYPE", SHAPE_SYMBOL},
	{"ODDBALL_TYPE", SHAPE_ODDBALL},
	{"CELL_TYPE", SHAPE_CELL},
	{"CONTEXT_CELL_TYPE", SHAPE_CELL, .is_optional = true},
	{"PROPERTY_CELL_TYPE", SHAPE_PROPERTY_CELL},
	{"WEAK_CELL_TYPE", SHAPE_WEAK_CELL},
	{"FOREIGN_TYPE", SHAPE_FOREIGN},
	{"BYTECODE_ARRAY_TYPE", SHAPE_BYTECODE},
	{"CODE_TYPE", SHAPE_CODE},
	{"INSTRUCTION_STREAM_TYPE", SHAPE_INSTRUCTIONS},
	{"SHARED_FUNCTION_INFO_TYPE", SHAPE_SHARED_FUNCTION},
	{"UNCOMPILED_DATA_WITH_PREPARSE_DATA_TYPE", SHAPE_UNCOMPILED},
	{"UNCOMPILED_DATA_WITHOUT_PREPARSE_DATA_TYPE", SHAPE_UNCOMPILED},
	{"SCRIPT_TYPE", SHAPE_SCRIPT},
	{"SOURCE_TEXT_MODULE_TYPE", SHAPE_MODULE},
	{"SpecialAPIObjectType", SHAPE_WRAPPER},
	{"JS_EXTERNAL_OBJECT_TYPE", SHAPE_WRAPPER},
	{"JS_GLOBAL_OBJECT_TYPE", SHAPE_GLOBAL},
	{"JS_ASYNC_FUNCTION_OBJECT_TYPE", SHAPE_GENERATOR},
	{"JS_ASYNC_FUNCTION_OBJECT_TYPE", SHAPE_GENERATOR, -1},
	{"JS_ASYNC_GENERATOR_OBJECT_TYPE", SHAPE_GENERATOR},
	{"JS_MAP_TYPE", SHAPE_JS_MAP},
	{"JS_SET_TYPE", SHAPE_JS_SET},
	{"JS_WEAK_MAP_TYPE", SHAPE_WEAK_COLLECTION},
	{"JS_WEAK_SET_TYPE", SHAPE_WEAK_COLLECTION},
	{"JS_WEAK_REF_TYPE", SHAPE_WEAK_REF},
	{"JS_ARRAY_BUFFER_TYPE", SHAPE_ARRAY_BUFFER},
	{"JS_TYPED_ARRAY_TYPE", SHAPE_TYPED_ARRAY},
};

static void read_shapes(struct constants *constants, struct schema *schema)
{
	enum { API_TYPES = 1000, FUNCTION_TYPES = 16 };
	uint32_t first_wrapper = get(constants, "APIObjectType"),
		 first_function = get(constants, "JS_FUNCTION_TYPE");
	set_shapes(schema, 0, FIRST_NON_STRING - 1, SHAPE_STRING);
	set_shapes(schema, BIG_INT, BIG_INT, SHAPE_DATA);
	set_shapes(schema, get(constants, "FIXED_ARRAY_TYPE"), get(constants, "BYTE_ARRAY_TYPE"), SHAPE_ARRAY);
	set_shapes(schema, get(constants, "FirstContextType"), get(constants, "LastContextType"), SHAPE_CONTEXT);
	set_shapes(schema, get(constants, "JS_GLOBAL_OBJECT_TYPE"), INSTANCE_TYPES, SHAPE_OBJECT);
	set_shapes(schema, first_wrapper, first_wrapper + API_TYPES, SHAPE_WRAPPER);
	set_shapes(schema, first_function, first_function + FUNCTION_TYPES - (schema->major == OLDEST_V8),
	           SHAPE_FUNCTION);
	for (size_t i = 0; i < LENGTH(named_shapes); i++) {
		if (named_shapes[i].is_optional && !has(constants, named_shapes[i].name))
			continue;
		uint32_t type = get(constants, named_shapes[i].name) + named_shapes[i].distance;
		set_shapes(schema, type, type, named_shapes[i].shape);
	}
}

bool v8_read_schema(struct program *program, struct pool *pool, struct schema *schema)
{
	struct constants constants = {.is_complete = true};
	vector_each(symbol, module_symbols(schema->module))
		if (starts_with(symbol->name, PREFIX))
			add_constant(&constants, schema, pool, symbol->name + strlen(PREFIX),
			             u32_at(program, symbol->start));
	read_shapes(&constants, schema);
	schema->function_shared = get(&constants, "class_JSFunction__shared");
	schema->function_context = get(&constants, "class_JSFunction__context");
	schema->shared_name = get(&constants, "class_SharedFunctionInfo__name_or_scope_info");
	schema->shared_script = get(&constants, has(&constants, "class_SharedFunctionInfo__script")
	                                                ? "class_SharedFunctionInfo__script"
	                                                : "class_SharedFunctionInfo__script_or_debug_info");
	schema->backing_store = get(&constants, "class_JSArrayBuffer__backing_store");
	schema->bytecode_header = get(&constants, "class_BytecodeArray__data");
	schema->descriptors_header = get(&constants, "class_DescriptorArray__header_size");
	schema->scope_names = (get(&constants, "scopeinfo_idx_first_vars") + 1) * sizeof(uint64_t);
	schema->property_index_mask = get(&constants, "prop_index_mask");
	schema->property_index_shift = get(&constants, "prop_index_shift") % 32;
	bool is_usable = get(&constants, "TaggedSize") == sizeof(uint64_t) && constants.is_complete;
	map_free(&constants.values);
	return is_usable;
}
