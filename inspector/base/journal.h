// What the analysis has to say beside its answer: warnings, problems, and which phase is running.
// The stages write here and never print. Zeroed, a journal is empty. It belongs to one thread.
#pragma once

#include "base/pool.h"

/** Every heap uses the same kinds. The comments say what a problem's address is. */
enum problem_kind {
	PROBLEM_DAMAGED_HEADER,   // the header of a block, or of a pool of blocks
	PROBLEM_BROKEN_LIST,      // the link
	PROBLEM_DOUBLE_FREE,      // the block
	PROBLEM_WRONG_TOTAL,      // the record whose count disagrees with what was found
	PROBLEM_DAMAGED_RECORD,   // any other record of an allocator or a runtime
	PROBLEM_MISPLACED_BLOCK,  // the first that was left out
	PROBLEM_MALLOC_ABORT,     // the block
	PROBLEM_DANGLING_POINTER, // the field
	PROBLEM_MISSING_MEMORY,   // the first missing byte
	PROBLEM_MISSING_FILE,     // where the module was loaded
};

/** Something corrupt or missing in the input: a row of the `problems` view. */
struct problem {
	enum problem_kind kind;
	uint64_t address; // 0 if it has none
	const char *detail;
};

struct timing {
	const char *phase;
	double seconds;
};

struct journal {
	name_vector warnings;
	VECTOR(struct problem) problems;
	size_t problem_count; // including those beyond the limit of the list
	VECTOR(struct timing) timings;
	bool was_bad_moment; // a walker met a passing state, such as a collection: a later snapshot may do better

	/** Told of each new phase, and of NULL when none is running. May be NULL. */
	void (*on_phase)(void *listener, const char *phase);
	void *listener;

	const char *phase;
	double phase_start;
	struct pool strings;
};

/** A warning that is already there is not repeated. */
void journal_warn(struct journal *journal, const char *format, ...) PRINTF(2, 3);
void journal_problem(struct journal *journal, enum problem_kind kind, uint64_t address, const char *format, ...)
	PRINTF(4, 5);
const char *problem_kind_name(enum problem_kind kind);

/** Ends the running phase and starts another, or none. The name must outlive the journal. */
void journal_phase(struct journal *journal, const char *phase);

void journal_free(struct journal *journal);

/** Seconds on a clock that only goes forward. */
double seconds_now(void);
