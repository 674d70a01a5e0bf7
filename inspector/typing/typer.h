// What the parts of typing share while it runs. typing.c tells how they work together.
#pragma once

#include "typing/layout.h"

/** A field whose first targets, so many, all look like its type is trusted with the rest. */
enum { TARGETS_CHECKED = 24 };

static inline bool step_is_trusted(const struct step *step)
{
	return step && step->checked >= TARGETS_CHECKED && !step->failed && !step->is_in_union;
}

/** The reason of a label that a pointer's declaration gives. */
#define REASON_DECLARED "a pointer of that type points at it"

/** How a value was reached: from which root, and by a hash of the first fields on the way. */
struct route {
	uint32_t root; // a node; NO_NODE if none leads there
	uint32_t context;
	uint16_t files[2]; // the last two that declare structs on the way, as in struct layout
};

static inline struct route route_into(struct route route, const struct layout *layout)
{
	if (layout->file && layout->file != route.files[0]) {
		route.files[1] = route.files[0];
		route.files[0] = layout->file;
	}
	return route;
}

/** Values of one type in a node, whose pointers are yet to be followed. */
struct work {
	uint32_t node;
	struct route route;
	uint32_t count : 30;
	uint32_t is_whole : 1;  // there is nothing else in the node, so its other pointers are doubtful
	uint32_t is_unsure : 1; // some values may be unused, so each is checked first
	uint64_t offset;
	struct type *type;
};

struct typer {
	struct typing *typing;
	struct graph *graph;
	struct type_table *types;
	struct program *program;

	VECTOR(struct work) work;
	VECTOR(struct work) later; // the rest of long arrays, which wait so that `work` stays short
	size_t next_work;
	struct bulk *bulk; // NULL until it is needed
	size_t waiting_in_bulk;
	uint64_t progress;     // counts the objects that have got a type
	bool looks_ahead;      // matching also looks inside the untyped objects that pointers lead to
	uint64_t usual_prefix; // the length of most size prefixes
	int64_t prefix_votes;

	// Sets of what is done only once, so that typing ends whatever the target holds.
	struct map followed_parts;   // by object, type and offset: those that the object's label does not stand for
	struct map followed_buffers; // by object and offset: containers' arrays that are only a part of a block
	struct map followed_shared;  // by object: shared_ptr blocks that do not tell their value's type
	struct map disproved;        // by object: those whose label was taken back

	struct map vtables;           // the class for each
	struct map candidates, wider; // the answers of candidates.c
	struct inference *inference;
	struct pools *pools;
	struct pool pool;
};

/** A piece of work under way. */
struct visit {
	struct typer *typer; // NULL if the value is only being read
	struct typing *typing;
	const struct graph *graph;
	uint32_t node;
	struct route route;
	struct type *type;
	struct step *step;
	struct pointer *near, *end; // among the node's pointers: the last that was asked for
	unsigned depth;
	bool is_unsure;
	bool may_have_parts; // other structs may lie in the node, where only its own pointers lead
};

static inline struct visit visit_begin(struct typer *typer, const struct work *work)
{
	const struct graph *graph = typer->graph;
	return (struct visit){typer,
	                      typer->typing,
	                      graph,
	                      work->node,
	                      work->route,
	                      work->type,
	                      .near = graph->pointers.items + graph->first[work->node],
	                      .end = graph->pointers.items + graph->first[work->node + 1],
	                      .is_unsure = work->is_unsure};
}

/** That a T lies at an offset in an object, as a pointer to it says. The type is void if it does not say. */
struct fact {
	uint32_t object;
	uint64_t offset;
	struct type *type;
	struct route route;
	enum evidence evidence;

	// The pointer; or NULL.
	const struct visit *visit;
	uint64_t holder_offset;
};

// labels.c
/** The label's number. One without a name is named after its type. */
uint32_t typing_intern_label(struct typing *typing, struct label label);
/** Gets the list ready for typing_used_part(). */
void typing_sort_partly_used(struct typing *typing);

// follow.c
/** Does all work, and all that it leads to. */
void typer_propagate(struct typer *typer);
void typer_add_work(struct typer *typer, struct work work);
void visit_value(struct visit *visit, struct type *type, uint64_t offset);
/** The pointer at that offset in the visited node, or NULL. */
struct pointer *visit_pointer(struct visit *visit, uint64_t offset);
/** Makes that pointer firm, and draws the conclusions from its being a pointer to the type. */
void visit_follow(struct visit *visit, uint64_t offset, struct type *type);
/** The route to what the visit's current step points at. */
struct route visit_route(const struct visit *visit, const struct type *target);
void typer_doubt(struct typer *typer, uint32_t node, uint64_t start, uint64_t end);

// place.c
void typer_place(struct typer *typer, const struct fact *given);
/** Gives the object its label, and adds the work that follows. */
void typer_label(struct typer *typer, uint32_t object, struct label label, struct route route);
/** The same for a container's array, of which `used` is in use, unless something as certain is known. */
bool typer_label_buffer(struct typer *typer, uint32_t object, struct label label, struct range used,
                        struct route route);

/** The same for a block whose pointers are all doubtful until the caller says what is in use. */
bool typer_label_storage(struct typer *typer, uint32_t object, struct label label);

static inline bool label_is_whole(const struct label *label)
{
	return label->form > FORM_PART;
}

static inline bool typer_is_typed(const struct typer *typer, uint32_t object)
{
	return label_is_whole(typing_label(typer->typing, object));
}

/** The sizes that the program may have asked for, for what lies from the offset on. */
struct room {
	uint64_t least, most;
};

static inline struct room typer_room(const struct typer *typer, uint32_t object, uint64_t offset)
{
	uint64_t least = heaps_smallest_request(typer->graph->heaps, object),
		 most = block_span(typer->graph->objects, object);
	return (struct room){least > offset ? least - offset : 1, most - min_u64(offset, most)};
}

/** The count, if a number beside the fact's pointer is one of which the room would be full; else 0. */
uint64_t typer_count_beside(const struct typer *typer, const struct fact *fact, struct room room);

static inline bool room_fits_array(struct room room, uint64_t size)
{
	return size && room.most / size >= 2 && room.most / size * size >= room.least;
}

/** An allocator hands out a little more than it must, rather than keep a useless rest. */
static inline bool room_fits_loosely(const struct typer *typer, struct room room, uint64_t size)
{
	return size <= room.most && size + 2 * (uint64_t)typer->graph->word_size >= room.least;
}

// elements.c
/** Takes ownership from pointers to the elements of an array that a global holds. */
void typer_doubt_element_pointers(struct typer *typer);

// vtables.c
/** The class of which the object begins with a whole instance, by its vtable; or NULL. */
struct type *typer_class_of(struct typer *typer, uint32_t object);
/** Labels the object by its vtable, if it has one. */
bool typer_place_by_vtable(struct typer *typer, uint32_t object, struct route route);

// prefixes.c
/** Learns from a sample of pointers whether size prefixes are usual, before any is followed. */
void typer_survey_prefixes(struct typer *typer);
/** Whether what lies before the fact's offset gives the size of the rest. Only then is *ret set, to that size. */
bool typer_follows_prefix(struct typer *typer, const struct fact *fact, struct room *ret);
/** The length of the object's size prefix, if it has one like many others; then *ret is set likewise. Else 0. */
uint64_t typer_usual_prefix(const struct typer *typer, uint32_t object, struct room *ret);

// precedents.c
void precedents_note(struct typer *typer, struct type *type, uint32_t object, uint64_t offset);

// payloads.c
/** A payload may begin with a small header of its own, which its pointer passes over. */
enum { LONGEST_PAYLOAD_GAP = 10 };
/** Whether the value at the offset has a pointer to what follows it in the same object. */
bool typer_points_at_payload(struct typer *typer, struct type *type, uint32_t object, uint64_t offset);
/** The same, or text follows it. */
bool typer_has_payload(struct typer *typer, struct type *type, uint32_t object, uint64_t offset);
/** Whether what follows the value looks like more of them. */
bool typer_repeats(struct typer *typer, struct type *type, uint32_t object, uint64_t offset);

// candidates.c
/** The program's own structs whose size is in the room. */
const type_vector *typer_types_of_size(struct typer *typer, struct room room);
const type_vector *typer_types_with_tail(struct typer *typer);
/** Whether a larger struct that fits the room begins with the type. */
bool typer_has_wider(struct typer *typer, struct type *type, struct room room);
