/* Truth for blocks that a library allocates. It stands in front of glibc's malloc, and notes for each block the
 * type and the root that the statement under way names. tally_ready() claims those that are still in use. */
#pragma once
#include "truth.h"

#include <stdint.h>

#ifdef __cplusplus
#define TALLY_NOEXCEPT noexcept
extern "C" {
#else
#define TALLY_NOEXCEPT
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);
/* NOLINTEND(bugprone-reserved-identifier) */

enum { TALLY_SLOTS = 1 << 18 };

static struct tally_slot {
	uintptr_t hidden; /* the address, inverted so that it anchors nothing */
	size_t size;
	const char *type, *root;
} tally_slots[TALLY_SLOTS];
static const char *volatile tally_type, *volatile tally_root;

static struct tally_slot *tally_slot_of(const void *block)
{
	size_t at = (uintptr_t)block / 16 % TALLY_SLOTS;
	while (tally_slots[at].hidden && tally_slots[at].hidden != ~(uintptr_t)block)
		at = (at + 1) % TALLY_SLOTS;
	return &tally_slots[at];
}

static void *tally_note(void *block, size_t size)
{
	struct tally_slot slot = {~(uintptr_t)block, size, tally_type, tally_root};
	if (block && tally_type)
		*tally_slot_of(block) = slot;
	return block;
}

void *malloc(size_t size) TALLY_NOEXCEPT
{
	return tally_note(__libc_calloc(1, size), size);
}

void *calloc(size_t count, size_t size) TALLY_NOEXCEPT
{
	return tally_note(__libc_calloc(count, size), count * size);
}

void *aligned_alloc(size_t alignment, size_t size) TALLY_NOEXCEPT
{
	return tally_note(__libc_memalign(alignment, size), size);
}

void *realloc(void *block, size_t size) TALLY_NOEXCEPT
{
	tally_slot_of(block)->type = NULL;
	return tally_note(__libc_realloc(block, size), size);
}

void free(void *block) TALLY_NOEXCEPT
{
	tally_slot_of(block)->type = NULL;
	__libc_free(block);
}

#ifdef __cplusplus
}
#endif

/* What the statement allocates has that type, which is a regular expression. These nest. */
#define AS(type, ...)                                                                                              \
	do {                                                                                                       \
		const char *outer_type = tally_type;                                                               \
		tally_type = type;                                                                                 \
		__VA_ARGS__;                                                                                       \
		tally_type = outer_type;                                                                           \
	} while (0)

/* Repeats the statement that follows with `i` counting. The root, which may be NULL, retains what it allocates. */
#define FILL(root, count) for (int i = (tally_root = (root), 0); i < (count) || (tally_root = NULL); i++)

static void tally_ready(const char *path)
{
	enum { MAX_ROOTS = 64 };
	const char *roots[MAX_ROOTS] = {0};
	size_t bytes[MAX_ROOTS] = {0};
	truth_open(path);
	for (const struct tally_slot *slot = tally_slots; slot < tally_slots + TALLY_SLOTS; slot++) {
		if (!slot->type)
			continue;
		truth_bytes = 0;
		truth_claim("object", (void *)~slot->hidden, slot->size, slot->type);
		size_t root = 0;
		while (roots[root] && roots[root] != slot->root)
			root++;
		roots[root] = slot->root;
		bytes[root] += slot->root ? truth_bytes : 0;
	}
	for (size_t root = 0; roots[root]; root++)
		truth_say("retained\t%s\t%zu\t2\n", roots[root], bytes[root]);
	truth_ready();
}
