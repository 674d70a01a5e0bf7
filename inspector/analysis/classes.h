// Objects grouped by the name of their type and by their heap. Untyped ones are named after the field that holds
// them, or else by their size and layout.
#pragma once

#include "analysis/retainers.h"
#include "descriptions/descriptions.h"

/** Roots are in this class, which has no name. */
enum { ROOT_CLASS };

struct class
{
	const char *name;
	const struct heap *heap;
	const struct label *label; // of its first object; NULL if it is untyped
	const char *held_by;       // if untyped: the left side of the hint that would type it; or NULL
};

struct classes {
	const struct ownership *ownership;
	const struct retainers *retainers;
	struct typing *typing;
	VECTOR(struct class) list;
	struct packed of_place; // each a class_mark()
	struct describer *describer;
	struct pool pool;
};

void classes_find(struct classes *classes, struct typing *typing, const struct retainers *retainers);
void classes_free(struct classes *classes);

enum { MARKS_IN_CLASS = 8 };

/** A class and the evidence for one object's type, as one number. */
static inline uint32_t class_mark(uint32_t class, enum evidence evidence)
{
	return class * MARKS_IN_CLASS + evidence;
}

static inline uint32_t class_id_at(const struct classes *classes, uint32_t place)
{
	return packed_get(&classes->of_place, place) / MARKS_IN_CLASS;
}

static inline const struct class *class_at(const struct classes *classes, uint32_t place)
{
	return &classes->list.items[class_id_at(classes, place)];
}

struct class_total {
	uint64_t count, shallow, retained;
	enum evidence evidence; // for most of its bytes
	uint32_t largest;       // the place that retains most
};

/** By class, over the places in the bitmap, or all if it is NULL; the caller frees it. */
struct class_total *classes_totals(const struct classes *classes, const uint64_t *selected);
