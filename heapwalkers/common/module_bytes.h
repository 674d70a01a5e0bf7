// A module's code and data as its file has them, for walkers that search them.
#pragma once

#include "base/numbers.h"
#include "debuginfo/program.h"

/** From the address to the end of its segment's part of the file. Empty if there is none, or no module. */
static inline struct extent module_file_bytes(const struct module *module, uint64_t address)
{
	const Elf64_Phdr *segment = module ? module_segment_at(module, address) : NULL;
	uint64_t skipped = segment ? address - module->bias - segment->p_vaddr : 0;
	if (!segment || skipped >= segment->p_filesz || segment->p_offset >= module->file.size ||
	    skipped >= module->file.size - segment->p_offset)
		return (struct extent){.start = address, .end = address};
	uint64_t size = min_u64(segment->p_filesz, module->file.size - segment->p_offset) - skipped;
	return (struct extent){
		.start = address, .end = address + size, .bytes = module->file.bytes + segment->p_offset + skipped};
}

/**
 * Where the x86-64 code first takes the target's address, before `end`; or 0. The address is the immediate of a
 * `mov`, or in position-independent code the displacement of a `lea`.
 */
static inline uint64_t find_mention_of_code(struct extent text, uint64_t end, uint64_t target)
{
	enum { LEA = 0x8d, ADDRESSING_MASK = 0xc7, FROM_INSTRUCTION = 5 };
	for (uint64_t i = 2; text.start + i + sizeof(int32_t) <= min_u64(text.end, end); i++) {
		const uint8_t *at = text.bytes + i;
		uint64_t operand = sign_extend(load_number(at, sizeof(int32_t)), 32);
		bool is_lea = at[-2] == LEA && (at[-1] & ADDRESSING_MASK) == FROM_INSTRUCTION;
		if (operand + (is_lea ? text.start + i + sizeof(int32_t) : 0) == target)
			return text.start + i;
	}
	return 0;
}
