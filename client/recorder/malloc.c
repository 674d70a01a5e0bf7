// The malloc family. Each function takes its stack first and only then calls the real allocator, so that the
// unwinder leaves no copy of the new address on the stack, where it could later hide a leak.
#include "recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>

#define FUNCTIONS(each)                                                                                            \
	each(malloc) each(calloc) each(realloc) each(free) each(posix_memalign) each(aligned_alloc) each(memalign) \
		each(valloc) each(pvalloc) each(dlclose)

#ifndef __GLIBC__
void *pvalloc(size_t size);
#endif

#define DECLARE(name) __typeof__(name) *name;
static struct {
	FUNCTIONS(DECLARE)
} next;

static enum { UNRESOLVED, RESOLVING, RESOLVED } progress;
static unsigned first_modules;

void *next_definition(const char *name)
{
	void *function = dlsym(RTLD_NEXT, name);
	if (!function) { // the second call frees the message
		dlerror();
		dlerror();
	}
	return function;
}

static int count_module(struct dl_phdr_info *module, size_t size, void *count)
{
	++*(unsigned *)count;
	return 0;
}

// False only inside dlsym(), which before glibc 2.34 asks for memory and can do without. There is still just one
// thread then: starting another allocates.
static inline bool resolve(void)
{
	if (progress == UNRESOLVED) {
		progress = RESOLVING;
#define RESOLVE(name) next.name = next_definition(#name);
		FUNCTIONS(RESOLVE)
		dl_iterate_phdr(count_module, &first_modules);
		progress = RESOLVED;
	}
	return progress == RESOLVED;
}

void *real_malloc(void)
{
	return resolve() ? next.malloc : NULL;
}

unsigned modules_at_start(void)
{
	return resolve() ? first_modules : 0;
}

#define ALLOCATOR(name, parameters, arguments)                                                                     \
	EXPORT void *name parameters                                                                               \
	{                                                                                                          \
		if (!resolve() || !next.name)                                                                      \
			return NULL;                                                                               \
		uint32_t entry = CALLER_ENTRY();                                                                   \
		return table_put(next.name arguments, entry);                                                      \
	}

ALLOCATOR(malloc, (size_t size), (size))
ALLOCATOR(calloc, (size_t nmemb, size_t size), (nmemb, size))
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
ALLOCATOR(memalign, (size_t alignment, size_t size), (alignment, size))
ALLOCATOR(valloc, (size_t size), (size))
ALLOCATOR(pvalloc, (size_t size), (size))

EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	if (!resolve())
		return ENOMEM;
	uint32_t entry = CALLER_ENTRY();
	int error = next.posix_memalign(memptr, alignment, size);
	if (!error)
		table_put(*memptr, entry);
	return error;
}

static void *resize(void *ptr, size_t size, uint32_t entry)
{
	uint32_t old_entry = table_remove(ptr);
	void *resized = next.realloc(ptr, size);
	if (!resized && size)
		table_put(ptr, old_entry);
	return table_put(resized, entry);
}

EXPORT void *realloc(void *ptr, size_t size)
{
	return resolve() ? resize(ptr, size, CALLER_ENTRY()) : NULL;
}

EXPORT void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
	size_t total;
	if (resolve() && !__builtin_mul_overflow(nmemb, size, &total))
		return resize(ptr, total, CALLER_ENTRY());
	errno = ENOMEM;
	return NULL;
}

EXPORT void free(void *ptr)
{
	if (!resolve())
		return;
	table_remove(ptr);
	next.free(ptr);
}

EXPORT int dlclose(void *handle)
{
	int result = resolve() ? next.dlclose(handle) : -1;
	unwind_forget_code();
	operators_forget_unloaded();
	return result;
}
