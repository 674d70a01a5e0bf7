/* A record as GHC 9.10 emits for -finfo-table-map, which the compilers that the tests have do not know. */
#include <stddef.h>
#include <stdint.h>

extern const char Main_Handler_con_info[];

static const struct strings {
	char package[8], module[8], label[12], file[16], span[12];
} strings = {"main", "Main", "register", "app/Main.hs", "41:27-52"};

static const void *tables[] = {Main_Handler_con_info};
static uint32_t entry[6] = {
	[3] = offsetof(struct strings, label), offsetof(struct strings, file), offsetof(struct strings, span)};

struct {
	void *next;
	uint64_t is_compressed, count;
	const void *tables, *entries;
	uint64_t entries_size;
	const void *strings;
	uint64_t strings_size;
	uint32_t package, module;
} provenance = {.count = 1,
                .tables = (const void *)tables,
                .entries = entry,
                .entries_size = sizeof entry,
                .strings = &strings,
                .strings_size = sizeof strings,
                .module = offsetof(struct strings, module)};
