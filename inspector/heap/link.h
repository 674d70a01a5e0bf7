// What a pointer says about who is responsible for its target.
#pragma once

#include <stdbool.h>

/** From the strongest to the weakest. An object is owned through the strongest kind that leads to it. */
enum link_kind {
	LINK_OWNING,   // unique_ptr, Box, a container's own storage, a pool that is freed as a whole
	LINK_COUNTED,  // shared_ptr, Rc, a collector's reference
	LINK_PLAIN,    // any other pointer
	LINK_BORROWED, // weak_ptr, an iterator, a reference, a way back, a cursor
	LINK_STALE,    // unused capacity, an inactive arm, a word that its type says is no pointer
	LINK_COUNT
};

static inline const char *link_name(enum link_kind link)
{
	static const char *const names[LINK_COUNT] = {"owning", "counted", "plain", "borrowed", "stale"};
	return names[link];
}

/** Such a pointer keeps its target from being a leak, but owns it only as a last resort. */
static inline bool link_is_weak(enum link_kind link)
{
	return link >= LINK_BORROWED;
}
