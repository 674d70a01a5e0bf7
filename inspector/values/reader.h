// The one reader of typed values. It goes over values in a node of the graph, and tells a listener what it meets.
//
// What lies in place is read at once: nested structs, arrays, the active arm of a variant, a small vector's inline
// elements. What lies in another block is only reported, and the listener reads it later if it wants to. So the
// reader never recurses on the target's data. A listener that follows runs must take each only once, as damaged
// memory can lead in a circle. Whatever is not reported holds no pointer, as far as the type knows.
#pragma once

#include "values/expression.h"
#include "values/layout.h"

/** Values of one type, one after another in a node. */
struct value_run {
	uint32_t node;
	enum link_kind link; // anything but LINK_PLAIN is imposed on their pointers, as by a hint's "each owns"
	uint64_t offset, count;
	struct type *type;
};

/** A word that is declared to be a pointer, or that may be one (see step->kind). */
struct pointer_field {
	const struct step *step;
	uint32_t node; // its holder: mostly the node being read, but it may be a container's storage
	uint64_t offset;
	struct pointer *pointer; // the graph's; NULL only for a listener that `hears_all`

	struct type *target; // void if it is not known
	uint64_t inset;      // it points so far into a value of `target`, as an intrusive link does
	enum link_kind link;
	bool may_dangle; // draw no type from it
};

enum storage_kind {
	STORAGE_ARRAY, // elements, of which one stretch is in use
	STORAGE_TABLE, // elements, of which only the runs that follow are in use: a hash table, a ring
	STORAGE_INDEX, // pointers to the container's other blocks: buckets, a deque's map
};

/** A block, or a part of one, that a container keeps its elements in. The runs that are in use follow it. */
struct storage {
	struct pointer_field from; // what points at it, so the block is from.pointer->target
	enum storage_kind kind;
	struct type *element;
	const char *name;         // for the block, interned; NULL for "ELEMENT[]"
	struct range capacity;    // as offsets in the block, which are checked to lie within it
	struct range used;        // likewise. Of a table, only the length means anything
	enum link_kind each_link; // as in its runs
	bool is_text;             // no runs follow
	bool is_whole;            // the block is all the container's, and not an arena that it has a part of
};

struct reading;

/** Any of these may be NULL. */
struct listener {
	void (*pointer)(struct reading *reading, const struct pointer_field *field);
	/** False passes over the storage's runs, as when they are known already. */
	bool (*storage)(struct reading *reading, const struct storage *storage);
	/** Elements in use that lie outside the value being read. */
	void (*run)(struct reading *reading, const struct value_run *run);
	/** Also report declared pointers that lead to no other object: null, static, dangling or into their holder.
	 */
	bool hears_all;
};

/** Fill in the first three members, and zero the rest. One that is used again reads sooner. A listener may begin
 * other readings, but not with this one. */
struct reading {
	struct values *values;
	const struct listener *listener;
	void *context;

	/**
	 * Set it if other threads read too. Whatever needs a new layout or type, or another node's pointers, is
	 * then passed over, and that sets `is_incomplete`.
	 */
	bool has_company;
	bool is_incomplete;

	bool skips_members; // set it to pass over the pointers that are simply members, and not in arrays or
	                    // containers

	/**
	 * The step under way, and a hash of it and those around it, which tells the fields of the run's type apart.
	 */
	const struct step *step;
	uint64_t path;

	// The reader's own.
	uint32_t node;
	struct pointer *near, *end; // among the node's pointers: the last that was asked for
	enum link_kind imposed;
	bool may_dangle;
	unsigned depth;
	struct evaluation evaluation; // of the last clause, in this node or an earlier one
};

/** The path of a step within the steps whose path is `outer`, which is 0 for none. */
static inline uint64_t reading_path(uint64_t outer, const struct step *step)
{
	return outer * UINT64_C(0x9e3779b97f4a7c15) + step->id + 1;
}

/** Reports what is in the values, in the order of their members. Elements with no pointer in them cost nothing. */
void values_read(struct reading *reading, struct value_run run);
