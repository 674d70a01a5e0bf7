// Reads classes from the target's own type objects, and recognizes their instances.
#include "heapwalkers/python/python.h"

enum {
	ADDRESS_BITS = 52,
	METACLASS_FLAG_BIT = 31,
	MAX_METACLASS_DEPTH = 8,
	PREFIX = 16, // the collector's links; also a managed dict and weak list, and a debug header
};

#define GUARD_BYTES UINT64_C(0xfdfdfdfdfdfdfd)

static bool is_class(struct python *python, uint64_t address)
{
	if (address % WORD || address < SMALLEST_PAGE)
		return false;
	uint64_t meta = address;
	for (unsigned depth = 0; meta != python->type_type; depth++) {
		meta = python_member(python, meta, OBJECT_TYPE);
		if (depth == MAX_METACLASS_DEPTH || meta < SMALLEST_PAGE ||
		    !(python_member(python, meta, TYPE_CLASS_FLAGS) >> METACLASS_FLAG_BIT & 1))
			return false;
	}
	uint64_t size = python_member(python, address, TYPE_BASIC_SIZE);
	return python_reference_count(python, address) &&
	       python_member(python, address, TYPE_CLASS_FLAGS) & CLASS_READY && size >= OBJECT_HEADER &&
	       size <= MAX_BASIC_SIZE;
}

static void read_name(struct python *python, struct class_info *class)
{
	const char *name = python_name_in_c(python, class->address), *dot = name ? strrchr(name, '.') : NULL;
	class->name = name ? name : "object of an unnamed class";
	class->module = dot ? pool_intern_part(&python->heap->pool, name, dot - name) : NULL;
	if (!(class->flags & CLASS_ON_HEAP))
		return;
	uint64_t dict = python_member(python, class->address, TYPE_DICT);
	const char *module = python_string(python, python_lookup(python, dict, "__module__"));
	const char *qualified =
		python_string(python, python_member(python, class->address, python->layout.shared_keys - WORD));
	if (module && qualified && !equal(module, "builtins")) {
		class->name = pool_format(&python->heap->pool, "%s.%s", module, qualified);
		class->module = module;
	}
}

// The free-threaded collector has no lists: it goes through the allocator's pages.
static bool has_links_before(const struct python *python, const struct class_info *class)
{
	return class->flags & CLASS_HAS_GC && !python->is_free_threaded;
}

/** NULL unless a class is there. */
static struct class_info *class_at(struct python *python, uint64_t address)
{
	struct class_info *class = map_get_pointer(&python->classes_by_address, address);
	if (class || !is_class(python, address))
		return class;
	class = POOL_NEW(&python->heap->pool, struct class_info);
	*class = (struct class_info){
		.address = address,
		.flags = python_member(python, address, TYPE_CLASS_FLAGS),
		.basic_size = python_member(python, address, TYPE_BASIC_SIZE),
		.item_size = python_member(python, address, TYPE_ITEM_SIZE),
		.dict_offset = (int64_t)python_member(python, address, TYPE_DICT_OFFSET),
	};
	class->payload_offset = (has_links_before(python, class) ? PREFIX : 0) +
	                        (class->flags & (CLASS_MANAGED_DICT | CLASS_MANAGED_WEAKREF) ? PREFIX : 0);
	map_put_pointer(&python->classes_by_address, address, class);
	vector_push(&python->classes, class);
	python_read_members(python, class);
	read_name(python, class);
	return class;
}

struct class_info *python_class_of(struct python *python, uint64_t object)
{
	return class_at(python, python_member(python, object, OBJECT_TYPE));
}

bool python_has_shape(struct python *python, uint64_t object, enum shape shape)
{
	const struct class_info *class = python_class_of(python, object);
	return class && class->shape == shape;
}

// The thread that owns the object has a count of its own, and all others share one, which has two bits of flags.
// The references to a class, a function or a module are partly in tables of each thread, or not counted at all;
// such an object has a large number added to its shared count.
static uint32_t free_threaded_count(struct python *python, uint64_t object)
{
	enum { LOCAL_COUNT = 12, SHARED_COUNT = 16, FLAG_BITS = 2 };
	const int64_t deferred = INT64_MAX / 8;
	uint32_t local = python_number(python, object + LOCAL_COUNT, sizeof local);
	int64_t count = local + ((int64_t)python_word(python, object + SHARED_COUNT) >> FLAG_BITS);
	if (local == UINT32_MAX)
		return IMMORTAL;
	if (count > deferred - IMMORTAL)
		count = count > deferred ? count - deferred : 1;
	bool has_owner_or_none = !(python_word(python, object) >> ADDRESS_BITS); // a thread is known by an address
	return has_owner_or_none && count > 0 && count < IMMORTAL ? count : 0;
}

uint32_t python_reference_count(struct python *python, uint64_t object)
{
	if (python->is_free_threaded)
		return free_threaded_count(python, object);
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
	uint64_t available = instance->end - instance->address;
	if (class->shape == SHAPE_TUPLE || class->shape == SHAPE_BYTES)
		return class->item_size &&
		       python_member(python, instance->address, OBJECT_LENGTH) <= available / class->item_size;
	// Strings and times without a zone leave out the last members of their structs.
	if (class->basic_size > available + 4 * WORD)
		return false;
	bool can_grow = class->item_size || class->shape == SHAPE_STR || class->flags & CLASS_INLINE_VALUES;
	return can_grow || available <= 2 * class->basic_size + 16 * WORD;
}

// A block that was given out again may be filled only in part, with text for example, and end in an old header.
static bool has_collector_links(struct python *python, uint64_t object)
{
	return !((python_word(python, object - PREFIX) | python_word(python, object - WORD)) >> ADDRESS_BITS);
}

bool python_recognize(struct python *python, uint64_t start, uint64_t end, struct instance *ret)
{
	start = python_payload(python, start);
	for (unsigned payload_offset = 0;
	     payload_offset <= 2 * PREFIX && python_place(python, start + payload_offset, OBJECT_HEADER) <= end;
	     payload_offset += PREFIX) {
		uint32_t count = python_reference_count(python, start + payload_offset);
		struct class_info *class = count ? python_class_of(python, start + payload_offset) : NULL;
		if (!class || class->payload_offset != payload_offset ||
		    (has_links_before(python, class) && !has_collector_links(python, start + payload_offset)))
			continue;
		// In an array of references, an object at a low address can stand before a class.
		if (count >= SMALLEST_PAGE && count % WORD == 0 && python_class_of(python, count))
			return false;
		*ret = (struct instance){.address = start + payload_offset, .end = end, .class = class};
		return fits_its_block(python, ret);
	}
	return false;
}
