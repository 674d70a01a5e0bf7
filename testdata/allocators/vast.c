/* An untouched block so large that it spans round addresses, which an allocator's tables may keep as keys.
 * build: ${CC:-cc} -g -O2 -fno-builtin -I"$KIT" "$SRC" $FLAGS -o "$OUT"
 */
#include "truth.h"

#include <malloc.h>

enum { VAST = 5 << 28 };

void *vast;

int main(int argc, char **argv)
{
	truth_open(argv[argc - 1]);
	vast = truth_claim("object", malloc(VAST), VAST, "*");
	truth_say("retained\tvast\t%zu\t1\n", malloc_usable_size(vast));
	truth_ready();
}
