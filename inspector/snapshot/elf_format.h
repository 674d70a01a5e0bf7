// ELF headers and notes of either class, decoded from untrusted bytes. libelf wants a whole, sound
// file; a truncated core, or a library's first page in memory, is neither.
#pragma once

#include "base/vector.h"

#include <elf.h>

/** Takes values from the front of some bytes. Past their end it gives zeros and sets `overran`. */
struct cursor {
	const uint8_t *bytes;
	size_t left;
	bool overran;
};

uint64_t cursor_number(struct cursor *cursor, unsigned size);
/** NULL past the end. */
const uint8_t *cursor_bytes(struct cursor *cursor, size_t size);
/** Takes a string with its terminator; "" past the end. */
const char *cursor_string(struct cursor *cursor);

void bytes_add(byte_vector *bytes, const void *more, size_t size);
void bytes_add_number(byte_vector *bytes, uint64_t value, unsigned size);

struct elf_note {
	const char *owner;
	uint32_t type;
	struct cursor content;
};

static inline unsigned elf_word_size(const Elf64_Ehdr *header)
{
	return header->e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

static inline unsigned elf_segment_size(unsigned word_size)
{
	return word_size == 4 ? sizeof(Elf32_Phdr) : sizeof(Elf64_Phdr);
}

bool elf_has_magic(const uint8_t *bytes, size_t size);

/** Each is false if the bytes end too soon. */
bool elf_take_header(struct cursor *cursor, Elf64_Ehdr *ret);
bool elf_take_segment(struct cursor *cursor, unsigned word_size, Elf64_Phdr *ret);
bool elf_take_note(struct cursor *cursor, struct elf_note *ret);

void elf_add_segment(byte_vector *bytes, unsigned word_size, const Elf64_Phdr *segment);
void elf_add_note(byte_vector *bytes, const char *owner, uint32_t type, const void *content, size_t size);
