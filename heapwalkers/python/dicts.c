// Where a dict keeps its keys and values, and looking names up there.
#include "heapwalkers/python/python.h"

enum { MAX_LOOKUP = 4096, MAX_TABLE_BITS = 40, DICT_FLAG = 1 << 29 };

// A table is a header, a hash index, and the entries in the order of their insertion.
struct run python_table_keys(struct python *python, uint64_t table)
{
	struct run run = {
		.kind = RUN_KEYS, .stride = 3 * WORD, .part = table ? PART_TABLE : PART_NONE, .block = table};
	if (python->layout.minor < 11) {
		uint64_t size = python_word(python, table + 8);
		unsigned width = size <= 0xff ? 1 : size <= 0xffff ? 2 : size <= 0xffffffff ? 4 : 8;
		run.start = table + 40 + size * width + WORD;
		run.count = min_u64(python_word(python, table + 32), size);
		return run;
	}
	unsigned index_bits = min_u64(python_number(python, table + 9, 1), MAX_TABLE_BITS);
	bool has_hashes = python_number(python, table + 10, 1) == 0;
	run.start = table + 32 + (UINT64_C(1) << index_bits) + (has_hashes ? WORD : 0);
	run.stride = has_hashes ? 3 * WORD : 2 * WORD;
	run.count = min_u64(python_word(python, table + 24), UINT64_C(1) << index_bits);
	return run;
}

struct run python_split_values(struct python *python, uint64_t values, uint64_t table)
{
	struct run keys = python_table_keys(python, table);
	struct run run = {.kind = RUN_ATTRIBUTES,
	                  .start = values,
	                  .count = keys.count,
	                  .stride = WORD,
	                  .names = keys.start,
	                  .name_stride = keys.stride,
	                  .part = PART_ATTRIBUTES,
	                  .block = values};
	if (python->layout.minor >= 13) { // which begins them with their capacity
		run.start += WORD;
		run.count = min_u64(run.count, python_number(python, values, 1));
	}
	return run;
}

struct run python_dict_values(struct python *python, uint64_t dict)
{
	uint64_t table = python_member(python, dict, DICT_TABLE), values = python_member(python, dict, DICT_VALUES);
	if (values) {
		struct run run = python_split_values(python, values, table);
		run.pointer = python_place(python, dict, DICT_VALUES);
		return run;
	}
	struct run run = python_table_keys(python, table);
	run.kind = RUN_VALUES;
	run.names = run.start;
	run.name_stride = run.stride;
	run.start += WORD;
	run.pointer = python_place(python, dict, DICT_TABLE);
	return run;
}

uint64_t python_lookup(struct python *python, uint64_t dict, const char *key)
{
	if (!python_has_flag(python, dict, DICT_FLAG))
		return 0;
	AUTO_TEXT text = {0};
	struct run values = python_dict_values(python, dict);
	for (uint64_t i = 0; i < min_u64(values.count, MAX_LOOKUP); i++) {
		uint64_t name = run_name(python, &values, i);
		text_truncate(&text, 0);
		if (python_member(python, name, OBJECT_LENGTH) == strlen(key) &&
		    python_add_string(python, name, MAX_NAME, &text) && equal(text_string(&text), key))
			return python_word(python, run_slot(&values, i));
	}
	return 0;
}
