// Copies a process while it runs, and stops it only briefly: --max-pause.
#pragma once

#include "snapshot/live/copy.h"
#include "snapshot/live/image.h"

/**
 * Fills in the copier's capture and the image's data, but not the headers. Each pause joins the journal's timings,
 * and there is a warning if one was longer than `limit` seconds.
 */
struct error *capture_with_brief_pause(const struct copier *copier, struct image *image, double limit,
                                       struct journal *journal);
