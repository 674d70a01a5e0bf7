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
