// Which functions use a module's variables. Without the compiler's files a variable is only a numbered field, but
// the first function that reads it is most often the one that was written just below it, for it.
#include "base/numbers.h"
#include "heapwalkers/ocaml/ocaml.h"

// Of x86-64: a prefix's bits, three operations, and the parts of the byte that names their operands.
enum { WIDE_PREFIX = 0x48, HIGH_REGISTER = 4, HIGH_BASE = 1 };
enum { LOAD_ADDRESS = 0x8d, MOVE_CONSTANT = 0xc7, LOAD = 0x8b };
enum { MODE_NO_OFFSET, MODE_SHORT_OFFSET, MODE_LONG_OFFSET, MODE_REGISTER };
enum { BASE_NEEDS_INDEX = 4, BASE_IS_INSTRUCTION };
enum { ADDRESS_INSTRUCTION_SIZE = 7, LONGEST_LOAD = 8 };

struct instruction {
	unsigned operation; // 0 unless it works on whole words
	unsigned mode;
	int reg, base;
	const uint8_t *rest;
};

static struct instruction decode(const uint8_t *code)
{
	return (struct instruction){.operation =
	                                    (code[0] & ~(HIGH_REGISTER | HIGH_BASE)) == WIDE_PREFIX ? code[1] : 0,
	                            .mode = code[2] >> 6,
	                            .reg = (code[2] >> 3 & 7) + (code[0] & HIGH_REGISTER ? 8 : 0),
	                            .base = (code[2] & 7) + (code[0] & HIGH_BASE ? 8 : 0),
	                            .rest = code + 3};
}

static uint64_t offset_of(struct instruction load)
{
	const uint8_t *offset = load.rest + (load.base % 8 == BASE_NEEDS_INDEX);
	size_t size = load.mode == MODE_SHORT_OFFSET ? sizeof(int8_t) : sizeof(int32_t);
	return load.mode == MODE_NO_OFFSET ? 0 : sign_extend(load_number(offset, size), 8 * size);
}

/** The address that the code at `at` loads a word from, if that is at a fixed place or in the block; else 0. */
static uint64_t loaded_address(const uint8_t *code, uint64_t at, uint64_t block)
{
	struct instruction first = decode(code);
	bool is_relative = first.mode == MODE_NO_OFFSET && first.base == BASE_IS_INSTRUCTION;
	uint64_t address = sign_extend(load_number(first.rest, sizeof(int32_t)), 32) +
	                   (is_relative ? at + ADDRESS_INSTRUCTION_SIZE : 0);
	if (first.operation == LOAD && is_relative)
		return address;
	// Position-independent code takes the block's address first. A linker may have made that a constant.
	bool is_constant = first.operation == MOVE_CONSTANT && first.mode == MODE_REGISTER;
	if (address != block || !(is_constant || (first.operation == LOAD_ADDRESS && is_relative)))
		return 0;
	struct instruction load = decode(code + ADDRESS_INSTRUCTION_SIZE);
	bool is_load = load.operation == LOAD && load.mode != MODE_REGISTER &&
	               load.base == (is_constant ? first.base : first.reg);
	return is_load ? block + offset_of(load) : 0;
}

void ocaml_find_users(struct ocaml *ocaml, const struct linked_unit *linked, struct map *users)
{
	struct extent code = ocaml_unit_code(ocaml, linked);
	uint64_t size = header_fields(ocaml_header(ocaml, linked->block)) * WORD;
	for (uint64_t at = code.start; at + ADDRESS_INSTRUCTION_SIZE + LONGEST_LOAD <= code.end; at++) {
		uint64_t field = loaded_address(code.bytes + (at - code.start), at, linked->block);
		if (field - linked->block >= size || map_get(users, field))
			continue;
		const struct ocaml_function *function = ocaml_function_at(ocaml, at);
		if (function && ocaml_function_is_named(function))
			map_put_pointer(users, field, function);
	}
}
