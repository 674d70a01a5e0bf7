// What is known about the blocks whose type is still open. A fact only records; it decides nothing.
#pragma once

#include "typing/facts/prefixes.h"
#include "values/layout.h"

/** How a fact is known, in rising order of trust. */
enum claim {
	CLAIM_ADDRESS,  // a `void *` or a mere word points there
	CLAIM_ARM,      // an arm of a union does, which may not be the one in use
	CLAIM_UNSURE,   // a typed pointer does that may be stale: a local, or an element of unused capacity
	CLAIM_DECLARED, // any other typed pointer
	CLAIM_VTABLE,   // the class's vtable pointer is there
};

/** That a value lies at an offset in a block. */
struct fact {
	struct type *type;      // void if the pointer does not say, or if it has arms
	const struct arm *arms; // the types that a union's pointer may point at
	uint64_t offset;
	uint64_t holder_offset; // where the pointer is
	uint32_t holder;        // NO_NODE if no pointer gave the fact
	uint32_t source, root;  // the field that the pointer was reached as, and the root that led to it
	uint16_t arm_count;
	uint16_t claim; // an enum claim
};

static inline unsigned fact_type_count(const struct fact *fact)
{
	return fact->arm_count ? fact->arm_count : 1;
}

static inline struct type *fact_type(const struct fact *fact, unsigned index)
{
	return fact->arm_count ? fact->arms[index].type : fact->type;
}

enum { MAX_FACTS = 8, OFFSET_BITS = 28 };

/** A block with its facts, the most trusted first. */
struct subject {
	struct sample sample;
	struct fact facts[MAX_FACTS + 1];
	unsigned fact_count;
};

struct stored_fact {
	struct fact fact;
	uint32_t earlier; // of the same block; 0 if there is none

	// Of this fact and the earlier ones, which lie all over.
	uint32_t count : 4;
	uint32_t offsets : OFFSET_BITS; // a bit for each, by its hash
};

struct fact_store {
	const struct graph *graph;
	struct prefix prefix;
	struct packed latest; // by object: an index into `list`; 0 if it has no facts
	VECTOR(struct stored_fact) list;
};

void fact_store_init(struct fact_store *store, const struct graph *graph);
void fact_store_free(struct fact_store *store);

/** Whether the fact would say anything new. A block keeps only a few facts of one type, and MAX_FACTS in all. */
bool fact_store_wants(const struct fact_store *store, uint32_t object, const struct fact *fact);
void fact_store_add(struct fact_store *store, uint32_t object, const struct fact *fact);
/** Whether a pointer to that type is known to point at the offset. */
bool fact_store_has(const struct fact_store *store, uint32_t object, uint64_t offset, const struct type *type);

/** Whether the only pointer to some object lies in [from, to). Such a word is in use, and no leftover. */
bool fact_store_sees_owner(const struct fact_store *store, const struct sample *sample, uint64_t from, uint64_t to);

/** Opens the block with its stored facts, and with `extra` unless that is NULL. */
void subject_open(const struct fact_store *store, uint32_t object, const struct fact *extra, struct subject *ret);
/** A hash of its size and of what its facts say. */
uint64_t subject_key(const struct subject *subject);
