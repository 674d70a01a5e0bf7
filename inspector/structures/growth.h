// What is new in one snapshot's structures since another's.
#pragma once

#include "structures/piles.h"

/**
 * The bytes by which each part has grown, matched by key. Objects that have only moved, because another variable
 * now holds them, are not counted: a group's parts together grow by no more than the group has.
 */
struct weights weights_of_growth(const struct structures *now, const struct structures *before);
