// What a snapshot of our own says that it could not read.
#pragma once

#include "snapshot/snapshot.h"

/** Takes the unread ranges out of the extents, and reports them and the threads that did not stop as blind spots.
 */
void unread_apply(struct snapshot *snapshot, struct journal *journal);
