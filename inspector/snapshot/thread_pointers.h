// Thread pointers that a core does not list.
#pragma once

#include "snapshot/snapshot.h"

/** Looks in memory for the thread pointers that an AArch64 core leaves out, as qemu's do. */
void thread_pointers_recover(struct snapshot *snapshot);
