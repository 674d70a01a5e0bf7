// ELF symbols, by address and by name.
#include "base/text.h"
#include "debuginfo/inflate.h"
#include "debuginfo/program.h"
#include "debuginfo/type_names.h"

#include <gelf.h>
#include <libiberty/demangle.h>

// Of a symbol's aliases, the one with the fewest leading underscores is the one that people know.
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	if (a->start != b->start || a->end != b->end)
		return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->end, a->end);
	size_t a_marks = strspn(a->name, "_"), b_marks = strspn(b->name, "_");
	return a_marks != b_marks ? COMPARE(a_marks, b_marks) : strcmp(a->name, b->name);
}

static void sort_symbols(symbol_vector *symbols)
{
	vector_sort(symbols, compare_symbols);
	size_t kept = 0;
	vector_each(symbol, symbols)
		if (!kept || symbols->items[kept - 1].end <= symbol->start)
			symbols->items[kept++] = *symbol;
	symbols->count = kept;
}

static void add_symbol(struct module *module, const GElf_Sym *entry, const char *name)
{
	unsigned type = GELF_ST_TYPE(entry->st_info);
	if (!name || !name[0] || name[0] == '$' || entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS ||
	    type == STT_SECTION || type == STT_FILE)
		return;
	uint64_t start = entry->st_value + (type == STT_TLS ? 0 : module->bias);
	if (entry->st_size && start + entry->st_size > start)
		vector_push(type == STT_TLS ? &module->tls_symbols : &module->symbols,
		            (struct symbol){.start = start,
		                            .end = start + entry->st_size,
		                            .name = name,
		                            .is_function = type == STT_FUNC,
		                            .is_global = GELF_ST_BIND(entry->st_info) != STB_LOCAL});
	uint64_t key = hash_bytes(name, strcspn(name, "@"));
	if (type != STT_TLS && start &&
	    (GELF_ST_BIND(entry->st_info) != STB_LOCAL || !map_get(&module->symbols_by_name, key)))
		map_put(&module->symbols_by_name, key, start);
}

static bool read_table(struct module *module, Elf *elf, unsigned table_type)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != table_type)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		GElf_Sym entry;
		for (int i = 0; data && gelf_getsym(data, i, &entry); i++)
			add_symbol(module, &entry, elf_strptr(elf, header.sh_link, entry.st_name));
		return true;
	}
	return false;
}

const symbol_vector *module_symbols(struct module *module)
{
	if (!module->has_read_symbols) {
		module->has_read_symbols = true;
		if (!read_table(module, module->debug_file.elf, SHT_SYMTAB) &&
		    !read_table(module, module->file.elf, SHT_SYMTAB)) {
			read_table(module, module->file.elf, SHT_DYNSYM);
			inflate_mini_debuginfo(&module->file, &module->mini_debug_file); // which leaves those out
			read_table(module, module->mini_debug_file.elf, SHT_SYMTAB);
		}
		sort_symbols(&module->symbols);
		sort_symbols(&module->tls_symbols);
	}
	return &module->symbols;
}

uint64_t module_find_symbol(struct module *module, const char *name)
{
	module_symbols(module);
	return map_get(&module->symbols_by_name, hash_string(name));
}

uint64_t program_find_symbol(struct program *program, const char *name)
{
	uint64_t address = program->executable ? module_find_symbol(program->executable, name) : 0;
	vector_each(module, &program->modules)
		address = address ? address : module_find_symbol(module, name);
	return address;
}

const struct symbol *program_symbol_at(struct program *program, uint64_t address)
{
	struct module *module = program_module_at(program, address);
	return module ? ranges_find(module_symbols(module), address) : NULL;
}

const char *program_demangle(struct program *program, const char *name)
{
	const char *bare = pool_intern_part(&program->pool, name, strcspn(name, "@"));
	AUTO_FREE char *plain = cplus_demangle(bare, DMGL_AUTO | DMGL_ANSI);
	return plain ? name_normalise(&program->pool, plain, LANGUAGE_CXX) : bare;
}
