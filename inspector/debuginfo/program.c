#include "debuginfo/program.h"

#include "base/text.h"
#include "debuginfo/dwarf_index.h"
#include "debuginfo/inflate.h"
#include "debuginfo/locate.h"
#include "debuginfo/module_store.h"
#include "debuginfo/modules.h"

#include <ctype.h>
#include <elfutils/version.h>

struct error *program_open(const struct snapshot *snapshot, const struct search_paths *paths,
                           struct journal *journal, struct program **ret)
{
	journal_phase(journal, "finding the modules");
	elf_version(EV_CURRENT);
	struct program *program = NEW(struct program);
	*program = (struct program){.snapshot = snapshot, .paths = paths, .journal = journal};
	type_table_init(&program->types, program, snapshot->word_size);
	struct error *error = modules_discover(program);
	if (error)
		program_destroy(program);
	else
		*ret = program;
	return error;
}

void program_destroy(struct program *program)
{
	if (!program)
		return;
	if (program->paths->store)
		module_store_fill(program->paths->store, program);
	vector_each(module, &program->modules)
		module_free(module);
	vector_free(&program->modules);
	type_table_free(&program->types);
	pool_free(&program->pool);
	free(program);
}

static void open_dwarf(struct module *module)
{
	const struct elf_file *file = module_dwarf_file(module);
	if (!elf_file_has_dwarf(file))
		return;
	if (elf_file_has_section(file, ".debug_sup") && !_ELFUTILS_PREREQ(0, 196)) {
		module->debug_obstacle =
			"it was packed by `dwz -5`, which needs elfutils 0.196; pack it without -5";
		return;
	}
	module->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	Dwarf_CU *first;
	if (!module->dwarf || dwarf_get_units(module->dwarf, NULL, &first, NULL, NULL, NULL, NULL) != 0)
		module->debug_obstacle = "libdw finds it damaged; install or copy the file again";
}

void program_warn_of_missing_types(const struct program *program)
{
	const struct module *module = program->executable;
	if (module->file.elf && !module->debug_obstacle)
		journal_warn(
			program->journal,
			module->dwarf
				? "%s has debug information only for functions and lines, so its variables and "
				  "malloc blocks have no types; build it with -g, or in Rust with debug = 2"
				: "%s has no debug information, so its variables and malloc blocks have no "
				  "types; build it with -g, install its debug package, or give --debug-dir "
				  "or DEBUGINFOD_URLS",
			module->name);
}

static void index_new_modules(struct program *program)
{
	VECTOR(struct module *) modules = {0};
	VECTOR(struct elf_file *) files = {0};
	vector_each(module, &program->modules) {
		if (module->is_indexed)
			continue;
		module->is_indexed = true;
		vector_push(&modules, module);
		vector_push(&files, module_dwarf_file(module));
	}
	inflate_debug_sections(files.items, files.count);
	vector_each(module, &modules) {
		open_dwarf(*module);
		locate_shared_dwarf(program, *module);
	}
#pragma omp parallel for schedule(dynamic)
	for (size_t i = 0; i < modules.count; i++)
		dwarf_index_build(modules.items[i]); // no libdw handle is shared
	vector_free(&files);
	vector_free(&modules);
}

void program_index(struct program *program)
{
	if (program->is_indexed)
		return;
	program->is_indexed = true;
	const char *interrupted = program->journal->phase;
	journal_phase(program->journal, "reading debug information");
	index_new_modules(program);
	vector_each(module, &program->modules)
		if (module->debug_obstacle)
			journal_warn(program->journal, "the debug information of %s cannot be used: %s",
			             module->name, module->debug_obstacle);
	journal_phase(program->journal, interrupted);
}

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
