// Reads classes from the target's own type objects, and recognizes their instances.
#include "heapwalkers/python/python.h"

enum {
	// In a type object.
	TYPE_NAME = 24,
	TYPE_BASIC_SIZE = 32,
	TYPE_ITEM_SIZE = 40,
	TYPE_WEAK_LIST_OFFSET = 208,
	TYPE_MEMBERS = 240,
	TYPE_BASE = 256,
	TYPE_DICT = 264,
	TYPE_DICT_OFFSET = 288,

	// In the table of a class's members.
	MEMBER_SIZE = 40,
	MEMBER_OBJECT = 6,
	MEMBER_OBJECT_OR_ERROR = 16,

	ADDRESS_BITS = 52,
	METACLASS_FLAG_BIT = 31,
	MAX_METACLASS_DEPTH = 8,
	MAX_BASES = 100,
	MAX_BASIC_SIZE = 1 << 20,
	MAX_MEMBERS = 4096,
	PREFIX = 16, // the collector's links; also a managed dict and weak list, and a debug header
};

#define GUARD_BYTES UINT64_C(0xfdfdfdfdfdfdfd)

/** `known` counts the bytes that contents.c accounts for, in which there is nothing to guess; 0 for all. */
static const struct built_in {
	const char *name;
	enum shape shape;
	unsigned known;
} built_ins[] = {
	{"int", SHAPE_INT},
	{"float", SHAPE_FLOAT},
	{"str", SHAPE_STR},
	{"bytes", SHAPE_BYTES},
	{"bytearray", SHAPE_BYTEARRAY},
	{"array.array", SHAPE_ARRAY},
	{"tuple", SHAPE_TUPLE},
	{"list", SHAPE_LIST},
	{"set", SHAPE_SET},
	{"frozenset", SHAPE_SET},
	{"collections.deque", SHAPE_DEQUE},
	{"dict", SHAPE_DICT},
	{"collections.OrderedDict", SHAPE_ORDERED_DICT},
	{"type", SHAPE_TYPE, OBJECT_HEADER},
	{"module", SHAPE_MODULE, OBJECT_HEADER},
	{"code", SHAPE_CODE, OBJECT_HEADER},
	{"frame", SHAPE_FRAME, OBJECT_HEADER},
	{"generator", SHAPE_GENERATOR, OBJECT_HEADER},
	{"coroutine", SHAPE_GENERATOR, OBJECT_HEADER},
	{"async_generator", SHAPE_GENERATOR, OBJECT_HEADER},
	{"weakref", SHAPE_WEAKREF},
	{"weakproxy", SHAPE_WEAKREF},
	{"weakcallableproxy", SHAPE_WEAKREF},
	{"weakref.ReferenceType", SHAPE_WEAKREF},
	{"weakref.ProxyType", SHAPE_WEAKREF},
	{"weakref.CallableProxyType", SHAPE_WEAKREF},
	{"numpy.ndarray", SHAPE_NDARRAY, 24},
};

/** References that built-in classes show through getters, and so do not declare. */
static const struct undeclared {
	const char *class, *name;
	unsigned offset, first_minor, last_minor;
} undeclared[] = {
	{"cell", ".cell_contents", 16, 9, 14},
	{"type", ".__bases__", 336, 9, 14},
	{"type", ".__mro__", 344, 9, 14},
	{"function", ".__code__", 16, 9, 9},
	{"function", ".__defaults__", 32, 9, 9},
	{"function", ".__kwdefaults__", 40, 9, 9},
	{"function", ".__code__", 48, 10, 14},
	{"function", ".__defaults__", 56, 10, 14},
	{"function", ".__kwdefaults__", 64, 10, 14},
	{"traceback", ".tb_next", 16, 9, 14},
	{"BaseException", ".args", 24, 9, 14},
	{"BaseException", ".__traceback__", 32, 9, 10},
	{"BaseException", ".__context__", 40, 9, 10},
	{"BaseException", ".__cause__", 48, 9, 10},
	{"BaseException", ".__traceback__", 40, 11, 14},
	{"BaseException", ".__context__", 48, 11, 14},
	{"BaseException", ".__cause__", 56, 11, 14},
	{"numpy.ndarray", ".base", 48, 9, 14},
	{"numpy.ndarray", ".dtype", 56, 9, 14},
};

static bool is_class(struct python *python, uint64_t address)
{
	if (address % WORD || address < SMALLEST_PAGE)
		return false;
	uint64_t meta = address;
	for (unsigned depth = 0; meta != python->type_type; depth++) {
		meta = python_word(python, meta + OBJECT_TYPE);
		if (depth == MAX_METACLASS_DEPTH || meta < SMALLEST_PAGE ||
		    !(python_word(python, meta + TYPE_CLASS_FLAGS) >> METACLASS_FLAG_BIT & 1))
			return false;
	}
	uint64_t size = python_word(python, address + TYPE_BASIC_SIZE);
	return python_word(python, address) && python_word(python, address + TYPE_CLASS_FLAGS) & CLASS_READY &&
	       size >= OBJECT_HEADER && size <= MAX_BASIC_SIZE;
}

static const char *read_c_string(struct python *python, uint64_t address)
{
	char text[MAX_NAME];
	if (!program_read_string(python->heap->program, address, text, sizeof text))
		return NULL;
	return pool_intern(&python->heap->pool, text);
}

static const char *name_in_c(struct python *python, uint64_t class)
{
	return read_c_string(python, python_word(python, class + TYPE_NAME));
}

/** NULL for a class written in Python, whose name has no dot and says nothing about its layout. */
static const char *built_in_name(struct python *python, uint64_t class)
{
	const char *name = name_in_c(python, class);
	bool is_on_heap = python_word(python, class + TYPE_CLASS_FLAGS) & CLASS_ON_HEAP;
	return name && (!is_on_heap || strchr(name, '.')) ? name : NULL;
}

static const char *full_name(struct python *python, const struct class_info *class)
{
	const char *name = name_in_c(python, class->address);
	if (!(class->flags & CLASS_ON_HEAP))
		return name ? name : "object of an unnamed class";
	uint64_t dict = python_word(python, class->address + TYPE_DICT);
	const char *module = python_string(python, python_lookup(python, dict, "__module__"));
	const char *qualified =
		python_string(python, python_word(python, class->address + python->layout.shared_keys - WORD));
	if (module && qualified && !equal(module, "builtins"))
		return pool_format(&python->heap->pool, "%s.%s", module, qualified);
	return name ? name : "object of an unnamed class";
}

static void declare(struct class_info *class, uint64_t offset, const char *name)
{
	if (offset < OBJECT_HEADER || offset % WORD || offset >= MAX_BASIC_SIZE)
		return;
	while (class->attributes.count <= offset / WORD)
		vector_push(&class->attributes, (struct attribute){0});
	class->attributes.items[offset / WORD] = (struct attribute){offset, true, name};
}

static void declare_members(struct python *python, struct class_info *class, uint64_t base)
{
	const struct program *program = python->heap->program;
	uint64_t member = python_word(python, base + TYPE_MEMBERS);
	for (unsigned i = 0; member && i < MAX_MEMBERS && program_word(program, member);
	     i++, member += MEMBER_SIZE) {
		uint32_t type = program_word(program, member + 8);
		if (type != MEMBER_OBJECT && type != MEMBER_OBJECT_OR_ERROR)
			continue;
		const char *name = read_c_string(python, program_word(program, member));
		declare(class, program_word(program, member + 16),
		        name ? pool_format(&python->heap->pool, ".%s", name) : NULL);
	}
}

/** Returns how many of an instance's bytes the shape accounts for. */
static uint64_t adopt_shape(struct python *python, struct class_info *class, uint64_t base, const char *name)
{
	for (const struct built_in *built_in = built_ins; built_in < built_ins + LENGTH(built_ins); built_in++) {
		if (equal(name, built_in->name)) {
			class->shape = built_in->shape;
			if (built_in->known)
				return built_in->known;
			// The items of an int, a tuple or a bytes lie over the words that a subclass adds.
			return class->item_size ? MAX_BASIC_SIZE : python_word(python, base + TYPE_BASIC_SIZE);
		}
	}
	return OBJECT_HEADER;
}

/** Returns as adopt_shape() does. */
static uint64_t read_bases(struct python *python, struct class_info *class)
{
	uint64_t known = OBJECT_HEADER, base = class->address;
	unsigned minor = python->layout.minor;
	for (unsigned depth = 0; base && depth < MAX_BASES; depth++, base = python_word(python, base + TYPE_BASE)) {
		const char *name = built_in_name(python, base);
		if (class->shape == SHAPE_OTHER)
			known = adopt_shape(python, class, base, name);
		declare_members(python, class, base);
		for (const struct undeclared *word = undeclared; word < undeclared + LENGTH(undeclared); word++)
			if (equal(name, word->class) && word->first_minor <= minor && minor <= word->last_minor)
				declare(class, word->offset, word->name);
	}
	if (class->shape == SHAPE_WEAKREF)
		declare(class, 24, ".__callback__");
	return known;
}

// While the bases are read, the attributes are indexed by word. Then the gaps are filled with guesses, or closed.
static void read_attributes(struct python *python, struct class_info *class)
{
	uint64_t known = read_bases(python, class);
	uint64_t weak_list = python_word(python, class->address + TYPE_WEAK_LIST_OFFSET);
	while (class->attributes.count < class->basic_size / WORD)
		vector_push(&class->attributes, (struct attribute){0});
	size_t kept = 0;
	for (size_t i = 0; i < class->attributes.count; i++) {
		struct attribute attribute = class->attributes.items[i];
		attribute.offset = i * WORD;
		bool is_guess = attribute.offset >= known && attribute.offset < class->basic_size;
		if ((attribute.is_sure || is_guess) && attribute.offset != weak_list &&
		    attribute.offset != class->dict_offset)
			class->attributes.items[kept++] = attribute;
	}
	class->attributes.count = kept;
}

struct class_info *python_class(struct python *python, uint64_t address)
{
	struct class_info *class = map_get_pointer(&python->classes_by_address, address);
	if (class || !is_class(python, address))
		return class;
	class = POOL_NEW(&python->heap->pool, struct class_info);
	*class = (struct class_info){
		address,
		python_word(python, address + TYPE_CLASS_FLAGS),
		.basic_size = python_word(python, address + TYPE_BASIC_SIZE),
		.item_size = python_word(python, address + TYPE_ITEM_SIZE),
		.dict_offset = (int64_t)python_word(python, address + TYPE_DICT_OFFSET),
	};
	class->lead = (class->flags & CLASS_HAS_GC ? PREFIX : 0) +
	              (class->flags & (CLASS_MANAGED_DICT | CLASS_MANAGED_WEAKREF) ? PREFIX : 0);
	map_put_pointer(&python->classes_by_address, address, class);
	vector_push(&python->classes, class);
	read_attributes(python, class);
	class->name = full_name(python, class);
	return class;
}

struct class_info *python_class_of(struct python *python, uint64_t object)
{
	return python_class(python, python_word(python, object + OBJECT_TYPE));
}

bool python_has_shape(struct python *python, uint64_t object, enum shape shape)
{
	const struct class_info *class = python_class_of(python, object);
	return class && class->shape == shape;
}

uint32_t python_reference_count(struct python *python, uint64_t object)
{
	uint64_t word = python_word(python, object);
	if (python->layout.minor >= 14) // which keeps flags above the count
		word &= ~(UINT64_C(0xff) << 48);
	return word >> 32 ? 0 : word;
}

uint64_t python_payload(struct python *python, uint64_t start)
{
	// A large object passes through the hooks of two allocators.
	for (unsigned hooks = 0; hooks < 2 && python_word(python, start + WORD) >> 8 == GUARD_BYTES; hooks++)
		start += PREFIX;
	return start;
}

static bool fits_its_block(struct python *python, const struct instance *instance)
{
	const struct class_info *class = instance->class;
	uint64_t room = instance->end - instance->address;
	if (class->shape == SHAPE_TUPLE || class->shape == SHAPE_BYTES)
		return class->item_size &&
		       python_word(python, instance->address + OBJECT_LENGTH) <= room / class->item_size;
	// Strings and times without a zone leave out the last members of their structs.
	if (class->basic_size > room + 4 * WORD)
		return false;
	bool can_grow = class->item_size || class->shape == SHAPE_STR || class->flags & CLASS_INLINE_VALUES;
	return can_grow || room <= 2 * class->basic_size + 16 * WORD;
}

// A block that was given out again may be filled only in part, with text for example, and end in an old header.
static bool has_collector_links(struct python *python, uint64_t object)
{
	return !((python_word(python, object - PREFIX) | python_word(python, object - WORD)) >> ADDRESS_BITS);
}

bool python_recognize(struct python *python, uint64_t start, uint64_t end, struct instance *ret)
{
	start = python_payload(python, start);
	for (unsigned lead = 0; lead <= 2 * PREFIX && start + lead + OBJECT_HEADER <= end; lead += PREFIX) {
		uint32_t count = python_reference_count(python, start + lead);
		struct class_info *class = count ? python_class_of(python, start + lead) : NULL;
		if (!class || class->lead != lead ||
		    (class->flags & CLASS_HAS_GC && !has_collector_links(python, start + lead)))
			continue;
		// In an array of references, an object at a low address can stand before a class.
		if (count >= SMALLEST_PAGE && count % WORD == 0 && python_class_of(python, count))
			return false;
		*ret = (struct instance){start + lead, end, class};
		return fits_its_block(python, ret);
	}
	return false;
}
