// libdw and libgomp call dlopen() for optional parts. In a static binary that would bring in the host's C library,
// which works only if it is the very version that we were linked with. So every such call fails.
#include <stddef.h>

void *refuse_library(const char *path, int flags) __asm__("__wrap_dlopen");

void *refuse_library(const char *path, int flags)
{
	return NULL;
}
