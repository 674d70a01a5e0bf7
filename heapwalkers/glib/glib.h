// What the two walkers for GLib share. They need no debug information, and no symbol that is not exported.
#pragma once

#include "heap/heaps.h"
#include "heapwalkers/common/search.h"

extern const struct heap_walker gslice_walker;

/** The library of that name; or the executable, if it is linked in there and so has that symbol; or NULL. */
struct module *glib_module(struct program *program, const char *name, const char *symbol);

/** The 74 of GLib 2.74; 0 if unknown. */
unsigned glib_minor_version(struct program *program, struct module *libglib);

/** The first of the module's variables that is not zero and at which `matches` holds; or 0. */
uint64_t glib_search_data(const struct snapshot *snapshot, const struct module *module,
                          bool (*matches)(void *context, uint64_t address), void *context);

/** A GType that can have instances, and whose class has been made. */
struct gtype {
	const char *name;
	uint64_t class;
	uint32_t private_size, instance_size; // the private parts lie before the instance
	uint32_t parent;                      // its index plus one, which is lower than this type's; or 0
	bool is_object;                       // it derives from GObject
};

/** A GType for a plain struct. It has no class, and the number that stands for it is the address of its node. */
struct boxed_type {
	const char *name; // NULL if it cannot be read
	uint64_t node;
};

/** Zeroed, it is empty. */
struct gtypes {
	VECTOR(struct gtype) list;
	VECTOR(struct boxed_type) boxed;
	struct map by_class; // each index plus one
};

/** Adds none if the process has no GObject. False if it has, but in a layout that we do not know. */
bool gtypes_read(struct heap *heap, struct gtypes *ret);
void gtypes_free(struct gtypes *types);

static inline const struct gtype *gtype_of_class(const struct gtypes *types, uint64_t class)
{
	uint64_t number = map_get(&types->by_class, class);
	return number ? &types->list.items[number - 1] : NULL;
}

/** The state of the walker for GObjects. */
struct gobjects {
	struct gtypes types;
	struct map by_note;      // a type's number in the notes -> its gtype
	struct map signal_steps; // that of a handler -> the name of the step to its closure
};

/** An instance has no pointer to its handlers, so its references to them are noted just past its fields. */
static inline uint64_t gobject_handlers_offset(const struct gtype *type)
{
	return align_up(type->private_size + type->instance_size, sizeof(uint64_t));
}

/** The instances must have their types. */
void glib_add_signal_handlers(struct heap *heap, struct notes *notes);
