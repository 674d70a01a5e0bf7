// Each pointer's kind of link, and which of the pointers to one object have the best claim to own it.
//
// Types give the kinds first: a unique_ptr owns, a weak_ptr does not. Among pointers of one kind, and in C all are
// plain, the statistics of their fields decide. A pointer with a lesser claim than another gets `yields`. It then
// owns its target only if no better one can be reached without passing through that target.
#pragma once

#include "links/grouping.h"

/**
 * Settles `link` and `yields` of every pointer in the graph. Returns a bitmap of the objects that are entries of
 * collections which count their references, so that two such collections really share them. The caller frees it.
 */
uint64_t *links_decide(const struct object_groups *grouping);
