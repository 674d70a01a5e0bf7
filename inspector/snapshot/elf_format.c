#include "snapshot/elf_format.h"

#include "base/numbers.h"

const uint8_t *cursor_bytes(struct cursor *cursor, size_t size)
{
	if (size > cursor->left || !cursor->bytes) {
		cursor->left = 0;
		cursor->overran = true;
		return NULL;
	}
	const uint8_t *bytes = cursor->bytes;
	cursor->bytes += size;
	cursor->left -= size;
	return bytes;
}

uint64_t cursor_number(struct cursor *cursor, unsigned size)
{
	const uint8_t *bytes = cursor_bytes(cursor, size);
	return bytes ? load_number(bytes, size) : 0;
}

const char *cursor_string(struct cursor *cursor)
{
	size_t length = cursor->left ? strnlen((const char *)cursor->bytes, cursor->left) : 0;
	return (const char *)cursor_bytes(cursor, length + 1) ?: "";
}

void bytes_add(byte_vector *bytes, const void *more, size_t size)
{
	vector_reserve(bytes, bytes->count + size);
	if (more)
		memcpy(bytes->items + bytes->count, more, size);
	else
		memset(bytes->items + bytes->count, 0, size);
	bytes->count += size;
}

void bytes_add_number(byte_vector *bytes, uint64_t value, unsigned size)
{
	bytes_add(bytes, &value, size);
}

bool elf_has_magic(const uint8_t *bytes, size_t size)
{
	return size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0;
}

bool elf_take_header(struct cursor *cursor, Elf64_Ehdr *ret)
{
	*ret = (Elf64_Ehdr){0};
	const uint8_t *identity = cursor_bytes(cursor, EI_NIDENT);
	if (!identity)
		return false;
	memcpy(ret->e_ident, identity, EI_NIDENT);
	unsigned word_size = elf_word_size(ret);
	ret->e_type = cursor_number(cursor, 2);
	ret->e_machine = cursor_number(cursor, 2);
	ret->e_version = cursor_number(cursor, 4);
	ret->e_entry = cursor_number(cursor, word_size);
	ret->e_phoff = cursor_number(cursor, word_size);
	ret->e_shoff = cursor_number(cursor, word_size);
	ret->e_flags = cursor_number(cursor, 4);
	ret->e_ehsize = cursor_number(cursor, 2);
	ret->e_phentsize = cursor_number(cursor, 2);
	ret->e_phnum = cursor_number(cursor, 2);
	return !cursor->overran;
}

bool elf_take_segment(struct cursor *cursor, unsigned word_size, Elf64_Phdr *ret)
{
	ret->p_type = cursor_number(cursor, 4);
	if (word_size == 8)
		ret->p_flags = cursor_number(cursor, 4);
	ret->p_offset = cursor_number(cursor, word_size);
	ret->p_vaddr = cursor_number(cursor, word_size);
	ret->p_paddr = cursor_number(cursor, word_size);
	ret->p_filesz = cursor_number(cursor, word_size);
	ret->p_memsz = cursor_number(cursor, word_size);
	if (word_size == 4)
		ret->p_flags = cursor_number(cursor, 4);
	ret->p_align = cursor_number(cursor, word_size);
	return !cursor->overran;
}

void elf_add_segment(byte_vector *bytes, unsigned word_size, const Elf64_Phdr *segment)
{
	if (word_size == 8) {
		bytes_add(bytes, segment, sizeof *segment);
		return;
	}
	Elf32_Phdr narrow = {.p_type = segment->p_type,
	                     .p_offset = segment->p_offset,
	                     .p_vaddr = segment->p_vaddr,
	                     .p_paddr = segment->p_paddr,
	                     .p_filesz = segment->p_filesz,
	                     .p_memsz = segment->p_memsz,
	                     .p_flags = segment->p_flags,
	                     .p_align = segment->p_align};
	bytes_add(bytes, &narrow, sizeof narrow);
}

bool elf_take_note(struct cursor *cursor, struct elf_note *ret)
{
	uint64_t owner_size = cursor_number(cursor, 4), size = cursor_number(cursor, 4);
	ret->type = cursor_number(cursor, 4);
	struct cursor owner = {.bytes = cursor_bytes(cursor, align_up(owner_size, 4)), .left = owner_size};
	ret->content = (struct cursor){.bytes = cursor_bytes(cursor, size), .left = size};
	if (cursor->overran)
		return false;
	ret->owner = cursor_string(&owner);
	cursor_bytes(cursor, min_u64(align_up(size, 4) - size, cursor->left));
	return true;
}

void elf_add_note(byte_vector *bytes, const char *owner, uint32_t type, const void *content, size_t size)
{
	size_t owner_size = strlen(owner) + 1;
	bytes_add_number(bytes, owner_size, 4);
	bytes_add_number(bytes, size, 4);
	bytes_add_number(bytes, type, 4);
	bytes_add(bytes, owner, owner_size);
	bytes_add(bytes, NULL, -bytes->count % 4);
	bytes_add(bytes, content, size);
	bytes_add(bytes, NULL, -bytes->count % 4);
}
