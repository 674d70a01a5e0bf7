// Names for references, and the rows of the `fields` view.
#include "heapwalkers/common/fields.h"
#include "heapwalkers/python/python.h"

#include <inttypes.h>

static uint32_t owner_of(const struct python *python, uint32_t object)
{
	return python->roles[object] == ROLE_PART ? python->owners[object] : object;
}

static bool has_attribute_names(const struct python *python, uint32_t owner, const struct run *run)
{
	enum role role = python->roles[owner];
	return run->kind == RUN_ATTRIBUTES ||
	       (run->kind == RUN_VALUES && (role == ROLE_ATTRIBUTES || role == ROLE_NAMESPACE));
}

/** Appends a slot's name. Only an exact one tells the elements of a container apart. */
static void add_slot_name(struct python *python, uint32_t owner, const struct run *run, uint64_t index,
                          bool is_exact, struct text *ret)
{
	if (run->kind == RUN_DICT) {
		text_add(ret, ".__dict__");
	} else if (run->kind == RUN_KEYS) {
		text_add(ret, ".keys()");
	} else if (has_attribute_names(python, owner, run)) {
		text_add(ret, ".");
		if (!python_add_string(python, run_name(python, run, index), MAX_NAME, ret))
			text_add(ret, "<unnamed>");
	} else {
		text_add(ret, "[");
		if (is_exact && run->kind == RUN_ITEMS)
			text_format(ret, "%" PRIu64, index);
		else if (is_exact && run->kind == RUN_VALUES)
			python_add_literal(python, run_name(python, run, index), ret);
		text_add(ret, "]");
	}
}

static int compare_offsets(const void *offset, const void *attribute)
{
	return COMPARE(*(const uint64_t *)offset, ((const struct attribute *)attribute)->offset);
}

static const char *name_attribute(const struct python *python, const struct class_info *class, uint64_t offset)
{
	if (offset == OBJECT_TYPE + python->header_extra)
		return ".__class__";
	if (!class->attributes.count)
		return NULL;
	const struct attribute *attribute = bsearch(&offset, class->attributes.items, class->attributes.count,
	                                            sizeof *attribute, compare_offsets);
	return attribute ? attribute->name : NULL;
}

static const char *name_slot(struct heap *heap, uint32_t object, uint64_t offset, bool is_exact)
{
	struct python *python = heap->state;
	uint32_t owner = owner_of(python, object);
	if (python->roles[owner] < ROLE_OBJECT)
		return NULL;
	struct instance instance = python_instance(python, owner);
	uint64_t slot = block_start(&heap->all->objects, object) + offset;
	python_find_runs(python, &instance, false);
	vector_each(run, &python->runs) {
		uint64_t distance = slot - run->start;
		if (run->count && slot >= run->start && distance % run->stride == 0 &&
		    distance / run->stride < run->count) {
			AUTO_TEXT name = {0};
			if (run->kind == RUN_DICT) // Python's own way to an attribute does not go through it either
				return "";
			add_slot_name(python, owner, run, distance / run->stride, is_exact, &name);
			return pool_intern(&heap->pool, text_string(&name));
		}
		if (run->part && run->pointer == slot) // the way to a part is no step in Python
			return "";
	}
	const char *name = object == owner ? name_attribute(python, instance.class, slot - instance.address) : "[]";
	bool has_chain = instance.class->shape == SHAPE_DEQUE || instance.class->shape == SHAPE_ORDERED_DICT;
	if (name || has_chain)
		return name && !equal(name, ".cell_contents") ? name : ""; // a cell is its variable
	// A word of a C class that we do not know is best told by what it holds.
	uint64_t word = python_word(python, slot);
	const struct class_info *held = python_reference_count(python, word) ? python_class_of(python, word) : NULL;
	AUTO_FREE char *by_class = held ? string_format(".<%s>", held->name) : NULL;
	return held ? pool_intern(&heap->pool, by_class) : NULL;
}

const char *python_name_reference(struct heap *heap, uint32_t object, uint64_t offset)
{
	return name_slot(heap, object, offset, false);
}

const char *python_name_element(struct heap *heap, uint32_t object, uint64_t offset)
{
	return name_slot(heap, object, offset, true);
}

struct listing {
	struct python *python;
	struct pool *pool;
	field_vector *fields;
};

/** Adds a row for the word at `slot`, if it holds an object or points into the heap. */
static void add_row(const struct listing *listing, uint32_t holder, uint64_t slot, const char *name, unsigned depth)
{
	struct python *python = listing->python;
	const struct heaps *heaps = python->heap->all;
	uint64_t word = python_word(python, slot) & ~UINT64_C(1);
	const struct class_info *class =
		python_reference_count(python, word) ? python_class_of(python, word) : NULL;
	bool is_in_heap = heaps_object_at(heaps, word) != NO_OBJECT;
	if (!class && !is_in_heap)
		return;
	AUTO_TEXT value = {0};
	if (!class || !python_add_literal(python, word, &value))
		text_format(&value, "0x%" PRIx64, word);
	vector_push(listing->fields, (struct field){.offset = slot - block_start(&heaps->objects, holder),
	                                            .name = pool_intern(listing->pool, name),
	                                            .type = class ? class->name : "void *",
	                                            .value = pool_intern(listing->pool, text_string(&value)),
	                                            .target = is_in_heap ? word : 0,
	                                            .depth = depth});
}

// The keys of a dict are values of the target's, and so get rows of their own and stay out of the names.
static void add_rows(const struct listing *listing, uint32_t owner, uint32_t holder, const struct run *run,
                     unsigned depth)
{
	struct python *python = listing->python;
	const struct blocks *objects = &python->heap->all->objects;
	uint64_t count = run_count_in(run, block_start(objects, holder), block_end(objects, holder));
	size_t first_row = listing->fields->count;
	AUTO_TEXT name = {0};
	for (uint64_t i = 0; i < count; i++) {
		if (listing->fields->count - first_row >= MAX_FIELD_ROWS) {
			vector_push(listing->fields,
			            field_for_rest(listing->pool, run_slot(run, i) - block_start(objects, holder),
			                           count - i, depth));
			return;
		}
		text_truncate(&name, 0);
		if (run->kind == RUN_VALUES && !has_attribute_names(python, owner, run)) {
			add_row(listing, holder, run->names + i * run->name_stride, "key", depth);
			text_add(&name, "value");
		} else {
			add_slot_name(python, owner, run, i, true, &name);
		}
		add_row(listing, holder, run_slot(run, i), text_string(&name) + (name.items[0] == '.'), depth);
	}
}

static void add_header(const struct listing *listing, uint32_t object, const struct instance *instance)
{
	struct python *python = listing->python;
	uint64_t payload_offset = instance->address - block_start(&python->heap->all->objects, object);
	uint32_t count = python_reference_count(python, instance->address);
	vector_push(listing->fields,
	            (struct field){.offset = payload_offset,
	                           .name = "ob_refcnt",
	                           .type = "Py_ssize_t",
	                           .value = count >= IMMORTAL ? "immortal"
	                                                      : pool_format(listing->pool, "%" PRIu32, count)});
	add_row(listing, object, python_place(python, instance->address, OBJECT_TYPE), "__class__", 0);
	AUTO_TEXT value = {0};
	if (python_add_literal(python, instance->address, &value))
		vector_push(listing->fields,
		            (struct field){.offset = python_place(python, payload_offset, OBJECT_HEADER),
		                           .name = "value",
		                           .type = instance->class->name,
		                           .value = pool_intern(listing->pool, text_string(&value))});
	vector_each(attribute, &instance->class->attributes)
		if (instance->address + attribute->offset + WORD <= instance->end)
			add_row(listing, object, instance->address + attribute->offset,
			        attribute->name ? attribute->name + 1 : "", 0);
}

// An object is shown with the contents of its parts, and a part with only its own.
void python_describe(struct heap *heap, uint32_t object, struct pool *pool, field_vector *ret)
{
	struct python *python = heap->state;
	struct listing listing = {.python = python, .pool = pool, .fields = ret};
	uint32_t owner = owner_of(python, object);
	if (python->roles[owner] < ROLE_OBJECT)
		return;
	struct instance instance = python_instance(python, owner);
	if (object == owner)
		add_header(&listing, object, &instance);
	python_find_runs(python, &instance, true);
	vector_each(run, &python->runs) {
		uint32_t holder = run->part ? heaps_object_at(heap->all, run->block) : owner;
		bool is_nested = object == owner && holder != owner;
		if (holder == NO_OBJECT || run->kind == RUN_KEYS || (holder != object && !is_nested) ||
		    ret->count > 2 * MAX_FIELD_ROWS)
			continue;
		if (is_nested)
			vector_push(ret,
			            (struct field){.offset = run->pointer - block_start(&heap->all->objects, owner),
			                           .name = python_part_name(run->part),
			                           .type = "void *",
			                           .value = pool_format(pool, "0x%" PRIx64, run->block),
			                           .target = run->block});
		add_rows(&listing, owner, holder, run, is_nested);
	}
}
