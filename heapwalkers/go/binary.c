#include "heapwalkers/go/binary.h"

#include "heapwalkers/common/search.h"

enum { LONGEST_TYPE_NAME = 200 };

// The words of runtime.moduledata. Go 1.20 added two before MODULE_TYPES.
enum {
	MODULE_FUNCTION_NAMES = 1,
	MODULE_UNIT_FILES = 4,
	MODULE_FILE_NAMES = 7,
	MODULE_PC_TABLES = 10,
	MODULE_FUNCTIONS = 13,
	MODULE_ENTRIES = 16,
	MODULE_TEXT = 22,
	MODULE_DATA = 26,
	MODULE_TYPES = 35,
	MODULE_FUNCTION_DATA = 38,
	MODULE_WORDS = 90,
};

uint64_t go_constant(const struct go_binary *binary, uint64_t address, unsigned size)
{
	uint8_t bytes[WORD];
	return program_read(binary->program, address, bytes, size) ? load_number(bytes, size) : 0;
}

uint64_t go_varint(const struct go_binary *binary, uint64_t *address)
{
	uint64_t value = 0, byte = 0x80;
	for (unsigned shift = 0; shift < 35 && byte & 0x80; shift += 7) {
		byte = go_constant(binary, (*address)++, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

const char *go_counted_string(const struct go_binary *binary, uint64_t address)
{
	char text[LONGEST_TYPE_NAME + 1] = "";
	uint64_t length = min_u64(go_varint(binary, &address), LONGEST_TYPE_NAME);
	return pool_intern(binary->pool, program_read(binary->program, address, text, length) ? text : "");
}

bool go_identify(struct go_binary *binary)
{
	enum { VERSION_IN_BUILD_INFO = 32 };
	vector_each(module, &binary->program->modules) {
		Elf_Scn *section = NULL;
		GElf_Shdr header;
		if (!module->file.elf || !elf_file_next_data(&module->file, ".go.buildinfo", &section) ||
		    !gelf_getshdr(section, &header))
			continue;
		binary->module = module;
		binary->version = go_counted_string(binary, module->bias + header.sh_addr + VERSION_IN_BUILD_INFO);
		const char *number = strstr(binary->version, "go1.");
		binary->minor = number ? strtoul(number + strlen("go1."), NULL, 10) : 0;
		binary->has_swiss_maps = binary->minor >= 24 && !strstr(binary->version, "noswissmap");
		binary->has_marks_in_spans = !strstr(binary->version, "nogreenteagc") &&
		                             (binary->minor >= 26 || strstr(binary->version, "greenteagc"));
		return true;
	}
	return false;
}

// The record begins with a pointer to the table of functions, and one to the names that this table leads to.
static bool is_module_data(const struct go_binary *binary, uint64_t address, uint64_t table)
{
	enum { NAMES_IN_TABLE = 32 };
	const uint32_t magic = 0xfffffff0; // one more from Go 1.20
	uint64_t names = go_constant(binary, address + WORD, WORD);
	return names - table < SMALLEST_PAGE && (go_constant(binary, table, 4) & ~UINT64_C(1)) == magic &&
	       names == table + go_constant(binary, table + NAMES_IN_TABLE, WORD);
}

// The two bitmaps lie behind members that change with every version. Each follows its length.
static void find_masks(struct go_binary *binary, const uint64_t *words)
{
	struct go_statics *data = &binary->statics[0], *bss = &binary->statics[1];
	for (int i = MODULE_FUNCTION_DATA; i + 3 < MODULE_WORDS; i++) {
		if ((uint32_t)words[i] == (data->range.end - data->range.start) / WORD &&
		    (uint32_t)words[i + 2] == (bss->range.end - bss->range.start) / WORD) {
			data->mask = words[i + 1];
			bss->mask = words[i + 3];
			return;
		}
	}
}

static bool is_in_module(const struct go_binary *binary, struct range range)
{
	return binary->module->start <= range.start && range.start <= range.end && range.end <= binary->module->end;
}

bool go_read_module_data(struct go_binary *binary)
{
	struct word_cursor cursor = statics_as_loaded(binary->program->snapshot, binary->module);
	struct range module = {binary->module->start, binary->module->end};
	do {
		if (!word_cursor_next(&cursor))
			return false;
	} while (!range_holds(module, cursor.value) || !is_module_data(binary, cursor.address, cursor.value));
	uint64_t words[MODULE_WORDS];
	for (uint64_t i = 0; i < MODULE_WORDS; i++)
		words[i] = go_constant(binary, cursor.address + i * WORD, WORD);
	const uint64_t *later = binary->minor >= 20 ? words + 2 : words;
	binary->function_names = words[MODULE_FUNCTION_NAMES];
	binary->unit_files = words[MODULE_UNIT_FILES];
	binary->file_names = words[MODULE_FILE_NAMES];
	binary->pc_tables = words[MODULE_PC_TABLES];
	binary->functions = words[MODULE_FUNCTIONS];
	binary->entries = words[MODULE_ENTRIES];
	binary->entry_count = words[MODULE_ENTRIES + 1];
	binary->text = (struct range){words[MODULE_TEXT], words[MODULE_TEXT + 1]};
	binary->statics[0].range = (struct range){words[MODULE_DATA], words[MODULE_DATA + 1]};
	binary->statics[1].range = (struct range){words[MODULE_DATA + 2], words[MODULE_DATA + 3]};
	binary->types = (struct range){later[MODULE_TYPES], later[MODULE_TYPES + 1]};
	binary->function_data = later[MODULE_FUNCTION_DATA];
	find_masks(binary, words);
	return is_in_module(binary, binary->text) && is_in_module(binary, binary->types) &&
	       is_in_module(binary, binary->statics[0].range) && is_in_module(binary, binary->statics[1].range);
}
