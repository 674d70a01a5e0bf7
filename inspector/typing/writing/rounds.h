// Judging the groups, in rounds that ask for ever less.
#pragma once

#include "typing/writing/groups.h"

/** As groups_add_fact(). A group that has grown large is judged at once, so that millions need not wait. */
void rounds_add_fact(struct groups *groups, uint32_t object, const struct fact *fact);

/** Judges one group, of the earliest round up to `last` that has any. False if none has. */
bool rounds_judge_next(struct groups *groups, enum round last);
/** Lets the groups that were given up try again, with all that has been learnt since. */
void rounds_retry(struct groups *groups);
/** Tells the objects that stay untyped between which candidates the choice lay. */
void rounds_explain_rest(struct groups *groups);
