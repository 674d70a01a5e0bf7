// The memory that a live process is copied into: our own if that fits easily, else a scratch file.
#pragma once

#include "snapshot/live/capture.h"

struct image {
	uint8_t *bytes;
	size_t size;
	int fd;             // -1 when it is in memory
	size_t header_size; // the data follows
	bool is_filled;
};

/** Gets about `estimate` bytes ready, so that the target does not wait for our page faults. */
struct error *image_prepare(struct image *image, uint64_t estimate);

/** Makes the image the capture's core: the headers, then the planned pages from the stopped process. */
struct error *image_fill(struct image *image, struct capture *capture);

// Where the plan is not known beforehand, the data comes first, and the headers last.
struct error *image_begin_with_data(struct image *image);
/** Makes sure of that many bytes of data. The image may move. */
struct error *image_reserve(struct image *image, uint64_t data_size);
struct error *image_write_headers(struct image *image, const struct capture *capture);

static inline uint8_t *image_data(const struct image *image)
{
	return image->bytes + image->header_size;
}

void image_free(struct image *image);
