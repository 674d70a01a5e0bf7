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

// The address is the immediate of a `mov`, or in position-independent code the displacement of a `lea`.
uint64_t ghc_find_mention(struct ghc *ghc, uint64_t code)
{
	enum { LEA = 0x8d, ADDRESSING_MASK = 0xc7, FROM_INSTRUCTION = 5 };
	struct extent text = module_file_bytes(program_module_at(ghc->heap->program, code), code);
	uint64_t size = min_u64(text.end - text.start, LONGEST_FUNCTION);
	for (uint64_t i = 2; i + sizeof(int32_t) <= size; i++) {
		const uint8_t *at = text.bytes + i;
		int64_t operand = sign_extend(load_number(at, sizeof(int32_t)), 32);
		bool is_lea = at[-2] == LEA && (at[-1] & ADDRESSING_MASK) == FROM_INSTRUCTION;
		if (is_lea ? operand == -(int64_t)(i + sizeof(int32_t)) : (uint64_t)operand == code)
			return code + i;
	}
	return 0;
}
