/* Single objects and short arrays, which only the allocator's rounding of sizes tells apart.
 * build: ${CC:-cc} -g -O2 -I"$KIT" "$SRC" $FLAGS -o "$OUT"
 */
#include "truth.h"

struct point {
	double x, y, z;
} * point, *triangle;

struct page {
	long words[1100];
} * page, *spread;

int main(int argc, char **argv)
{
	truth_open(argv[argc - 1]);
	point = LIVE(struct point);
	triangle = live(3 * sizeof *triangle, "struct point\\[\\]");
	page = LIVE(struct page);
	spread = live(2 * sizeof *spread, "struct page\\[\\]");
	truth_ready();
}
