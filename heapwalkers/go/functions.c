#include "heapwalkers/go/functions.h"

// runtime._func. Go 1.20 added four bytes before its flags. It is followed by the offsets of its further tables.
enum { FUNCTION_NAME = 4, FRAME_SIZES = 16, FILES = 20, LINES = 24, PC_TABLE_COUNT = 28, FUNCTION_UNIT = 32 };
enum { FUNCTION_FLAGS = 37, DATA_COUNT = 39, FUNCTION_SIZE = 40 };
enum { TABLE_STACK_MAPS = 1, TABLE_INLINED_CALLS = 2 };
enum { LONGEST_TABLE = 1 << 20, DEEPEST_INLINING = 100 };

static uint32_t u32_at(const struct go_binary *binary, uint64_t address)
{
	return go_constant(binary, address, 4);
}

struct go_function go_function_at(const struct go_binary *binary, uint64_t pc)
{
	if (!range_holds(binary->text, pc))
		return (struct go_function){.binary = binary};
	uint64_t offset = pc - binary->text.start;
	size_t next = first_where(i, 1, binary->entry_count, u32_at(binary, binary->entries + i * WORD) > offset);
	if (next >= binary->entry_count) // the last entry marks the end
		return (struct go_function){.binary = binary};
	uint64_t entry = binary->entries + (next - 1) * WORD;
	return (struct go_function){.binary = binary,
	                            .record = binary->functions + u32_at(binary, entry + 4),
	                            .entry = binary->text.start + u32_at(binary, entry)};
}

static const char *string_at(const struct go_binary *binary, uint64_t address)
{
	char text[SMALLEST_PAGE];
	return pool_intern(binary->pool,
	                   program_read_string(binary->program, address, text, sizeof text) ? text : "?");
}

const char *go_function_name(struct go_function function)
{
	const struct go_binary *binary = function.binary;
	return string_at(binary, binary->function_names + u32_at(binary, function.record + FUNCTION_NAME));
}

static uint64_t late_member(struct go_function function, unsigned offset)
{
	return function.record + offset + (function.binary->minor >= 20 ? 4 : 0);
}

bool go_function_is_outermost(struct go_function function)
{
	return go_constant(function.binary, late_member(function, FUNCTION_FLAGS), 1) & 1;
}

uint64_t go_function_data(struct go_function function, enum function_data which)
{
	const struct go_binary *binary = function.binary;
	if (which >= go_constant(binary, late_member(function, DATA_COUNT), 1))
		return 0;
	uint64_t index = (uint64_t)u32_at(binary, function.record + PC_TABLE_COUNT) + which;
	uint32_t offset = u32_at(binary, late_member(function, FUNCTION_SIZE) + 4 * index);
	return offset == UINT32_MAX ? 0 : binary->function_data + offset;
}

// A table is a list of pairs: a change of the value, and for how many bytes of code it then holds.
static int32_t look_up(struct go_function function, uint64_t table_field, uint64_t pc)
{
	const struct go_binary *binary = function.binary;
	uint32_t table = u32_at(binary, table_field), value = UINT32_MAX;
	uint64_t at = binary->pc_tables + table, end = function.entry;
	for (int i = 0; table && i < LONGEST_TABLE; i++) {
		uint32_t change = go_varint(binary, &at);
		if (!change && i)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += go_varint(binary, &at);
		if (pc < end)
			return (int32_t)value;
	}
	return -1;
}

static int32_t look_up_further(struct go_function function, unsigned table, uint64_t pc)
{
	if (table >= u32_at(function.binary, function.record + PC_TABLE_COUNT))
		return -1;
	return look_up(function, late_member(function, FUNCTION_SIZE + 4 * table), pc);
}

int32_t go_frame_size(struct go_function function, uint64_t pc)
{
	return look_up(function, function.record + FRAME_SIZES, pc);
}

struct stack_map go_stack_map(struct go_function function, uint64_t pc, enum function_data which)
{
	uint64_t maps = go_function_data(function, which);
	int32_t found = pc == function.entry ? 0 : look_up_further(function, TABLE_STACK_MAPS, pc);
	uint64_t index = found < 0 ? 0 : found;
	uint32_t count = u32_at(function.binary, maps + 4);
	if (!maps || (count && index >= u32_at(function.binary, maps)))
		return (struct stack_map){0};
	return (struct stack_map){.bits = maps + WORD + index * ((count + UINT64_C(7)) / 8), .count = count};
}

void go_calls_at(struct go_function function, uint64_t pc, go_call_vector *ret)
{
	const struct go_binary *binary = function.binary;
	// The size of a record of an inlined call, and where its name is. The place of the call follows the name.
	uint64_t size = binary->minor >= 20 ? 16 : 20, name = binary->minor >= 20 ? 4 : 12;
	uint64_t inlined = go_function_data(function, DATA_INLINED_CALLS);
	for (int depth = 0; depth < DEEPEST_INLINING; depth++) {
		uint64_t file = u32_at(binary, function.record + FUNCTION_UNIT) +
		                (uint64_t)look_up(function, function.record + FILES, pc);
		struct go_call *call = vector_push(
			ret, (struct go_call){.file = string_at(binary, binary->file_names +
		                                                                u32_at(binary, binary->unit_files +
		                                                                                       4 * file)),
		                              .line = look_up(function, function.record + LINES, pc)});
		int32_t index = inlined ? look_up_further(function, TABLE_INLINED_CALLS, pc) : -1;
		if (index < 0) {
			call->function = go_function_name(function);
			return;
		}
		call->function =
			string_at(binary, binary->function_names + u32_at(binary, inlined + index * size + name));
		pc = function.entry + u32_at(binary, inlined + index * size + name + 4);
	}
}
