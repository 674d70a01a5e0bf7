// A Wayland-style client makes a new memfd pool at each resize. It drops the pixman image, but never unmaps the old
// pool. The glyph images on the heap are innocent.
// needs: libpixman-1-dev
// build: ${CC:-cc} -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -D_GNU_SOURCE $(pkg-config --cflags --libs pixman-1)
#include "truth.h"
#include <pixman.h>
#include <sys/mman.h>

#define CAUSE "window-pool|memfd|(?i:shared memory|shmem)"

static pixman_image_t *glyphs[1500], *canvas;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	for (int i = 0; i < 1500; i++)
		glyphs[i] = pixman_image_create_bits(PIXMAN_a8, 64, 64, NULL, 0);
	KEEP(glyphs);
	long mapped = 0;
	for (int step = 0; step < 30; step++) {
		int width = 700 + step * 8, height = 600, size = width * height * 4;
		int fd = memfd_create("window-pool", 0);
		if (fd < 0 || ftruncate(fd, size))
			abort();
		uint32_t *pixels = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		close(fd);
		if (canvas)
			pixman_image_unref(canvas);
		canvas = pixman_image_create_bits(PIXMAN_a8r8g8b8, width, height, pixels, width * 4);
		pixman_fill(pixels, width, 32, 0, 0, width, height, 0xffeeeeee);
		mapped += size;
	}
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, mapped);
	truth_ready();
	_exit(0);
}
