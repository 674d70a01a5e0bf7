// Follows the pointers of typed values, and turns each into a fact about its target.
#pragma once

#include "typing/facts/vtables.h"
#include "typing/writing/bulk.h"
#include "typing/writing/containers.h"
#include "typing/writing/rounds.h"

/** Fill in the first two members, and those that the next three ask for. Zero the rest. */
struct follower {
	struct groups *groups;
	struct vtables *vtables;
	struct visitor visitor;
	struct bulk bulk;
	struct container_queue containers;
	struct map class_labels; // by type id
};

/** Does all of the writer's work, and all that it leads to without a new verdict. */
void follow_all(struct follower *follower);

/** Types the object by the vtable pointer that it begins with. False if it has none. */
bool follow_vtable(struct follower *follower, uint32_t object, uint64_t offset, struct route route);

void follower_free(struct follower *follower);
