#include "debuginfo/split_units.h"

#include "base/text.h"
#include "debuginfo/inflate.h"

static bool has_several_type_sections(Dwarf *dwarf)
{
	const struct elf_file file = {.elf = dwarf_getelf(dwarf)};
	Elf_Scn *section = NULL;
	unsigned count = 0;
	while (count < 2 && elf_file_next_data(&file, ".debug_types.dwo", &section))
		count++;
	return count > 1;
}

/** An ELF file that is being made in memory. Its sections borrow their contents. */
struct maker {
	Elf *elf;
	struct text names;
};

static size_t add_section(struct maker *maker, const char *name, uint32_t type, void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(maker->elf);
	Elf_Data *data = section ? elf_newdata(section) : NULL;
	if (!data)
		return 0;
	*data = (Elf_Data){
		.d_buf = bytes, .d_type = ELF_T_BYTE, .d_version = EV_CURRENT, .d_size = size, .d_align = 1};
	gelf_update_shdr(section, &(GElf_Shdr){.sh_name = maker->names.count, .sh_type = type, .sh_size = size});
	text_add_part(&maker->names, name, strlen(name) + 1);
	return elf_ndxscn(section);
}

static void add_joined_section(struct maker *maker, struct joined_dwo *dwo, const char *name)
{
	AUTO_TEXT all = {0};
	Elf_Scn *section = NULL;
	for (Elf_Data *data; (data = elf_file_next_data(&dwo->file, name, &section)) &&
	                     all.count <= LARGEST_INFLATION * dwo->file.size;)
		text_add_part(&all, data->d_buf, data->d_size);
	if (all.count)
		add_section(maker, name, SHT_PROGBITS, pool_copy(&dwo->pool, all.items, all.count), all.count);
}

// libdw cannot tie our file to the skeleton, so the file gets the unit's part of the binary's table as its own.
static void add_binary_section(struct maker *maker, struct module *module, const char *name, uint64_t base)
{
	Elf_Scn *section = NULL;
	Elf_Data *data = elf_file_next_data(module_dwarf_file(module), name, &section);
	AUTO_FREE char *split_name = string_format("%s.dwo", name);
	if (data && base < data->d_size)
		add_section(maker, split_name, SHT_PROGBITS, (char *)data->d_buf + base, data->d_size - base);
}

static void join(struct joined_dwo *dwo, struct module *module, Dwarf_Die *skeleton)
{
	static const char *const sections[] = {
		".debug_info.dwo",        ".debug_types.dwo",    ".debug_abbrev.dwo",
		".debug_str.dwo",         ".debug_line.dwo",     ".debug_loc.dwo",
		".debug_str_offsets.dwo", ".debug_loclists.dwo", ".debug_rnglists.dwo"};
	GElf_Ehdr header;
	struct maker maker = {.elf = dwo->joined = elf_begin(dwo->file.fd, ELF_C_WRITE, NULL)}; // and never written
	if (!maker.elf || !gelf_getehdr(dwo->file.elf, &header) ||
	    !gelf_newehdr(maker.elf, gelf_getclass(dwo->file.elf)))
		return;
	inflate_debug_sections((struct elf_file *[]){&dwo->file}, 1);
	for (size_t i = 0; i < LENGTH(sections); i++)
		add_joined_section(&maker, dwo, sections[i]);
	add_binary_section(&maker, module, ".debug_addr",
	                   die_number(skeleton, DW_AT_addr_base, die_number(skeleton, DW_AT_GNU_addr_base, 0)));
	add_binary_section(&maker, module, ".debug_ranges", die_number(skeleton, DW_AT_GNU_ranges_base, 0));
	size_t size = maker.names.count + 1; // the table's own name is empty
	header.e_shstrndx =
		add_section(&maker, "", SHT_STRTAB, pool_copy(&dwo->pool, text_string(&maker.names), size), size);
	text_free(&maker.names);
	if (gelf_update_ehdr(maker.elf, &header))
		dwo->dwarf = dwarf_begin_elf(maker.elf, DWARF_C_READ, NULL);
}

static uint64_t unit_id(Dwarf_CU *unit)
{
	uint64_t id = 0;
	dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

static bool has_unit(Dwarf *dwarf, uint64_t id)
{
	for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, NULL, NULL) == 0;)
		if (unit_id(unit) == id)
			return true;
	return false;
}

static void close_dwo(struct joined_dwo *dwo)
{
	dwarf_end(dwo->dwarf);
	elf_end(dwo->joined);
	elf_file_close(&dwo->file);
	pool_free(&dwo->pool);
}

static Dwarf *try_folder(struct module *module, Dwarf_Die *skeleton, const char *folder, joined_dwo_vector *opened)
{
	const char *name = die_string(skeleton, DW_AT_dwo_name) ?: die_string(skeleton, DW_AT_GNU_dwo_name);
	if (!name || !folder)
		return NULL;
	AUTO_FREE char *path = name[0] == '/' ? string_copy(name) : string_format("%s/%s", folder, name);
	struct joined_dwo dwo = {0};
	if (elf_file_open(&dwo.file, path, &dwo.pool))
		join(&dwo, module, skeleton);
	if (!dwo.dwarf || !has_unit(dwo.dwarf, unit_id(skeleton->cu))) {
		close_dwo(&dwo);
		return NULL;
	}
	close(dwo.file.fd); // it is mapped, and a program may have more units than we may have descriptors
	dwo.file.fd = -1;
	return vector_push(opened, dwo)->dwarf;
}

Dwarf *split_units_open(struct module *module, Dwarf_Die *skeleton, Dwarf_Die *split, joined_dwo_vector *opened)
{
	Dwarf *found = split->cu ? dwarf_cu_getdwarf(split->cu) : NULL;
	if (found && !has_several_type_sections(found))
		return found;
	AUTO_FREE char *binary = realpath(module_dwarf_file(module)->path, NULL);
	AUTO_FREE char *beside = binary ? path_directory(binary) : NULL;
	return try_folder(module, skeleton, beside, opened)
	               ?: try_folder(module, skeleton, die_string(skeleton, DW_AT_comp_dir), opened) ?: found;
}

void split_units_close(joined_dwo_vector *opened)
{
	vector_each(dwo, opened)
		close_dwo(dwo);
	vector_free(opened);
}
