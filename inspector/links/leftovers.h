// Pointers in untyped blocks that are probably left over from an earlier use of the memory.
#pragma once

#include "typing/typing.h"

/** Makes them borrowed. */
void links_doubt_leftovers(struct typing *typing);
