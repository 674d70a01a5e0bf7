// What the walker needs of a program that exports no symbol, as one that is static and stripped.
//
// The linker's table of units is a marshalled string, which we know by its magic and by the name of the first unit.
// Around it lie four more tables, each ended by 0, which give every unit's roots, data, code and frame descriptors.
// The bounds of functions come from the unwind tables, and the runtime's variables are known by their shape.
#include "heapwalkers/common/search.h"
#include "heapwalkers/ocaml/ocaml.h"

#include <elfutils/libdw.h>
#include <gelf.h>

enum { MAX_UNITS = 1 << 20 };

uint64_t ocaml_search_unit_table(const struct module *module)
{
	static const uint8_t magic[] = {0x84, 0x95, 0xa6, 0xbe};
	static const char first_unit[] = "CamlinternalFormatBasics";
	vector_each(segment, &module->segments) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W) ||
		    segment->p_offset >= module->file.size)
			continue;
		const uint8_t *start = module->file.bytes + segment->p_offset;
		size_t size = min_u64(segment->p_filesz, module->file.size - segment->p_offset);
		for (size_t at = WORD + -segment->p_vaddr % WORD; at + sizeof magic <= size; at += WORD) {
			uint64_t header = load_number(start + at - WORD, WORD);
			if (header_tag(header) == TAG_STRING && memcmp(start + at, magic, sizeof magic) == 0 &&
			    header_fields(header) <= (size - at) / WORD &&
			    memmem(start + at, header_fields(header) * WORD, first_unit, strlen(first_unit)))
				return module->bias + segment->p_vaddr + at;
		}
	}
	return 0;
}

/** Returns where the next table begins. */
static uint64_t skip_table(struct ocaml *ocaml, uint64_t table)
{
	for (unsigned i = 0; i < 2 * MAX_UNITS && ocaml_word(ocaml, table); i++)
		table += WORD;
	return table + WORD;
}

// The code begins with `_startup`, maybe after `_hot`, and the frame tables with `_startup` and `_system`.
struct linker_tables ocaml_find_linker_tables(struct ocaml *ocaml, uint64_t unit_table, size_t count)
{
	uint64_t data = unit_table + header_fields(ocaml_header(ocaml, unit_table)) * WORD;
	uint64_t frames = skip_table(ocaml, skip_table(ocaml, data));
	if (count > MAX_UNITS || skip_table(ocaml, frames) != frames + (count + 3) * WORD)
		return (struct linker_tables){0};
	return (struct linker_tables){.roots = unit_table - (count + 2) * WORD,
	                              .code = frames - (2 * count + 1) * WORD,
	                              .frames = frames + 2 * WORD};
}

static Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *ret)
{
	size_t names;
	for (Elf_Scn *section = NULL; elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, ret) && equal(elf_strptr(elf, names, ret->sh_name), name))
			return section;
	return NULL;
}

// Assemblers for x86-64 give a function's start relative to its entry, and then its length, in 32 bits each.
void ocaml_read_function_bounds(struct ocaml *ocaml)
{
	const struct module *module = ocaml->runtime;
	GElf_Shdr header;
	Elf_Scn *section = section_named(module->file.elf, ".eh_frame", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	const unsigned char *identity = (const unsigned char *)elf_getident(module->file.elf, NULL);
	Dwarf_CFI_Entry entry;
	for (Dwarf_Off at = 0, next;
	     data && data->d_buf && dwarf_next_cfi(identity, data, true, at, &next, &entry) == 0; at = next) {
		if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (ptrdiff_t)(2 * sizeof(uint32_t)))
			continue;
		uint64_t place = module->bias + header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf);
		uint64_t start = place + sign_extend(load_number(entry.fde.start, sizeof(uint32_t)), 32);
		if (ranges_find(&ocaml->by_code, start))
			vector_push(&ocaml->function_bounds,
			            (struct range){start, start + load_number(entry.fde.start + sizeof(uint32_t),
			                                                      sizeof(uint32_t))});
	}
	ranges_make_disjoint(&ocaml->function_bounds);
}

uint64_t ocaml_search_variable(struct ocaml *ocaml, const char *name,
                               bool (*matches)(struct ocaml *ocaml, uint64_t value))
{
	if (!ocaml->is_stripped)
		return ocaml_variable(ocaml, name);
	for (struct word_cursor word = {.snapshot = ocaml->heap->snapshot, .rest = module_statics(ocaml->runtime)};
	     word_cursor_next(&word);)
		if (word.value % WORD == 0 && matches(ocaml, word.value))
			return word.value;
	return 0;
}
