#include "debuginfo/elf_file.h"

#include "base/files.h"

#include <elfutils/libdwelf.h>
#include <errno.h>

bool elf_file_open(struct elf_file *file, const char *path, struct pool *pool)
{
	int fd = file_open_regular(path);
	if (fd < 0)
		return false;
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!elf || elf_kind(elf) != ELF_K_ELF) {
		elf_end(elf);
		close(fd);
		errno = ENOEXEC;
		return false;
	}
	*file = (struct elf_file){.elf = elf, .fd = fd, .path = pool_intern(pool, path)};
	file->bytes = (const uint8_t *)elf_rawfile(elf, &file->size);
	return true;
}

void elf_file_close(struct elf_file *file)
{
	if (file->elf) {
		elf_end(file->elf);
		close_indirect(&file->fd);
	}
	free(file->inflated);
	*file = (struct elf_file){0};
}

const char *elf_file_next_section(const struct elf_file *file, Elf_Scn **section)
{
	size_t names;
	if (!file->elf || elf_getshdrstrndx(file->elf, &names) < 0)
		return NULL;
	for (GElf_Shdr header; (*section = elf_nextscn(file->elf, *section));)
		if (gelf_getshdr(*section, &header) && header.sh_type != SHT_NOBITS)
			return elf_strptr(file->elf, names, header.sh_name) ?: "";
	return NULL;
}

Elf_Data *elf_file_next_data(const struct elf_file *file, const char *name, Elf_Scn **section)
{
	for (const char *found; (found = elf_file_next_section(file, section));) {
		Elf_Data *data = equal(found, name) ? elf_getdata(*section, NULL) : NULL;
		if (data && data->d_buf && data->d_size)
			return data;
	}
	return NULL;
}

bool elf_file_has_section(const struct elf_file *file, const char *name)
{
	Elf_Scn *section = NULL;
	for (const char *found; (found = elf_file_next_section(file, &section));)
		if (equal(found, name))
			return true;
	return false;
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	return elf_file_has_section(file, ".debug_info") || elf_file_has_section(file, ".zdebug_info");
}

void elf_section_hide(Elf_Scn *section)
{
	GElf_Shdr header;
	if (gelf_getshdr(section, &header)) {
		header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section, &header);
	}
}

struct build_id elf_file_build_id(const struct elf_file *file)
{
	struct build_id id = {0};
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
	if (size > 0)
		build_id_set(&id, bytes, size);
	return id;
}

void build_id_set(struct build_id *id, const void *bytes, size_t size)
{
	id->size = size <= sizeof id->bytes ? size : 0;
	if (id->size)
		memcpy(id->bytes, bytes, id->size);
}
