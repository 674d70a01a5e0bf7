// What the parts of the GHC walker share. ghc.c tells how it works.
#pragma once

#include "base/bitmap.h"
#include "heap/heaps.h"
#include "heapwalkers/common/module_bytes.h"
#include "heapwalkers/common/search.h"
#include "heapwalkers/ghc/closures.h"

#define BLOCK UINT64_C(4096)
#define MEGABLOCK (UINT64_C(1) << 20)

/** Byte offsets in a block's descriptor. */
enum {
	DESCRIPTOR_START = 0,
	DESCRIPTOR_FREE = 8,
	DESCRIPTOR_LINK = 16,
	DESCRIPTOR_GENERATION = 32,
	DESCRIPTOR_NUMBERS = 40, // 16 bits each: its generation, the next one, its node and its flags
	DESCRIPTOR_BLOCKS = 48,
	DESCRIPTOR_SIZE = 64,
};

enum group_flags {
	GROUP_EVACUATED = 1,
	GROUP_LARGE = 2,
	GROUP_PINNED = 4,
	GROUP_COMPACT = 512,
	GROUP_NONMOVING = 1024
};

/** Neighbouring blocks that were allocated together. */
struct group {
	uint64_t start, end;
	uint64_t used_end;
	uint64_t generation; // the runtime's record of it; 0 if the group holds no closures
	uint16_t generation_number, flags;
	bool is_free;
};

/** A series of releases. Of all that we read, only a thread's record (a TSO) differs: these are byte offsets in it.
 */
struct ghc_series {
	const char *prefix; // "9.10."
	unsigned why_blocked, blocked_on, id, capability, transaction;
	unsigned label;      // 0 if it has none
	unsigned exceptions; // those thrown to it; the queue of threads that wait for it follows
	unsigned size;
};

struct haskell_thread {
	uint64_t tso;
	bool is_running;

	// The rest is for one that is running.
	uint64_t stack;
	uint64_t frames;  // where the whole frames on that stack begin
	u64_vector loose; // its registers, the words before those frames, and the static closures of its code
};

struct weak {
	uint64_t address, key;
	uint32_t next; // 1 + the index of another with the same key; or 0
};

struct ghc {
	struct heap *heap;
	struct reader reader;
	struct module *runtime;
	const char *version;
	const struct ghc_series *series;
	struct map infos;        // by code
	struct map provenance;   // likewise
	uint64_t unpacked_bytes; // of that

	struct range megablocks;  // all that were ever in use
	uint64_t allocated, peak; // counts of them; the peak is 0 if unknown
	VECTOR(struct group) groups;
	uint64_t groups_end;
	uint32_t *group_of; // by block, up to groups_end: 1 + the index of its group; or 0

	u64_vector generations, capabilities;
	uint64_t generation_size;
	bool is_threaded;
	VECTOR(struct haskell_thread) threads; // those that have not finished
	struct map threads_by_tso;             // 1 + the index
	struct map running_frames;             // a running thread's stack -> its `frames`
	struct range stable_pointers;
	VECTOR(struct weak) weaks;
	struct map weaks_by_key; // 1 + the index

	struct {
		uint64_t stack, frame;
	} last_named; // where the search for a slot's frame goes on

	// What the trace found.
	u64_vector cafs;
	uint64_t *starts;  // a bitmap by word, up to groups_end: where the live closures begin
	uint64_t *covered; // likewise, all their words
};

/** 0 if it is not known. */
static inline uint64_t ghc_word(struct ghc *ghc, uint64_t address)
{
	uint64_t value;
	return reader_word(&ghc->reader, address, &value) ? value : program_word(ghc->heap->program, address);
}

static inline bool ghc_in_heap(const struct ghc *ghc, uint64_t address)
{
	return address >= ghc->megablocks.start && address < ghc->megablocks.end;
}

/** NULL if no group holds the address. */
static inline struct group *ghc_group_at(const struct ghc *ghc, uint64_t address)
{
	if (address < ghc->megablocks.start || address >= ghc->groups_end)
		return NULL;
	uint32_t number = ghc->group_of[(address - ghc->megablocks.start) / BLOCK];
	return number ? &ghc->groups.items[number - 1] : NULL;
}

static inline size_t ghc_bit(const struct ghc *ghc, uint64_t address)
{
	return (address - ghc->megablocks.start) / WORD;
}

/** Whether the trace found a closure that begins at the address. */
static inline bool ghc_is_live(const struct ghc *ghc, uint64_t address)
{
	return address >= ghc->megablocks.start && address < ghc->groups_end &&
	       bitmap_get(ghc->starts, ghc_bit(ghc, address));
}

// A function that returns an obstacle gives NULL, or the rest of a sentence that begins "GHC 9.0.2 ".
#define GHC_IS_COLLECTING "was in the middle of a collection"

// version.c
/** The module that holds the runtime, or NULL. */
struct module *ghc_find_runtime(struct program *program);
/** "9.0.2", or NULL. */
const char *ghc_read_version(const struct module *runtime, struct pool *pool);
/** NULL for a version that we do not know. */
const struct ghc_series *ghc_series_of(const char *version);

// groups.c
/** Sets ghc->megablocks. False if the process has none. */
bool ghc_find_megablocks(struct ghc *ghc);
void ghc_read_groups(struct ghc *ghc);
/** Marks as empty the nursery's blocks that follow the one of that descriptor. */
void ghc_empty_nursery_after(struct ghc *ghc, uint64_t descriptor);

// runtime.c
/** Finds the generations, threads, capabilities and weak pointers. Returns an obstacle. */
const char *ghc_read_runtime(struct ghc *ghc);

// statics.c
void ghc_find_stable_pointers(struct ghc *ghc);
/** Appends the CAFs that the runtime never collects, as in GHCi. */
void ghc_find_kept_cafs(struct ghc *ghc, u64_vector *ret);
/** Appends, sorted and merged, the megablocks that were given back to the system. */
void ghc_find_returned(struct ghc *ghc, range_vector *ret);
/** The most megablocks that the runtime has had at once, given how many it has now; 0 if unknown. */
uint64_t ghc_find_peak(struct ghc *ghc, uint64_t allocated);
/** Keeps the conservative scan away from the runtime's times and sizes. */
void ghc_exclude_counters(struct ghc *ghc);

// running.c
/** Fills in the rest of each thread that is running. */
void ghc_read_running_threads(struct ghc *ghc);

// provenance.c
void ghc_find_provenance(struct ghc *ghc);
/** Where the info table comes from, if the program was built with -finfo-table-map. Any part may be NULL. */
struct site ghc_provenance(struct ghc *ghc, uint64_t code);

// makers.c
/** The code of the function or thunk that holds the instruction; or 0. */
uint64_t ghc_enclosing_code(struct ghc *ghc, uint64_t pc);
/** The first instruction after the code that mentions its address; or 0. */
uint64_t ghc_find_mention(struct ghc *ghc, uint64_t code);

// trace.c
/** Finds the live closures and CAFs. Returns an obstacle. */
const char *ghc_trace(struct ghc *ghc);

// report.c
/** Reports the arenas, spaces, closures, garbage and free memory. */
void ghc_report(struct ghc *ghc);

// names.c
/** Where the code is in the source. Any part may be NULL. */
struct site ghc_code_site(struct ghc *ghc, uint64_t code);
/** The same for a closure's code. If it has no name, the function is the one that makes the closure. */
struct site ghc_closure_site(struct ghc *ghc, uint64_t code);
/** The named function whose code is at the address, such as "Main.serve"; or NULL. */
const char *ghc_function_at(struct ghc *ghc, uint64_t address);
const char *ghc_type_name(struct ghc *ghc, const struct info *info);
/** Whether it belongs to the runtime, to the common libraries of containers and strings, or to nameless code. */
bool ghc_is_builtin(struct ghc *ghc, const struct info *info);
/** The module that defines the constructor, or NULL. */
const char *ghc_constructor_module(struct ghc *ghc, const struct info *info);
/** The constructor's name without its module. */
const char *ghc_constructor_stem(const struct info *info);

// annotate.c
void ghc_annotate(struct heap *heap, struct notes *notes);

// fields.c
const char *ghc_name_reference(struct heap *heap, uint32_t object, uint64_t offset);
const char *ghc_name_element(struct heap *heap, uint32_t object, uint64_t offset);
void ghc_describe(struct heap *heap, uint32_t object, struct pool *pool, field_vector *ret);
