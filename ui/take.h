// What heapinspect does to its own process while it takes a snapshot, so that the target is the one that is spared.
#pragma once

#include "snapshot/live.h"

/** As snapshot_take(). Job control is ignored meanwhile, because our suspension would be the target's. */
struct error *take_snapshot(struct live_request request, struct journal *journal, struct snapshot **ret);

/** Says at once, not with the other warnings, how much the request is about to bring back from swap. */
void warn_of_swap(struct live_request request);
/** Only on a terminal, where there is someone to interrupt us while the copy's memory is prepared. */
void warn_of_long_pause(struct live_request request);

/** A host that runs out of memory should lose the tool and not the target. Children inherit this. */
void volunteer_for_oom_killer(void);
