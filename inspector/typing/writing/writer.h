// Writing labels. Each new label leaves work: values whose pointers are yet to be followed.
#pragma once

#include "typing/labels.h"
#include "typing/weighing/ranking.h"

/** How values were reached. */
struct route {
	uint32_t source;
	uint32_t root; // a node; NO_NODE if none leads there
};

static inline struct route fact_route(const struct fact *fact)
{
	return (struct route){.source = fact->source, .root = fact->root};
}

struct work {
	struct value_run run;
	struct route route;
	struct type *around; // if the values are only the spare words of a block: the type of that block
	bool is_unsure;      // they may be stale, or in unused capacity
	bool may_have_parts; // other values may lie in the block, to which only its own pointers lead
	bool skips_members;  // the value's own pointers have been followed, and only its containers are left
};

/** The label of a storage like one that was met lately, which saves making it again. Zeroed, it is none. */
struct recent_storage {
	const struct type *element;
	const char *name;
	uint64_t offset;
	enum storage_kind kind;
	bool is_standalone;
	uint32_t label;
};

enum { RECENT_STORAGES = 64 };

/** Fill in the first two members, and zero the rest. */
struct writer {
	struct typing *typing;
	struct weigher *weigher;
	VECTOR(struct work) work;
	VECTOR(struct work) spare_work; // headers, tails and buffers, which wait until all else is done
	struct map followed;            // parts and buffers, so that typing ends whatever the target holds
	struct recent_storage recent[RECENT_STORAGES];
	partly_used_vector partly_used;
	uint64_t written; // counts the labels
	bool has_company; // it is one of several, which label only storage, and make no new labels
};

/** Gives the object the label with that number. Nothing but a hint replaces a label that is certain. */
void writer_label(struct writer *writer, uint32_t object, uint32_t id, struct route route);
/** Makes the spare work due. False if there is no work at all. */
bool writer_take_up_spare_work(struct writer *writer);
/** Labels a container's block. Returns whether it has, so that its runs are new and must be followed. */
bool writer_label_storage(struct writer *writer, const struct storage *storage);
/** Follows a container's elements, once. `is_new` says that they cannot have been met before. */
void writer_follow_run(struct writer *writer, const struct value_run *run, struct route route, bool is_new);
/** Follows the struct that the fact tells of, if it looks right, although no label stands for it. */
void writer_follow_part(struct writer *writer, uint32_t object, const struct fact *fact);

/**
 * Leaves in typing->parts only what the labels do not stand for, notes them in untyped objects, fills in
 * typing->partly_used, and frees the writer.
 */
void writer_finish(struct writer *writer);
