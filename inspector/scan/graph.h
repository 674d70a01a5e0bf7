// The roots, and every word in a root or an object that could be a pointer to an object.
//
// Objects and roots are the nodes of one graph: the objects keep their indexes, and the roots follow them.
#pragma once

#include "debuginfo/stacks.h"
#include "heap/heaps.h"

#define NO_NODE NO_OBJECT
#define NO_POINTER UINT32_MAX

/** Stands for every word beyond it, in a holder of a gigabyte or more. */
enum { LAST_SLOT = (1 << 27) - 1 };

struct pointer {
	uint32_t target : 31;
	uint32_t yields : 1;   // another pointer has a better claim to own the target: see links/links.h
	uint32_t slot : 27;    // where it is in its holder, in words
	uint32_t link : 3;     // an enum link_kind
	uint32_t is_start : 1; // it points at the target's first byte
	uint32_t
		is_precise : 1; // a walker noted it; in a root, the slot is then an index into the notes' via_names
};

typedef VECTOR(struct pointer) pointer_vector;

struct graph {
	const struct heaps *heaps;
	const struct blocks *objects;
	unsigned word_size, word_shift;

	uint32_t object_count, node_count;
	VECTOR(struct root) roots;

	uint32_t *first; // by node: where its pointers begin. They are in slot order, and end where the next node's
	                 // begin
	pointer_vector pointers;

	uint64_t *begins_in_module; // a bitmap of the objects whose first word points into a module, as a vtable's
	                            // does
	uint64_t *has_stray_word;   // likewise, of those with an aligned address that is in a heap but in no object
	uint64_t *has_several_pointers; // likewise, of those with several pointers to them: see referrers_mark()
	uint64_t *is_in_transit; // likewise, or NULL: those that an allocator was moving, and all that they lead to
	struct map threads_at_work; // a set of ids; see thread_is_at_work()
	frame_vector *stacks;       // by thread
	struct pool pool;
};

/** On success the caller owns *ret. */
struct error *graph_scan(const struct heaps *heaps, struct graph **ret);
void graph_destroy(struct graph *graph);

#define pointers_each(pointer, graph, node)                                                                        \
	for (__auto_type pointer = (graph)->pointers.items + (graph)->first[node];                                 \
	     (pointer) < (graph)->pointers.items + (graph)->first[(node) + 1]; (pointer)++)

static inline bool graph_has_pointers(const struct graph *graph, uint32_t node)
{
	return graph->first[node] != graph->first[node + 1];
}

static inline uint32_t graph_pointer_count(const struct graph *graph, uint32_t node)
{
	return graph->first[node + 1] - graph->first[node];
}

/** What has more pointers is a table, and would take long to search for a link. */
static inline bool graph_may_be_list_node(const struct graph *graph, uint32_t object)
{
	enum { MOST_NODE_POINTERS = 256 };
	return graph_pointer_count(graph, object) <= MOST_NODE_POINTERS;
}

/** A bitmap of the nodes that have pointers, which is quicker to ask at random. The caller frees it. */
uint64_t *graph_find_holders(const struct graph *graph);

/** Whether something that we could not see may hold the object, so that it is no leak even if no root reaches it.
 */
static inline bool graph_may_be_held(const struct graph *graph, uint32_t object)
{
	return graph->heaps->program->journal->blind_spot == BLIND_SPOT_MEMORY ||
	       (graph->is_in_transit && bitmap_get(graph->is_in_transit, object));
}

/** Whether the root is the stack or the registers of a thread that may be half way through a change. */
static inline bool graph_is_root_at_work(const struct graph *graph, const struct root *root)
{
	return root_is_on_stack(root) && map_get(&graph->threads_at_work, root->thread);
}

/** NULL if the node is an object. */
static inline const struct root *graph_root(const struct graph *graph, uint32_t node)
{
	return node >= graph->object_count ? &graph->roots.items[node - graph->object_count] : NULL;
}

/** The module of a root; NULL if it has none, or if the node is no root. */
const struct module *graph_root_module(const struct graph *graph, uint32_t node);

/** The type that a walker gave the node. Without one, all its members are NULL. */
const struct runtime_type *graph_runtime_type(const struct graph *graph, uint32_t node);

static inline uint64_t pointer_offset(const struct graph *graph, const struct pointer *pointer)
{
	return (uint64_t)pointer->slot << graph->word_shift;
}

/** The node's first pointer at or after the offset; the end of its pointers if there is none. */
static inline struct pointer *graph_pointer_from(const struct graph *graph, uint32_t node, uint64_t offset)
{
	struct pointer *low = graph->pointers.items + graph->first[node];
	uint64_t slot = (offset + graph->word_size - 1) >> graph->word_shift;
	for (size_t count = graph_pointer_count(graph, node); count;) {
		size_t half = count / 2;
		bool is_before = low[half].slot < slot;
		low += is_before ? half + 1 : 0;
		count = is_before ? count - half - 1 : half;
	}
	return low;
}

/** The pointer at that offset, or NULL. */
static inline struct pointer *graph_pointer_at(const struct graph *graph, uint32_t node, uint64_t offset)
{
	struct pointer *pointer = graph_pointer_from(graph, node, offset);
	bool is_there = pointer < graph->pointers.items + graph->first[node + 1] &&
	                pointer_offset(graph, pointer) == offset;
	return is_there && pointer->slot != LAST_SLOT ? pointer : NULL;
}

/** Where the node's bytes begin in the target; 0 for a root that is not in its memory. */
uint64_t graph_start(const struct graph *graph, uint32_t node);
uint64_t graph_span(const struct graph *graph, uint32_t node);

/** False unless the bytes lie within the node and are known. */
bool graph_read(const struct graph *graph, uint32_t node, uint64_t offset, void *ret, size_t size);
/** An unsigned number of up to 8 bytes; 0 if it is not known. */
uint64_t graph_number(const struct graph *graph, uint32_t node, uint64_t offset, unsigned size);

static inline uint64_t graph_word(const struct graph *graph, uint32_t node, uint64_t offset)
{
	return graph_number(graph, node, offset, graph->word_size);
}

/** How far into its target the pointer points. */
static inline uint64_t pointer_depth(const struct graph *graph, uint32_t holder, const struct pointer *pointer)
{
	if (pointer->is_start || pointer->is_precise)
		return 0;
	return graph_word(graph, holder, pointer_offset(graph, pointer)) -
	       block_start(graph->objects, pointer->target);
}
