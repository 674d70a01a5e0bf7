// The modules as they were loaded: their names, their segments and the bytes in those.
#include "base/text.h"
#include "debuginfo/program.h"

#include <ctype.h>

bool program_read(const struct program *program, uint64_t address, void *ret, size_t size)
{
	if (snapshot_read(program->snapshot, address, ret, size))
		return true;
	const struct module *module = program_module_at(program, address);
	const Elf64_Phdr *segment = module ? module_segment_at(module, address) : NULL;
	if (!segment || ranges_overlap(&program->snapshot->lost, address, address + size))
		return false;
	uint64_t within = address - module->bias - segment->p_vaddr, offset = segment->p_offset + within;
	if (within > segment->p_filesz || size > segment->p_filesz - within || offset > module->file.size ||
	    size > module->file.size - offset)
		return false;
	memcpy(ret, module->file.bytes + offset, size);
	return true;
}

uint64_t program_word(const struct program *program, uint64_t address)
{
	uint64_t word = 0;
	return program_read(program, address, &word, program->snapshot->word_size) ? word : 0;
}

bool program_read_string(const struct program *program, uint64_t address, char *ret, size_t size)
{
	for (size_t i = 0; i < size && program_read(program, address + i, &ret[i], 1); i++)
		if (!ret[i])
			return true;
	return false;
}

struct module *program_module_named(const struct program *program, const char *prefix)
{
	vector_each(module, &program->modules)
		if (starts_with(module->name, prefix))
			return module;
	return NULL;
}

const Elf64_Phdr *module_segment(const struct module *module, uint32_t type)
{
	vector_each(segment, &module->segments)
		if (segment->p_type == type)
			return segment;
	return NULL;
}

const Elf64_Phdr *module_segment_at(const struct module *module, uint64_t address)
{
	vector_each(segment, &module->segments)
		if (segment->p_type == PT_LOAD && address - module->bias - segment->p_vaddr < segment->p_memsz)
			return segment;
	return NULL;
}

const Elf64_Phdr *program_segment_at(const struct program *program, uint64_t address)
{
	const struct module *module = program_module_at(program, address);
	return module ? module_segment_at(module, address) : NULL;
}

void module_pages(const struct module *module, range_vector *ret)
{
	vector_each(segment, &module->segments) {
		uint64_t start = module->bias + segment->p_vaddr;
		if (segment->p_type == PT_LOAD)
			ranges_append(ret, align_down(start, SMALLEST_PAGE),
			              align_up(start + segment->p_memsz, SMALLEST_PAGE));
	}
}

// "libdl.so.2" and "libdl-2.31.so", but not "libdlib.so" or "libc-client.so".
static bool is_library(const char *name, const char *stem)
{
	const char *rest = starts_with(name, stem) ? name + strlen(stem) : "";
	return starts_with(rest, ".so") || (rest[0] == '-' && isdigit((unsigned char)rest[1]));
}

bool module_is_system(const struct module *module)
{
	static const char *const stems[] = {"libc",  "libpthread", "libm",     "libdl",
	                                    "librt", "libgcc_s",   "libstdc++"};
	static const char *const prefixes[] = {"ld-", "[vdso", "libnss_"};
	bool is_system = false;
	for (size_t i = 0; i < LENGTH(stems); i++)
		is_system = is_system || is_library(module->name, stems[i]);
	for (size_t i = 0; i < LENGTH(prefixes); i++)
		is_system = is_system || starts_with(module->name, prefixes[i]);
	return is_system && !module->is_executable;
}
