/* Loads a library, and unmaps the page that has its ELF header.
 * build: ${CC:-cc} -g -D_GNU_SOURCE "$SRC" -ldl -o "$OUT"
 * run: exec "$OUT" "$LIBRARY"
 */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct link_map *library;
	void *handle = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
	if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &library) < 0 ||
	    munmap((void *)library->l_addr, getpagesize()) < 0)
		return 1;
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF) {
	}
	_exit(0); /* the loader would look at the library again */
}
