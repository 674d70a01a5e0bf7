// Opening a program, and reading its DWARF.
#include "debuginfo/program.h"

#include "base/text.h"
#include "debuginfo/dwarf_index.h"
#include "debuginfo/inflate.h"
#include "debuginfo/locate.h"
#include "debuginfo/module_store.h"
#include "debuginfo/modules.h"

#include <elfutils/version.h>

static const char *const READING = "reading debug information";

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

static void index_new_modules(struct program *program, const char *phase, void (*work)(void *), void *context)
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
#pragma omp parallel
#pragma omp master
	{
		for (size_t i = 0; i < modules.count; i++)
#pragma omp task
			dwarf_index_build(modules.items[i]); // no libdw handle is shared
		if (work) {
			journal_phase(program->journal, phase);
			work(context);
			journal_phase(program->journal, READING);
		}
	}
	vector_free(&files);
	vector_free(&modules);
}

// What DWARF a program built without -g has is that of the static libraries in it. Neither sign would do alone:
// Rust's `main` is never described, and a small program is a small part of a static executable.
static bool is_stripped(struct module *executable)
{
	enum { MOST_PERCENT = 25 };
	if (!executable->has_types)
		return true;
	uint64_t described = 0, code = 0;
	vector_each(function, &executable->index->functions)
		described += function->end - function->start;
	vector_each(segment, &executable->segments)
		code += segment->p_type == PT_LOAD && segment->p_flags & PF_X ? segment->p_memsz : 0;
	uint64_t entry = percent_of(described, code) < MOST_PERCENT ? module_find_symbol(executable, "main") : 0;
	return entry && !ranges_find(&executable->index->functions, entry);
}

void program_index(struct program *program)
{
	if (!program->is_indexed)
		program_index_beside(program, NULL, NULL);
}

void program_index_beside(struct program *program, void (*work)(void *context), void *context)
{
	if (program->is_indexed) {
#pragma omp parallel
#pragma omp master
		work(context);
		return;
	}
	program->is_indexed = true;
	const char *interrupted = program->journal->phase;
	journal_phase(program->journal, READING);
	index_new_modules(program, interrupted, work, context);
	program->is_stripped = program->executable && is_stripped(program->executable);
	vector_each(module, &program->modules)
		if (module->debug_obstacle)
			journal_warn(program->journal, "the debug information of %s cannot be used: %s",
			             module->name, module->debug_obstacle);
	journal_phase(program->journal, interrupted);
}
