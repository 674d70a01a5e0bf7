/* A process that no ordinary user may trace, its own included.
 * build: ${CC:-cc} -g $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"
#include <sys/prctl.h>

int main(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	truth_ready();
}
