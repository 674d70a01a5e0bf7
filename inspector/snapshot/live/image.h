// The memory that a live process is copied into: our own if that fits easily, else a scratch file.
#pragma once

#include "snapshot/live/capture.h"

struct image {
	uint8_t *bytes;
	size_t size;
	int fd; // -1 when it is in memory
	bool is_filled;
};

/** Gets about `estimate` bytes ready, so that the target does not wait for our page faults. */
struct error *image_prepare(struct image *image, uint64_t estimate);

/** Makes the image the capture's core: the headers, then the planned pages from the stopped process. */
struct error *image_fill(struct image *image, struct capture *capture);

void image_free(struct image *image);
