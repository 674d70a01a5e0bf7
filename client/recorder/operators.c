// C++'s operator new and operator delete. Those of the standard library call malloc(), which does the recording.
// But jemalloc, tcmalloc and mimalloc bring their own, which do not. Either way the real operator does the work,
// so its new-handler and its exceptions are as ever.
#include "recorder.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#if __SIZEOF_SIZE_T__ == 8
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

/** Every operator takes at most three words. One that takes fewer never looks at the others. */
typedef void *operator_function(uintptr_t, uintptr_t, uintptr_t);

struct real_operator {
	const char *symbol;
	operator_function *call;
	bool bypasses_malloc;
} __attribute__((aligned(32)));

// The linker gathers them in one section, and marks its ends.
extern struct real_operator first_operator[] __asm__("__start_recorder_operators")
	__attribute__((visibility("hidden")));
extern struct real_operator end_of_operators[] __asm__("__stop_recorder_operators")
	__attribute__((visibility("hidden")));

struct module_query {
	unsigned skip;
	char path[PATH_MAX];
};

static bool share_module(const void *first, const void *second)
{
	Dl_info a, b;
	return dladdr(first, &a) && dladdr(second, &b) && a.dli_fbase == b.dli_fbase;
}

static int copy_module_path(struct dl_phdr_info *module, size_t size, void *argument)
{
	struct module_query *query = argument;
	if (query->skip--)
		return 0;
	snprintf(query->path, sizeof query->path, "%s", module->dlpi_name);
	return 1;
}

// A C program that loads a C++ library privately has no operator in its global scope.
static void *private_definition(const char *name)
{
	struct module_query query = {0};
	for (unsigned i = modules_at_start(); query.skip = i, dl_iterate_phdr(copy_module_path, &query); i++) {
		void *module = dlopen(query.path, RTLD_LAZY | RTLD_NOLOAD);
		void *function = module ? dlsym(module, name) : NULL;
		if (module)
			dlclose(module);
		if (function)
			return function;
	}
	abort(); // without the recorder, the caller could not have been loaded
}

void operators_forget_unloaded(void)
{
	for (struct real_operator *each = first_operator; each < end_of_operators; each++) {
		Dl_info place;
		if (LOAD(&each->call) && !dladdr(LOAD(&each->call), &place))
			STORE(&each->call, NULL);
	}
}

static void set_real(struct real_operator *real, void *function)
{
	if (!function)
		return;
	STORE(&real->bypasses_malloc, share_module(function, real_malloc()));
	STORE(&real->call, function);
}

// The first call looks all of them up. A look-up takes the loader's lock, and a later one could come from a thread
// that the lock's holder is waiting for.
static void resolve(struct real_operator *real)
{
	for (struct real_operator *each = first_operator; each < end_of_operators; each++)
		if (!LOAD(&each->call))
			set_real(each, next_definition(each->symbol));
	if (!LOAD(&real->call))
		set_real(real, private_definition(real->symbol));
}

#define OPERATOR(function, symbol, body)                                                                           \
	EXPORT operator_function function __asm__(symbol);                                                         \
	void *function(uintptr_t first, uintptr_t second, uintptr_t third)                                         \
	{                                                                                                          \
		static struct real_operator real __attribute__((section("recorder_operators"))) = {symbol};        \
		operator_function *call;                                                                           \
		while (!(call = LOAD(&real.call)))                                                                 \
			resolve(&real);                                                                            \
		if (real.bypasses_malloc)                                                                          \
			body;                                                                                      \
		return call(first, second, third);                                                                 \
	}

#define RECORD                                                                                                     \
	({                                                                                                         \
		uint32_t entry = CALLER_ENTRY();                                                                   \
		return table_put(call(first, second, third), entry);                                               \
	})

#define NEW(variant, parameters)                                                                                   \
	OPERATOR(new_##variant, "_Znw" SIZE parameters, RECORD)                                                    \
	OPERATOR(new_array_##variant, "_Zna" SIZE parameters, RECORD)

#define DELETE(variant, parameters)                                                                                \
	OPERATOR(delete_##variant, "_ZdlPv" parameters, table_remove((void *)first))                               \
	OPERATOR(delete_array_##variant, "_ZdaPv" parameters, table_remove((void *)first))

NEW(plain, "")
NEW(nothrow, NOTHROW)
NEW(aligned, ALIGNED)
NEW(aligned_nothrow, ALIGNED NOTHROW)

DELETE(plain, "")
DELETE(nothrow, NOTHROW)
DELETE(sized, SIZE)
DELETE(aligned, ALIGNED)
DELETE(aligned_nothrow, ALIGNED NOTHROW)
DELETE(sized_aligned, SIZE ALIGNED)
