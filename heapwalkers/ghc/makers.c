// Which code makes a closure. A thunk or a local function has no symbol, but the code that allocates it must store
// its address, and GHC emits that code after the closure's own.
#include "heapwalkers/ghc/ghc.h"

enum { LONGEST_FUNCTION = 64 << 10, MOST_CAPTURED = 1024 };

uint64_t ghc_enclosing_code(struct ghc *ghc, uint64_t pc)
{
	const struct module *module = program_module_at(ghc->heap->program, pc);
	for (uint64_t code = untag(pc); module && code > module->start && pc - code < LONGEST_FUNCTION;
	     code -= WORD) {
		const struct info *info = ghc_info(ghc, code);
		if (info && (is_function(info) || is_thunk(info)) && info->pointers <= MOST_CAPTURED &&
		    info->words <= MOST_CAPTURED)
			return code;
	}
	return 0;
}

uint64_t ghc_find_mention(struct ghc *ghc, uint64_t code)
{
	struct extent text = module_file_bytes(program_module_at(ghc->heap->program, code), code);
	return find_mention_of_code(text, code + LONGEST_FUNCTION, code);
}
