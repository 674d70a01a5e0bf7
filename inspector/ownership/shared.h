// Which roots reach the objects that no single one dominates.
#pragma once

#include "ownership/skeleton.h"

/** Fills in `shared`, once the dominators are known. The skeleton is good for nothing but freeing afterwards. */
void shared_find(struct ownership *ownership, struct skeleton *skeleton);
