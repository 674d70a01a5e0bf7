// What each word of a class's instances is. A class declares its members and slots; what C classes keep to
// themselves is in a table here, and any other word may or may not be a reference.
#include "heapwalkers/python/python.h"

enum {
	// In the table of a class's members.
	MEMBER_SIZE = 40,
	MEMBER_OBJECT = 6,
	MEMBER_OBJECT_OR_ERROR = 16,

	MAX_BASES = 100,
	MAX_MEMBERS = 4096,
};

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
	{"frozendict", SHAPE_DICT},
	{"collections.OrderedDict", SHAPE_ORDERED_DICT},
	{"type", SHAPE_TYPE, OBJECT_HEADER},
	{"module", SHAPE_MODULE, OBJECT_HEADER},
	{"code", SHAPE_CODE, OBJECT_HEADER},
	{"frame", SHAPE_FRAME, OBJECT_HEADER},
	{"function", SHAPE_FUNCTION, OBJECT_HEADER},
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

/** Consecutive words that a C class does not declare, by the names of its getters where it has them. */
static const struct undeclared {
	const char *class;
	unsigned first_minor, last_minor;
	unsigned offset;
	const char *names; // with spaces between them; "-" is a word without one
	bool is_sure;      // each is NULL or a counted reference, in every release
	unsigned min_size; // of an instance: earlier releases of these versions lack a member
} undeclared[] = {
	// clang-format off
	{"cell", 9, 15, 16, "cell_contents", true},
	{"type", 9, 15, 336, "__bases__ __mro__", true},
	{"function", 9, 9, 16, "__code__ - __defaults__ __kwdefaults__ - - __name__ - - - __annotations__ __qualname__", true},
	{"function", 10, 15, 32, "__name__ __qualname__ __code__ __defaults__ __kwdefaults__ - - - - - __annotations__", true},
	{"traceback", 9, 15, 16, "tb_next", true},
	{"BaseException", 9, 10, 24, "args __traceback__ __context__ __cause__", true},
	{"BaseException", 11, 15, 24, "args __notes__ __traceback__ __context__ __cause__", true},
	{"bytearray", 15, 15, 56, "<bytes>", true},
	{"numpy.ndarray", 9, 15, 48, "base dtype", true},
	{"generator", 9, 9, 16, "gi_frame - gi_code - __name__ __qualname__"},
	{"generator", 10, 10, 16, "gi_frame gi_code - __name__ __qualname__"},
	{"generator", 11, 11, 16, "gi_code - __name__ __qualname__"},
	{"generator", 12, 15, 24, "__name__ __qualname__"},
	{"builtin_function_or_method", 9, 15, 24, "__self__"},
	{"mappingproxy", 9, 15, 16, "mapping"},
	{"memoryview", 9, 15, 24, "buffer"},
	{"managedbuffer", 9, 15, 40, "obj"},
	{"_asyncio.Future", 9, 9, 16, "_loop _callback _context _callbacks _exception _result _source_traceback _cancel_message"},
	{"_asyncio.Future", 10, 10, 16, "_loop _callback _context _callbacks _exception _exception_tb _result _source_traceback _cancel_message", .min_size = 152},
	{"_asyncio.Future", 11, 15, 16, "_loop _callback _context _callbacks _exception _exception_tb _result _source_traceback _cancel_message"},
	{"_asyncio.Future", 14, 15, 96, "_asyncio_awaited_by"},
	{"_asyncio.Task", 9, 9, 144, "_fut_waiter _coro _name _context", .min_size = 184},
	{"_asyncio.Task", 10, 10, 152, "_fut_waiter _coro _name _context", .min_size = 192},
	{"_asyncio.Task", 11, 12, 128, "_fut_waiter _coro _name _context", .min_size = 176},
	{"_asyncio.Task", 13, 13, 112, "_fut_waiter _coro _name _context", .min_size = 144},
	{"_asyncio.Task", 14, 15, 120, "_fut_waiter _coro _name _context", .min_size = 168},
	{"_asyncio.FutureIter", 9, 15, 16, "future"},
	{"TaskWakeupMethWrapper", 9, 9, 16, "__self__"},
	{"TaskStepMethWrapper", 9, 11, 16, "__self__ argument"},
	{"_asyncio.TaskStepMethWrapper", 12, 15, 16, "__self__ argument"},
	{"functools._lru_cache_wrapper", 9, 15, 16, "newest oldest - - - - - cache - __wrapped__"},
	{"functools._lru_list_elem", 9, 15, 16, "prev next - key result"},
	{"Context", 9, 9, 16, "previous variables"},
	{"_contextvars.Context", 9, 15, 16, "previous variables"},
	{"hamt", 9, 15, 16, "root"},
	{"_thread._local", 9, 12, 24, "args kwargs - threads"},
	{"_thread._local", 13, 15, 16, "args kwargs - threads"},
	{"_thread._localdummy", 9, 12, 16, "__dict__"},
	{"_io.BytesIO", 9, 15, 16, "buffer"},
	{"_io.StringIO", 9, 15, 16, "buffer"},
	{"xml.etree.ElementTree.Element", 9, 15, 40, "children"},
	{"_queue.SimpleQueue", 9, 12, 32, "items"},
	{"_queue.SimpleQueue", 13, 15, 40, "items"},
	{"itertools.cycle", 9, 15, 16, "iterator saved"},
	{"itertools._tee_dataobject", 9, 15, 16, "iterator - next"},
	// clang-format on
};

static const char *read_c_string(struct python *python, uint64_t address)
{
	char text[MAX_NAME];
	if (!program_read_string(python->heap->program, address, text, sizeof text))
		return NULL;
	return pool_intern(&python->heap->pool, text);
}

const char *python_name_in_c(struct python *python, uint64_t class)
{
	return read_c_string(python, python_member(python, class, TYPE_NAME));
}

/** NULL for a class written in Python, whose name has no dot and says nothing about its layout. */
static const char *built_in_name(struct python *python, uint64_t class)
{
	const char *name = python_name_in_c(python, class);
	bool is_on_heap = python_member(python, class, TYPE_CLASS_FLAGS) & CLASS_ON_HEAP;
	return name && (!is_on_heap || strchr(name, '.')) ? name : NULL;
}

static void declare(struct class_info *class, uint64_t offset, const char *name, bool is_sure)
{
	if (offset < OBJECT_HEADER || offset % WORD || offset >= MAX_BASIC_SIZE)
		return;
	while (class->attributes.count <= offset / WORD)
		vector_push(&class->attributes, (struct attribute){0});
	if (is_sure || !class->attributes.items[offset / WORD].is_sure)
		class->attributes.items[offset / WORD] =
			(struct attribute){.offset = offset, .is_sure = is_sure, .name = name};
}

static void declare_members(struct python *python, struct class_info *class, uint64_t base)
{
	const struct program *program = python->heap->program;
	uint64_t member = python_member(python, base, TYPE_MEMBERS);
	for (unsigned i = 0; member && i < MAX_MEMBERS && program_word(program, member);
	     i++, member += MEMBER_SIZE) {
		uint32_t type = program_word(program, member + 8);
		if (type != MEMBER_OBJECT && type != MEMBER_OBJECT_OR_ERROR)
			continue;
		const char *name = read_c_string(python, program_word(program, member));
		declare(class, program_word(program, member + 16),
		        name ? pool_format(&python->heap->pool, ".%s", name) : NULL, true);
	}
}

static void declare_words(struct python *python, struct class_info *class, const struct undeclared *words)
{
	uint64_t offset = words->offset + python->header_extra;
	for (const char *at = words->names; *at; offset += WORD) {
		int length = (int)strcspn(at, " ");
		const char *name = pool_format(&python->heap->pool, ".%.*s", length, at);
		at += length + (at[length] != 0);
		if (!equal(name, ".-"))
			declare(class, offset, name, words->is_sure);
		if (equal(name, ".__qualname__"))
			class->name_offset = offset;
		else if (equal(name, "._coro"))
			class->coroutine_offset = offset;
	}
}

static void declare_undeclared(struct python *python, struct class_info *class, uint64_t base, const char *name)
{
	unsigned minor = python->layout.minor;
	uint64_t size = python_member(python, base, TYPE_BASIC_SIZE) - python->header_extra;
	name = name && class->shape == SHAPE_GENERATOR ? "generator" : name; // coroutines are laid out alike
	for (const struct undeclared *words = undeclared; words < undeclared + LENGTH(undeclared); words++)
		if (equal(name, words->class) && words->first_minor <= minor && minor <= words->last_minor &&
		    size >= words->min_size)
			declare_words(python, class, words);
}

/** Returns how many of an instance's bytes the shape accounts for. */
static uint64_t adopt_shape(struct python *python, struct class_info *class, uint64_t base, const char *name)
{
	for (const struct built_in *built_in = built_ins; built_in < built_ins + LENGTH(built_ins); built_in++) {
		if (equal(name, built_in->name)) {
			class->shape = built_in->shape;
			if (built_in->known)
				return built_in->known + python->header_extra;
			// The items of an int, a tuple or a bytes lie over the words that a subclass adds.
			return class->item_size ? MAX_BASIC_SIZE : python_member(python, base, TYPE_BASIC_SIZE);
		}
	}
	return OBJECT_HEADER + python->header_extra;
}

/** Returns as adopt_shape() does. */
static uint64_t read_bases(struct python *python, struct class_info *class)
{
	uint64_t known = 0, base = class->address;
	for (unsigned depth = 0; base && depth < MAX_BASES;
	     depth++, base = python_member(python, base, TYPE_BASE)) {
		const char *name = built_in_name(python, base);
		if (class->shape == SHAPE_OTHER)
			known = adopt_shape(python, class, base, name);
		declare_members(python, class, base);
		declare_undeclared(python, class, base, name);
	}
	if (class->shape == SHAPE_WEAKREF)
		declare(class, 24 + python->header_extra, ".__callback__", true);
	return known;
}

// While the bases are read, the attributes are indexed by word. Then the gaps are filled with guesses, or closed.
void python_read_members(struct python *python, struct class_info *class)
{
	uint64_t known = read_bases(python, class);
	uint64_t weak_list = python_member(python, class->address, TYPE_WEAK_LIST_OFFSET);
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
