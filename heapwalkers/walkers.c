#include "heapwalkers/walkers.h"

#define WALKER(name) extern const struct heap_walker name##_walker;
#include "heapwalkers/walkers.def"
#undef WALKER

const struct heap_walker *const built_in_walkers[] = {
#define WALKER(name) &name##_walker,
#include "heapwalkers/walkers.def"
	NULL,
};
