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

/** What keeps the analysis from judging every object, from the lesser to the greater. */
enum blind_spot {
	BLIND_SPOT_NONE,
	BLIND_SPOT_HEAP,   // a heap's blocks are not listed: the leaks that are found are certain, but there may be
	                   // more
	BLIND_SPOT_MEMORY, // something that might hold pointers is unknown, and so is every object that no root
	                   // reaches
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
	enum blind_spot blind_spot; // the greatest so far
	const char *blind_spot_cause;
	bool hides_values;   // no name that a walker makes may have text from the target's heap
	bool is_approximate; // the snapshot's pages are from different moments, so no damage is recorded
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
/** A warning that also records a blind spot. It names the cause and the next step. */
void journal_blind_spot(struct journal *journal, enum blind_spot kind, const char *format, ...) PRINTF(3, 4);
void journal_problem(struct journal *journal, enum problem_kind kind, uint64_t address, const char *format, ...)
	PRINTF(4, 5);
const char *problem_kind_name(enum problem_kind kind);

/** Ends the running phase and starts another, or none. The name must outlive the journal. */
void journal_phase(struct journal *journal, const char *phase);

/** Adds to the timings that the target was stopped for so long. */
void journal_pause(struct journal *journal, double seconds);

void journal_free(struct journal *journal);

/** Seconds on a clock that only goes forward. */
double seconds_now(void);
