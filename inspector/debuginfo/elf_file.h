// ELF files on disk, through libelf.
#pragma once

#include "base/pool.h"

#include <gelf.h>

struct build_id {
	uint8_t bytes[64];
	size_t size; // 0 if there is none
};

/** An ELF file that we have open. Zeroed, there is none. */
struct elf_file {
	Elf *elf;
	int fd; // -1 for one that lies in the snapshot
	const char *path;
	const uint8_t *bytes;
	size_t size;
	uint8_t *inflated; // its compressed sections; see inflate.h
};

/** False if it is not there, or not ELF. */
bool elf_file_open(struct elf_file *file, const char *path, struct pool *pool);
void elf_file_close(struct elf_file *file);

/** Moves *section on to the next one that has contents, beginning with NULL, and gives its name. NULL at the end.
 */
const char *elf_file_next_section(const struct elf_file *file, Elf_Scn **section);
/** Likewise, on to the next one of that name that is not empty, and gives its contents. */
Elf_Data *elf_file_next_data(const struct elf_file *file, const char *name, Elf_Scn **section);
bool elf_file_has_section(const struct elf_file *file, const char *name);
bool elf_file_has_dwarf(const struct elf_file *file);

/** Makes the section look empty to all who share its handle. The file is not changed. */
void elf_section_hide(Elf_Scn *section);

struct build_id elf_file_build_id(const struct elf_file *file);
void build_id_set(struct build_id *id, const void *bytes, size_t size);
