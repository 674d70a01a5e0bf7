// Choosing the type of a group of objects, when one is a clear winner.
#pragma once

#include "typing/match.h"

enum { MAX_SAMPLES = 32 };

/** What is known of a group besides its contents. */
struct question {
	uint64_t start; // the length of a size prefix. The room and the offset count from its end
	struct room room;
	struct type *base; // what lies at `offset` in each: a struct, char, or void
	uint64_t offset;

	const struct arm *arms; // if there are any, the answer is one of them
	unsigned arm_count;
	const char *tag_name; // the enumerator that all members share; or NULL

	struct type *expected;   // the struct that holds the pointer, or what the field held elsewhere; or NULL
	uint16_t files[2];       // of the route to the first member
	bool is_same_kind;       // as the objects that had the expected type, by their tag or their list
	bool allows_system;      // the C library's own types may be meant
	bool needs_strong_proof; // nothing says that the program's DWARF describes them at all
	bool looks_ahead;        // a promising type is also held against what the objects point at
	bool is_early;           // declarations are still being followed, and may yet tell more
	bool is_last_try;        // a field may be taken for one that was never set
	bool is_exact_size;      // they are the elements of a pool, so no tail can follow
};

struct verdict {
	struct type *type; // NULL if there is no clear winner
	enum form form;
	unsigned contradictions; // that it won in spite of
	bool is_weak;            // it won for lack of anything better
	bool had_candidates;     // some larger type has the base in the right place
};

struct verdict judge(struct typer *typer, const struct question *question, const struct sample *samples,
                     size_t count);
