// What the kinds of findings share. A finding must be large both in bytes and as a share, so that a small healthy
// process has none.
#pragma once

#include "base/text.h"
#include "structures/selection.h"
#include "views/findings/finding.h"

enum { NOTABLE_BYTES = 1 << 20, MOST_OF_A_KIND = 3 };

/** Reachable objects that belong to a leak: see pinned.c. Zeroed, there are none. */
struct pinned {
	uint32_t heads; // the leak's part
	uint64_t count; // of the heads' type
	uint64_t bytes;
	uint64_t *places; // a bitmap of the reachable ones, released with free()
};

struct finder {
	const struct query *query;
	struct analysis *analysis;
	struct structures *structures;
	struct pool *pool;
	struct totals totals;
	VECTOR(struct finding) findings;
	struct pinned pinned;
};

static inline void finder_add(struct finder *finder, struct finding finding)
{
	vector_push(&finder->findings, finding);
}

static inline bool is_notable(uint64_t bytes, uint64_t least, uint64_t whole, unsigned percent)
{
	return bytes >= least && bytes >= whole / 100 * percent;
}

static inline struct next_step tree_of_root(const char *root)
{
	return (struct next_step){.view = &tree_view, .option = "--root", .argument = root};
}

// sentences.c: the words that the findings about objects share.

/** An explanation is read at a glance, so it has no more than this many bytes. */
enum { LONGEST_EXPLANATION = 240 };

/** Appends a remark if there is room for it, so the more telling ones must come first. */
void sentence_add(struct text *sentence, const char *format, ...) PRINTF(2, 3);
/** The sentence, cut to its limit if its first words alone were longer. */
const char *sentence_finish(struct finder *finder, struct text *sentence);

/** "20,000 struct page", or for untyped blocks a description. Either may quote the text that they share. */
const char *name_entries(struct finder *finder, const struct entries *entries);

/** "20,000 struct page", and where their bytes are if not in them: ", mostly 20,000 char[] in .body". */
struct makeup_words {
	const char *entries, *bulk; // the latter may be ""
	bool is_named;              // the entries are of a type of the program's own
};

struct makeup_words name_makeup(struct finder *finder, const struct makeup *makeup, uint64_t bytes);

// remarks.c: what is odd about a pile.

/** These change how the pile's size should be read, so they come before the words on its bulk. */
void remark_on_size(struct finder *finder, const struct pile *pile, struct text *sentence);
void remark_on_other_type(struct finder *finder, const struct makeup *makeup, struct text *sentence);
void remark_on_holders(struct finder *finder, const struct pile *pile, struct text *sentence);

// quotes.c: text from the heap, unless --no-values withholds it.

/** Quotes what the objects under the structure share, as far as the sentence has not. */
void remark_on_texts(struct finder *finder, uint32_t structure, bool is_named, struct text *sentence);
/** Counts and quotes the holders of a field that is spread over many of them. */
void remark_on_outer_entries(struct finder *finder, uint32_t id, struct text *sentence);
void remark_on_owner(struct finder *finder, uint32_t structure, struct text *sentence);
/** Both of these for bytes that other findings explain in part. `root` has them all, or is 0. */
void remark_on_largest_pile(struct finder *finder, uint32_t root, uint64_t bytes, struct text *sentence);
/** Quotes what recurs in the mappings under the root, if they are most of it. False if nothing does. */
bool remark_on_mapped_texts(struct finder *finder, uint32_t root, struct text *sentence);

// runtimes.c: what walkers have to say.
void remark_on_runtime_types(struct finder *finder, const struct pile *pile, struct text *sentence);
/** Names of the program's own for a pile whose path and entries may have none. */
void remark_on_runtime_names(struct finder *finder, const struct pile *pile, struct text *sentence);
/**
 * Whether that much garbage or free memory is only what a collector lets gather between two collections. It
 * follows the live data, so it is no finding, unless the heap's walker has a remark on it.
 */
bool is_collectors_headroom(const struct finder *finder, const struct heap *heap, uint64_t bytes);
/**
 * How a copying collector's room divides into free memory and garbage depends only on when it last ran. This gives
 * the garbage of such a heap, or 0 if most of it has another reason to be there.
 */
uint64_t garbage_in_room_to_copy(const struct finder *finder, const struct heap *heap);
/** The piles must have been found. */
void remark_on_free_memory(struct finder *finder, const struct heap *heap, struct text *sentence);
/** Puts each runtime that cannot be read before the other findings, and drops those about the same bytes. */
void find_unread_runtimes(struct finder *finder);

// retention.c: the piles of objects that are alive, or that are new since the baseline.
struct error *find_growth(struct finder *finder);
void find_piles(struct finder *finder);

// pinned.c
struct pinned find_pinned(const struct structures *structures);

// lost.c
void find_leaks(struct finder *finder);

// resident.c: memory that is in no live object.
void find_free_memory(struct finder *finder);
void find_mappings(struct finder *finder);

// areas.c
void find_other_memory(struct finder *finder);

// advice.c: what would make the answer better. Advice has no bytes of its own, so it comes last.
void advise_on_problems(struct finder *finder);
void advise_on_types(struct finder *finder);
void advise_on_debug_information(struct finder *finder);
void advise_on_recording(struct finder *finder);
