// Closures, the objects of GHC's heap, and the info tables that describe them.
#pragma once

#include "base/numbers.h"

#include <stdbool.h>

struct ghc;

#define WORD UINT64_C(8)

/** The runtime's numbering, to which releases only add. One left out differs from a neighbour in size or state. */
enum closure_type {
	CONSTR = 1,
	CONSTR_NOCAF = 7,
	FUN = 8,
	FUN_STATIC = 14,
	THUNK = 15,
	THUNK_STATIC = 21,
	THUNK_SELECTOR,
	BCO,
	AP,
	PAP,
	AP_STACK,
	IND,
	IND_STATIC,
	RET_BCO,
	RET_SMALL,
	RET_BIG,
	RET_FUN,
	UPDATE_FRAME,
	CATCH_FRAME,
	UNDERFLOW_FRAME,
	STOP_FRAME,
	BLOCKING_QUEUE,
	BLACKHOLE,
	MVAR = 39,
	TVAR = 41,
	ARR_WORDS,
	MUT_ARR_PTRS = 43,
	FROZEN_ARR_PTRS = 45,
	MUT_VAR = 47,
	WEAK = 49,
	PRIM,
	MUT_PRIM,
	TSO,
	STACK,
	TREC_CHUNK,
	ATOMICALLY_FRAME,
	CATCH_RETRY_FRAME,
	CATCH_STM_FRAME,
	WHITEHOLE,
	SMALL_MUT_ARR_PTRS = 59,
	SMALL_FROZEN_ARR_PTRS = 61,
	COMPACT_NFDATA = 63,
	CONTINUATION,
	ANNOTATION_FRAME,
	CLOSURE_TYPES
};

/** Byte offsets in the closures that the runtime defines. */
enum {
	INDIRECTEE = 8,
	CAF_LINK = 16,
	CAF_CODE = 24,
	BYTES_PAYLOAD = 16,
	STACK_POINTER = 16,
	STACK_PAYLOAD = 24,
	CONTINUATION_SIZE = 24,
	CONTINUATION_FRAMES = 32,
	TSO_NEXT = 16,
	TSO_STACK = 24,
	TSO_STATE = 32,
	WEAK_C_FINALIZERS = 8,
	WEAK_KEY = 16,
	WEAK_VALUE = 24,
	WEAK_FINALIZER = 32,
	WEAK_NEXT = 40,
};

/** An info table. It lies just before the code that a closure's first word points at. */
struct info {
	uint64_t code;
	enum closure_type type;
	uint64_t layout;          // two counts, or for a stack frame its bitmap
	uint32_t pointers, words; // the payload has its pointers first, and then its other words
	uint64_t srt;             // the static closure that leads to all those which the code mentions; or 0
	bool is_traced;           // its SRT has been followed

	const char *constructor; // "Data.Map.Internal.Bin"; NULL for anything else
	const char *base_name;   // the same, but as `base` had it before its modules moved to GHC.Internal
	const char *package;     // "containers-0.6.7"; "" for the runtime's own
	const char *frame_name;  // of a stack frame in a path; NULL until needed
	uint32_t type_id, site_id;
};

struct closure {
	uint64_t address, size;
	struct info *info;
};

enum slot_kind {
	SLOT_POINTER,
	SLOT_RAW,   // a number, or an address outside the collected heap
	SLOT_FRAME, // the return address that begins a stack frame
};

struct slot_visitor {
	void (*visit)(void *context, enum slot_kind kind, uint64_t address, uint64_t value);
	void *context;
};

static inline uint64_t untag(uint64_t pointer)
{
	return pointer & ~(WORD - 1);
}

static inline bool is_function(const struct info *info)
{
	return info->type == FUN || info->type == FUN_STATIC;
}

static inline bool is_thunk(const struct info *info)
{
	return info->type == THUNK || info->type == THUNK_STATIC;
}

// closures.c
/** NULL unless there is an info table for that code. */
struct info *ghc_info(struct ghc *ghc, uint64_t code);
/** The info table of the closure that the pointer leads to, or NULL. */
struct info *ghc_info_of(struct ghc *ghc, uint64_t pointer);
bool ghc_is_a(struct ghc *ghc, uint64_t pointer, enum closure_type type);
/** False unless a closure begins at the address. */
bool ghc_closure(struct ghc *ghc, uint64_t address, struct closure *ret);
/** Untags, and passes over evaluated thunks, as the next collection will. It stops at a CAF. */
uint64_t ghc_resolve(struct ghc *ghc, uint64_t pointer);

// slots.c
/** Visits the payload, except the bytes of a byte array and a weak pointer's weak parts. False if it is damaged. */
bool ghc_visit_slots(struct ghc *ghc, const struct closure *closure, const struct slot_visitor *visitor);
/** Where the frames of a chunk of stack begin. */
uint64_t ghc_first_frame(struct ghc *ghc, uint64_t stack);
/** The size of the stack frame at the address; 0 unless there is one that ends by `end`. */
uint64_t ghc_frame_size(struct ghc *ghc, uint64_t address, uint64_t end);
