// Where the built-in types keep their references and their parts. It stands in for tp_traverse, which cannot be
// run. Counts are as the target has them: whoever reads a run bounds it by its block.
#include "heapwalkers/python/python.h"

enum {
	LIST_ITEMS = 24,
	SET_MASK = 32,
	SET_TABLE = 40,
	ORDERED_FIRST = 48,
	ORDERED_INDEX = 64,
	ORDERED_NODE_NEXT = 16,
	DEQUE_FIRST = 24,
	DEQUE_FIRST_INDEX = 40,
	DEQUE_SPARE_COUNT = 72,
	DEQUE_MAX_SPARE = 16,
	DEQUE_BLOCK_ITEMS = 64,
	BYTEARRAY_DATA = 32,
	ARRAY_DATA = 24,
	NDARRAY_DATA = 16,
	MANAGED_DICT = 24, // before the object
	FREE_THREADED_MANAGED_DICT = 8,
	MANAGED_VALUES = 32,
};

const char *python_part_name(enum part part)
{
	static const char *const names[PART_COUNT] = {"",     "items", "table", "keys",      "attributes",
	                                              "data", "link",  "data",  "attributes"};
	return names[part];
}

static void add(struct python *python, struct run run)
{
	vector_push(&python->runs, run);
}

/** The run that fills the part to which the word at `pointer` leads. */
static struct run part_at(struct python *python, uint64_t pointer, enum part part, enum run_kind kind,
                          uint64_t count)
{
	uint64_t block = python_word(python, pointer);
	return (struct run){.kind = kind,
	                    .start = block,
	                    .count = count,
	                    .stride = WORD,
	                    .part = block ? part : PART_NONE,
	                    block,
	                    pointer};
}

static void add_part(struct python *python, struct run run)
{
	if (run.part)
		add(python, run);
}

static void add_data(struct python *python, uint64_t pointer, enum part part)
{
	add_part(python, part_at(python, pointer, part, RUN_ITEMS, 0));
}

static void add_keys(struct python *python, uint64_t pointer, enum part part)
{
	struct run run = python_table_keys(python, python_word(python, pointer));
	run.pointer = pointer;
	run.part = run.block ? part : PART_NONE;
	add_part(python, run);
}

static void add_dict(struct python *python, uint64_t dict)
{
	struct run values = python_dict_values(python, dict);
	bool is_split = values.kind == RUN_ATTRIBUTES;
	add_keys(python, python_place(python, dict, DICT_TABLE), is_split ? PART_SHARED_KEYS : PART_TABLE);
	bool is_in_instance = is_split && python->layout.minor >= 13 && python_number(python, values.block + 2, 1);
	values.part = is_in_instance ? PART_BORROWED : values.part;
	add_part(python, values);
}

/** The most links that a chain can have, so that a damaged one ends. */
static uint64_t chain_limit(struct python *python, uint64_t length, uint64_t link_size)
{
	return min_u64(length, python->heap->snapshot->image_size / link_size);
}

static void add_order(struct python *python, uint64_t dict)
{
	add_data(python, python_place(python, dict, ORDERED_INDEX), PART_DATA);
	uint64_t node = python_member(python, dict, ORDERED_FIRST);
	uint64_t count = chain_limit(python, python_member(python, dict, OBJECT_LENGTH), 4 * WORD);
	for (; node && count; count--, node = python_word(python, node + ORDERED_NODE_NEXT))
		add(python, (struct run){.part = PART_LINK, node, python_place(python, dict, ORDERED_FIRST)});
}

// A block has a link to the left, its items, and a link to the right.
static void add_deque(struct python *python, uint64_t deque)
{
	uint64_t block = python_member(python, deque, DEQUE_FIRST);
	uint64_t index = python_member(python, deque, DEQUE_FIRST_INDEX) % DEQUE_BLOCK_ITEMS;
	uint64_t left = chain_limit(python, python_member(python, deque, OBJECT_LENGTH), WORD);
	while (block) {
		uint64_t count = min_u64(left, DEQUE_BLOCK_ITEMS - index);
		add(python, (struct run){.kind = RUN_MEMBERS,
		                         .start = block + WORD + index * WORD,
		                         .count = count,
		                         .stride = WORD,
		                         .part = PART_LINK,
		                         block,
		                         python_place(python, deque, DEQUE_FIRST)});
		left -= count;
		index = 0;
		block = left ? python_word(python, block + WORD + DEQUE_BLOCK_ITEMS * WORD) : 0;
	}
	uint64_t spare = python->layout.minor >= 11 ? python_member(python, deque, DEQUE_SPARE_COUNT) : 0;
	for (uint64_t i = 1; i <= min_u64(spare, DEQUE_MAX_SPARE); i++)
		add_data(python, python_place(python, deque, DEQUE_SPARE_COUNT) + i * WORD, PART_LINK);
}

static void add_set(struct python *python, uint64_t set)
{
	struct run run = part_at(python, python_place(python, set, SET_TABLE), PART_TABLE, RUN_MEMBERS,
	                         python_member(python, set, SET_MASK) + 1);
	run.stride = 2 * WORD;
	add_part(python, run);
}

// Most strings hold their characters. Others have them apart, and any but an ASCII one may keep a copy in UTF-8.
static void add_string(struct python *python, uint64_t string)
{
	uint64_t state = python_string_state(python, string);
	if (!(state & STR_COMPACT))
		add_data(python, python_place(python, string, python->layout.compact_data), PART_DATA);
	if (!(state & STR_ASCII))
		add_data(python, python_place(python, string, python->layout.utf8), PART_DATA);
}

static void add_tuple(struct python *python, const struct instance *tuple)
{
	// The named fields of a struct sequence are its attributes, and may be more than its length says.
	uint64_t start = python->layout.tuple_items + python->header_extra,
		 length = python_member(python, tuple->address, OBJECT_LENGTH);
	uint64_t named = 0;
	vector_each(attribute, &tuple->class->attributes)
		named += attribute->offset == start + named * WORD;
	uint64_t names = map_get(&python->item_names, tuple->address);
	if (length > named)
		add(python, (struct run){.kind = names ? RUN_ATTRIBUTES : RUN_ITEMS,
		                         .start = tuple->address + start + named * WORD,
		                         .count = length - named,
		                         .stride = WORD,
		                         .names = names,
		                         .name_stride = WORD});
}

static void add_ndarray(struct python *python, uint64_t array)
{
	enum { DIMENSION_COUNT = 24, DIMENSIONS = 32, DTYPE = 56, FLAGS = 64, OWNS_DATA = 4, KIND = 24 };
	enum { MAX_DIMENSIONS = 64 };
	if (!(python_member(python, array, FLAGS) & OWNS_DATA))
		return;
	uint64_t kind = python_number(python, python_place(python, python_member(python, array, DTYPE), KIND), 1);
	uint64_t dimensions = python_member(python, array, DIMENSIONS);
	uint64_t count = kind == 'O';
	for (uint64_t i = min_u64(python_number(python, python_place(python, array, DIMENSION_COUNT), 4),
	                          MAX_DIMENSIONS);
	     count && i--;)
		count *= python_word(python, dimensions + i * WORD);
	// Records may hold references anywhere.
	add_part(python, kind == 'V' ? part_at(python, python_place(python, array, NDARRAY_DATA), PART_FOREIGN_DATA,
	                                       RUN_UNSURE, UINT64_MAX)
	                             : part_at(python, python_place(python, array, NDARRAY_DATA), PART_FOREIGN_DATA,
	                                       RUN_ITEMS, count));
}

// From 3.11 a generator ends in its frame, and so does a frame object that has outlived its call.
static void add_frame(struct python *python, const struct instance *instance)
{
	enum { FRAME_DATA = 24, STATE_BEFORE_FRAME = 5, EXECUTING_FROM_3_15 = 4 };
	bool is_generator = instance->class->shape == SHAPE_GENERATOR;
	uint64_t frame = instance->address + instance->class->basic_size - python->layout.frame_slots;
	bool is_suspended = true;
	if (python->layout.minor < 11) {
		frame = is_generator ? 0 : instance->address;
	} else if (is_generator) {
		int64_t state = sign_extend(python_number(python, frame - STATE_BEFORE_FRAME, 1), 8);
		state -= python->layout.minor >= 15 ? EXECUTING_FROM_3_15 : 0;
		is_suspended = state < 0;
		frame = state > 0 ? 0 : frame;
	} else if (python_member(python, instance->address, FRAME_DATA) != frame) {
		frame = 0;
	}
	if (frame && !map_get(&python->is_active, frame))
		python_add_frame_runs(python, frame, is_suspended, &python->runs);
}

static void add_managed_attributes(struct python *python, const struct instance *instance)
{
	unsigned minor = python->layout.minor;
	uint64_t slot = instance->address - (python->is_free_threaded ? FREE_THREADED_MANAGED_DICT : MANAGED_DICT);
	uint64_t pointer = slot, values = 0;
	if (minor == 11) {
		pointer = instance->address - MANAGED_VALUES;
		values = python_word(python, pointer);
	} else if (minor == 12 && python_word(python, slot) & 1) { // one word serves both, and is odd for values
		values = python_word(python, slot) + 1;
		slot = 0;
	} else if (instance->class->flags & CLASS_INLINE_VALUES) {
		values = instance->address + instance->class->basic_size;
		values = python_number(python, values + 3, 1) ? values : 0; // whether they are still in use
	}
	if (slot)
		add(python, (struct run){.kind = RUN_DICT, .start = slot, .count = 1, .stride = WORD});
	if (!values)
		return;
	uint64_t table = python_member(python, instance->class->address, python->layout.shared_keys);
	struct run run = python_split_values(python, values, table);
	run.pointer = pointer;
	run.part = minor >= 13 ? PART_NONE : run.part;
	add(python, run);
}

static void add_attributes(struct python *python, const struct instance *instance)
{
	const struct class_info *class = instance->class;
	if (class->flags & CLASS_MANAGED_DICT) {
		add_managed_attributes(python, instance);
	} else if (class->dict_offset > 0) {
		add(python, (struct run){.kind = RUN_DICT,
		                         .start = instance->address + class->dict_offset,
		                         .count = 1,
		                         .stride = WORD});
	} else if (class->dict_offset < 0) { // counted from the end of the items
		uint64_t length = python_member(python, instance->address, OBJECT_LENGTH);
		length = length >> 63 ? -length : length;
		uint64_t size = align_up(class->basic_size + length * class->item_size, WORD);
		add(python, (struct run){.kind = RUN_DICT,
		                         .start = instance->address + size + class->dict_offset,
		                         .count = 1,
		                         .stride = WORD});
	}
}

static void add_unknown_items(struct python *python, const struct instance *instance)
{
	const struct class_info *class = instance->class;
	if (class->item_size && class->item_size % WORD == 0)
		add(python, (struct run){.kind = RUN_UNSURE,
		                         .start = instance->address + align_down(class->basic_size, WORD),
		                         .count = python_member(python, instance->address, OBJECT_LENGTH) *
		                                  (class->item_size / WORD),
		                         .stride = WORD});
}

void python_find_runs(struct python *python, const struct instance *instance, bool with_chains)
{
	uint64_t address = instance->address;
	python->runs.count = 0;
	add_attributes(python, instance);
	switch (instance->class->shape) {
	case SHAPE_STR:
		add_string(python, address);
		break;
	case SHAPE_BYTEARRAY:
		if (python->layout.minor < 15) // from then on its data is a bytes object
			add_data(python, python_place(python, address, BYTEARRAY_DATA), PART_DATA);
		break;
	case SHAPE_ARRAY:
		add_data(python, python_place(python, address, ARRAY_DATA), PART_DATA);
		break;
	case SHAPE_TUPLE:
		add_tuple(python, instance);
		break;
	case SHAPE_LIST:
		add_part(python, part_at(python, python_place(python, address, LIST_ITEMS), PART_ITEMS, RUN_ITEMS,
		                         python_member(python, address, OBJECT_LENGTH)));
		break;
	case SHAPE_SET:
		add_set(python, address);
		break;
	case SHAPE_DEQUE:
		if (with_chains)
			add_deque(python, address);
		break;
	case SHAPE_DICT:
	case SHAPE_ORDERED_DICT:
		add_dict(python, address);
		if (with_chains && instance->class->shape == SHAPE_ORDERED_DICT)
			add_order(python, address);
		break;
	case SHAPE_TYPE:
		add_keys(python, python_place(python, address, python->layout.shared_keys), PART_SHARED_KEYS);
		break;
	case SHAPE_FRAME:
	case SHAPE_GENERATOR:
		add_frame(python, instance);
		break;
	case SHAPE_NDARRAY:
		add_ndarray(python, address);
		break;
	case SHAPE_OTHER:
		add_unknown_items(python, instance);
		break;
	default:
		break;
	}
}
