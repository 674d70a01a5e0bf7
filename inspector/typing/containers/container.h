// Containers: library types whose pointers mean more than their declarations say. Each is read through the names of
// its DWARF members and its template arguments, never by fixed offsets. A new one is a `struct container` and a
// line in containers.def.
#pragma once

#include "base/text.h"
#include "typing/typer.h"

struct container {
	const char *prefixes[14]; // of the names of its types; one that ends in no `<` must be the whole name

	/**
	 * Finds what it needs in layout->type, and keeps it in the layout. False makes the type an ordinary struct.
	 * A container that can be told in plain steps adds them here, and needs no `follow`.
	 */
	bool (*prepare)(struct typing *typing, struct layout *layout);

	// These may be NULL.
	void (*follow)(struct visit *visit, const struct layout *layout, uint64_t offset);
	/** For one that holds at most one value in place: which, with its offset in the container. */
	bool (*find_value)(const struct visit *visit, const struct layout *layout, uint64_t offset,
	                   struct member *ret);
	void (*describe)(const struct visit *visit, const struct layout *layout, uint64_t offset, struct text *ret);
};

/** False if the layout's type is no container. */
bool container_prepare(struct typing *typing, struct layout *layout);
void container_follow(struct visit *visit, const struct layout *layout, uint64_t offset);

// For the containers' own code.

/** Puts the offsets of the named members, which end with NULL, in layout->fields. "a.b" is b within a. */
bool container_find_fields(struct typing *typing, struct layout *layout, const char *const *names);
#define FIND_FIELDS(typing, layout, ...)                                                                           \
	container_find_fields(typing, layout, (const char *const[]){__VA_ARGS__, NULL})

/** The type of the member of that name, at any depth; or NULL. */
struct type *container_member_type(struct typing *typing, struct type *type, const char *name);

static inline uint64_t container_word(const struct visit *visit, const struct layout *layout, uint64_t offset,
                                      unsigned field)
{
	return graph_word(visit->graph, visit->node, offset + layout->fields[field]);
}

/** A struct of our own making, such as a container's node. If *is_new, the caller adds its members. */
struct type *container_make_type(struct typing *typing, const char *name, uint64_t size, const struct type *part,
                                 bool *is_new);
void container_add_member(struct type *type, const char *name, struct type *member, uint64_t offset,
                          bool is_borrowed);

/** Labels what the pointer at the offset points at as an array, of which `used` bytes from there on are in use. */
void container_claim_array(struct visit *visit, uint64_t offset, struct type *element, uint64_t used,
                           uint64_t capacity);

/** For the class of a shared_ptr's control block, a type with a plainer name and layout; else the class. */
struct type *shared_block_type(struct typing *typing, struct type *class);
