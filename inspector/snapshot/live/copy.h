// Reads the target's memory, in the way that harms it least.
#pragma once

#include "snapshot/live/capture.h"

struct copier {
	struct capture *capture;
	int memory, pagemap; // the files in /proc
};

struct copier copier_open(struct capture *capture);
void copier_close(struct copier *copier);

/** Appends the copy, cut into pieces of at most `size` bytes. */
void copies_append_pieces(planned_copy_vector *pieces, struct planned_copy copy, uint64_t size);

/** False if the target is gone. A page that cannot be read joins `unread`, and becomes zeros. */
bool copier_read(const struct copier *copier, const struct planned_copy *piece, uint8_t *into);

/** Puts each copy at its offset from `data`, on all threads. */
struct error *copier_read_all(const struct copier *copier, const planned_copy_vector *copies, uint8_t *data);

enum { MOST_SCATTERED_PAGES = 32 };

/** Reads single pages that the target writes to, side by side. Returns how many came before the first failure. */
size_t copier_read_scattered(const struct copier *copier, const uint64_t *addresses, size_t count, uint8_t *into);

/** False once the process has ended or called exec. */
bool copier_has_target(const struct copier *copier);
