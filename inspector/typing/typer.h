// What the parts of typing share while it runs. typing.c tells how they work together.
#pragma once

#include "typing/layout.h"

/** A field whose first targets, so many, all look like its type is trusted with the rest. */
enum { TARGETS_CHECKED = 24 };

/** The reason of a label that a pointer's declaration gives. */
#define REASON_DECLARED "a pointer of that type points at it"

/** How a value was reached: from which root, and by a hash of the first fields on the way. */
struct route {
	uint32_t root; // a node; NO_NODE if none leads there
	uint32_t context;
	uint16_t files[2]; // the last two that declare structs on the way, as in struct type_notes
};

static inline struct route route_into(struct route route, const struct type_notes *type)
{
	if (type->file && type->file != route.files[0]) {
		route.files[1] = route.files[0];
		route.files[0] = type->file;
	}
	return route;
}

/** Values of one type in a node, whose pointers are yet to be followed. */
struct work {
	uint32_t node;
	struct route route;
	uint32_t count : 30;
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
	struct map followed_parts; // by object, type and offset: those that the object's label does not stand for
	struct map disproved;      // by object: those whose label was taken back

	struct map vtables;           // the class for each
	struct map candidates, wider; // the answers of candidates.c
	struct rule_use *rule_uses;   // by rule
	struct inference *inference;
	struct pools *pools;
	struct pool pool;
};

/** A piece of work under way. */
struct visit {
	struct typer *typer;
	struct typing *typing;
	const struct graph *graph;
	uint32_t node;
	struct route route;
	struct type *type;
	const struct step *step;
	struct step_notes *notes; // of that step
	uint64_t path;            // as in struct reading
	uint32_t last_claimed;    // the storage whose runs are being reported
	bool is_unsure;
};

static inline struct visit visit_begin(struct typer *typer, const struct work *work)
{
	return (struct visit){.typer = typer,
	                      .typing = typer->typing,
	                      .graph = typer->graph,
	                      .node = work->node,
	                      .route = work->route,
	                      .type = work->type,
	                      .last_claimed = NO_NODE,
	                      .is_unsure = work->is_unsure};
}

static inline bool visit_is_trusted(const struct visit *visit)
{
	return visit && visit->notes->checked >= TARGETS_CHECKED && !visit->notes->failed &&
	       !visit->step->is_in_union;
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
/** Draws the conclusions from the pointer's being one to the type. */
void visit_follow(struct visit *visit, const struct pointer *pointer, struct type *type, uint64_t inset);
/** The route to what the visit's current step points at. */
struct route visit_route(const struct visit *visit, const struct type *target);

// place.c
void typer_place(struct typer *typer, const struct fact *given);
/** Gives the object its label, and adds the work that follows. */
void typer_label(struct typer *typer, uint32_t object, struct label label, struct route route);
/** The same for a container's storage, unless something as certain is known. The caller adds the work. */
bool typer_label_storage(struct typer *typer, const struct storage *storage);
/** Adds the work for a value that the object's label does not stand for. */
void typer_add_part(struct typer *typer, struct work work);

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
