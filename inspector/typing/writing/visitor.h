// Reads the values of the writer's work. Containers' blocks get their labels at once, and pointers are only listed.
#pragma once

#include "typing/writing/hinted.h"
#include "typing/writing/sources.h"

enum { ELEMENTS_AT_ONCE = 1024 };

/** A pointer that has been read, and whose target is yet to be looked at. */
struct met_pointer {
	uint32_t target, holder;
	struct route route;
	uint64_t holder_offset;
	uint32_t inset; // as in struct pointer_field
	bool is_start;
};

/** Fill in the first three members, and zero the rest. */
struct visitor {
	struct sources *sources;
	struct writer *writer;
	struct hinted *hinted;
	VECTOR(struct met_pointer) met;
	bool has_met_hint; // in the last visit

	struct reading reading;
	struct range objects; // in company: those that no other thread touches
	u32_vector labelled;  // in company: by the visit under way
};

/** The work of reading an object as the one value that its route's source points to. */
static inline struct work work_on_target(const struct sources *sources, uint32_t object, struct route route)
{
	struct type *type = sources->list.items[route.source].fact.type;
	return (struct work){.run = {.node = object, .link = LINK_PLAIN, .count = 1, .type = type}, .route = route};
}

/** Reads the run, which is all or a part of the work. */
void visitor_visit(struct visitor *visitor, const struct work *work, struct value_run run);

/**
 * Reads the work beside other threads, each of which has its own visitor, writer and objects. False, with nothing
 * changed, if that needs a new source, label or layout, or leads to other objects.
 */
bool visitor_try(struct visitor *visitor, const struct work *work);

void visitor_free(struct visitor *visitor);
