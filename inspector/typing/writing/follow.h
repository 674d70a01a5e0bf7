// Follows the pointers of typed values, and turns each into a fact about its target.
#pragma once

#include "typing/facts/vtables.h"
#include "typing/writing/bulk.h"
#include "typing/writing/hinted.h"
#include "typing/writing/rounds.h"

/** A pointer that has been read, and whose target is yet to be looked at. */
struct met_pointer {
	uint32_t target, holder;
	struct route route;
	uint64_t holder_offset;
	uint32_t inset; // as in struct pointer_field
	bool is_start;
};

/** Fill in the first three members and `bulk.groups`, and zero the rest. */
struct follower {
	struct groups *groups;
	struct vtables *vtables;
	struct hinted *hinted;
	struct bulk bulk;
	struct reading reading;
	VECTOR(struct met_pointer) met;
	struct map class_labels; // by type id
};

/** Does all of the writer's work, and all that it leads to without a new verdict. */
void follow_all(struct follower *follower);

/** Types the object by the vtable pointer that it begins with. False if it has none. */
bool follow_vtable(struct follower *follower, uint32_t object, uint64_t offset, struct route route);

void follower_free(struct follower *follower);
