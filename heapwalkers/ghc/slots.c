// Which words of a closure or a stack frame are pointers.
#include "heapwalkers/ghc/ghc.h"

enum {
	// Back from a function's code.
	FUNCTION_PATTERN = 24, // 32 bits: one of the ARGUMENTS_ below, or the number of a common pattern
	FUNCTION_BITMAP = 32,
	ARGUMENTS_SMALL = 0,
	ARGUMENTS_LARGE = 1,
	ARGUMENTS_BYTECODE = 2,
	ARGUMENTS_COMMON = 3,

	BYTECODE_BITMAP = 40,
	SMALL_BITMAP_SHIFT = 6,
};

/** A set bit stands for a word that is no pointer. */
struct word_map {
	uint64_t count;
	uint64_t bits;
	uint64_t address; // of the bits, if there are too many for `bits`; else 0
};

struct walk {
	struct ghc *ghc;
	const struct slot_visitor *visitor;
	uint64_t end;
};

static struct word_map small_map(uint64_t packed)
{
	return (struct word_map){.count = low_bits(packed, SMALL_BITMAP_SHIFT),
	                         .bits = packed >> SMALL_BITMAP_SHIFT};
}

static struct word_map large_map(struct ghc *ghc, uint64_t address)
{
	return (struct word_map){.count = ghc_word(ghc, address), .address = address + WORD};
}

static struct word_map common_map(uint32_t pattern)
{
	static const char *const patterns[] = {"",     "n",        "p",      "n",       "n",       "n",   "nn",
	                                       "nnnn", "nnnnnnnn", "nn",     "np",      "pn",      "pp",  "nnn",
	                                       "nnp",  "npn",      "npp",    "pnn",     "pnp",     "ppn", "ppp",
	                                       "pppp", "ppppp",    "pppppp", "ppppppp", "pppppppp"};
	struct word_map map = {0};
	for (const char *at = pattern < LENGTH(patterns) ? patterns[pattern] : ""; *at; at++)
		map.bits |= (uint64_t)(*at == 'n') << map.count++;
	return map;
}

// Empty if the pointer leads to no function.
static struct word_map argument_map(struct ghc *ghc, uint64_t function)
{
	const struct info *info = ghc_info_of(ghc, function);
	if (!info || (!is_function(info) && info->type != BCO))
		return (struct word_map){0};
	uint32_t pattern = ghc_word(ghc, info->code - FUNCTION_PATTERN);
	switch (pattern) {
	case ARGUMENTS_SMALL:
		return small_map(ghc_word(ghc, info->code - FUNCTION_BITMAP));
	case ARGUMENTS_LARGE:
		return large_map(ghc, info->code + (int32_t)ghc_word(ghc, info->code - FUNCTION_BITMAP));
	case ARGUMENTS_BYTECODE:
		return large_map(ghc, untag(function) + BYTECODE_BITMAP);
	default:
		return common_map(pattern - ARGUMENTS_COMMON);
	}
}

static void visit_one(const struct walk *walk, enum slot_kind kind, uint64_t address)
{
	walk->visitor->visit(walk->visitor->context, kind, address, ghc_word(walk->ghc, address));
}

static bool fits(uint64_t address, uint64_t count, uint64_t end)
{
	return address <= end && count <= (end - address) / WORD;
}

static bool visit_run(const struct walk *walk, enum slot_kind kind, uint64_t address, uint64_t count)
{
	if (!fits(address, count, walk->end))
		return false;
	for (uint64_t i = 0; i < count; i++)
		visit_one(walk, kind, address + i * WORD);
	return true;
}

static void visit_mapped(const struct walk *walk, uint64_t address, struct word_map map)
{
	for (uint64_t i = 0; i < map.count; i++) {
		if (map.address && i % 64 == 0)
			map.bits = ghc_word(walk->ghc, map.address + i / 64 * WORD);
		visit_one(walk, map.bits >> i % 64 & 1 ? SLOT_RAW : SLOT_POINTER, address + i * WORD);
	}
}

/** A return address, maybe a closure that describes the payload, and the payload. */
struct frame_shape {
	uint64_t closure, payload;
	struct word_map map;
};

static bool read_frame(struct ghc *ghc, uint64_t address, uint64_t end, struct frame_shape *ret)
{
	const struct info *info = ghc_info_of(ghc, address);
	*ret = (struct frame_shape){.payload = address + WORD};
	switch (info ? info->type : CLOSURE_TYPES) {
	case RET_SMALL:
	case UPDATE_FRAME:
	case CATCH_FRAME:
	case UNDERFLOW_FRAME:
	case STOP_FRAME:
	case ATOMICALLY_FRAME:
	case CATCH_RETRY_FRAME:
	case CATCH_STM_FRAME:
	case ANNOTATION_FRAME:
		ret->map = small_map(info->layout);
		break;
	case RET_BIG:
		ret->map = large_map(ghc, info->code + (int32_t)info->layout);
		break;
	case RET_BCO:
		*ret = (struct frame_shape){.closure = address + WORD, .payload = address + 2 * WORD};
		ret->map = large_map(ghc, untag(ghc_word(ghc, ret->closure)) + BYTECODE_BITMAP);
		break;
	case RET_FUN:
		*ret = (struct frame_shape){.closure = address + 2 * WORD, .payload = address + 3 * WORD};
		ret->map = argument_map(ghc, ghc_word(ghc, ret->closure));
		break;
	default:
		return false;
	}
	return fits(ret->payload, ret->map.count, end);
}

uint64_t ghc_frame_size(struct ghc *ghc, uint64_t address, uint64_t end)
{
	struct frame_shape frame;
	return read_frame(ghc, address, end, &frame) ? frame.payload + frame.map.count * WORD - address : 0;
}

static bool visit_frames(const struct walk *walk, uint64_t address)
{
	for (struct frame_shape frame; address < walk->end; address = frame.payload + frame.map.count * WORD) {
		if (!read_frame(walk->ghc, address, walk->end, &frame))
			return false;
		visit_one(walk, SLOT_FRAME, address);
		if (frame.closure)
			visit_one(walk, SLOT_POINTER, frame.closure);
		visit_mapped(walk, frame.payload, frame.map);
	}
	return address == walk->end;
}

uint64_t ghc_first_frame(struct ghc *ghc, uint64_t stack)
{
	uint64_t frames = map_get(&ghc->running_frames, stack);
	return frames ? frames : ghc_word(ghc, stack + STACK_POINTER);
}

static bool visit_stack(const struct walk *walk, uint64_t stack)
{
	uint64_t frames = ghc_first_frame(walk->ghc, stack);
	return frames >= stack + STACK_PAYLOAD && frames % WORD == 0 && visit_frames(walk, frames);
}

// A function, and then as many of its arguments as the closure has room for.
static bool visit_application(const struct walk *walk, uint64_t function)
{
	struct word_map map = argument_map(walk->ghc, ghc_word(walk->ghc, function));
	uint64_t given = (walk->end - function) / WORD - 1;
	visit_one(walk, SLOT_POINTER, function);
	if (given > map.count)
		return false;
	map.count = given;
	visit_mapped(walk, function + WORD, map);
	return true;
}

static bool visit_thread(const struct walk *walk, uint64_t tso)
{
	enum { ON_MVAR = 1, ON_THUNK = 2, ON_THROW = 12, ON_MVAR_READ = 14 };
	const struct ghc_series *series = walk->ghc->series;
	uint16_t blocked = ghc_word(walk->ghc, untag(tso + series->why_blocked)) >> series->why_blocked % WORD * 8;
	visit_one(walk, SLOT_POINTER, tso + TSO_STACK);
	if (blocked == ON_MVAR || blocked == ON_THUNK || blocked == ON_THROW || blocked == ON_MVAR_READ)
		visit_one(walk, SLOT_POINTER, tso + series->blocked_on);
	visit_one(walk, SLOT_POINTER, tso + series->transaction);
	if (series->label && ghc_word(walk->ghc, tso + series->label))
		visit_one(walk, SLOT_POINTER, tso + series->label);
	return visit_run(walk, SLOT_POINTER, tso + series->exceptions, 2);
}

// Each entry is a variable, the value expected and the new one, and in the threaded runtime a counter.
static bool visit_transaction(const struct walk *walk, uint64_t chunk)
{
	uint64_t count = ghc_word(walk->ghc, chunk + 2 * WORD), stride = (3 + walk->ghc->is_threaded) * WORD;
	visit_one(walk, SLOT_POINTER, chunk + WORD);
	for (uint64_t i = 0; i < count; i++)
		if (!visit_run(walk, SLOT_POINTER, chunk + 3 * WORD + i * stride, 3))
			return false;
	return true;
}

static bool visit_payload(const struct walk *walk, uint64_t address, const struct info *info)
{
	return visit_run(walk, SLOT_POINTER, address, info->pointers) &&
	       visit_run(walk, SLOT_RAW, address + info->pointers * WORD, info->words);
}

bool ghc_visit_slots(struct ghc *ghc, const struct closure *closure, const struct slot_visitor *visitor)
{
	uint64_t at = closure->address;
	const struct walk *walk = &(struct walk){.ghc = ghc, .visitor = visitor, .end = at + closure->size};
	switch (closure->info->type) {
	case THUNK:
	case THUNK_STATIC:
		return visit_payload(walk, at + 2 * WORD, closure->info);
	case THUNK_SELECTOR:
		return visit_run(walk, SLOT_POINTER, at + 2 * WORD, 1);
	case IND:
	case IND_STATIC:
	case BLACKHOLE:
		return visit_run(walk, SLOT_POINTER, at + INDIRECTEE, 1);
	case WEAK:
		return visit_run(walk, SLOT_POINTER, at + WEAK_C_FINALIZERS, 1);
	case BCO:
		return visit_run(walk, SLOT_POINTER, at + WORD, 3);
	case PAP:
		return visit_application(walk, at + 2 * WORD);
	case AP:
		return visit_application(walk, at + 3 * WORD);
	case AP_STACK:
		return visit_run(walk, SLOT_POINTER, at + 3 * WORD, 1) && visit_frames(walk, at + 4 * WORD);
	case CONTINUATION:
		return visit_frames(walk, at + CONTINUATION_FRAMES);
	case MUT_ARR_PTRS:
	case FROZEN_ARR_PTRS:
		return visit_run(walk, SLOT_POINTER, at + 3 * WORD, ghc_word(ghc, at + WORD));
	case SMALL_MUT_ARR_PTRS:
	case SMALL_FROZEN_ARR_PTRS:
		return visit_run(walk, SLOT_POINTER, at + 2 * WORD, ghc_word(ghc, at + WORD));
	case TSO:
		return visit_thread(walk, at);
	case STACK:
		return visit_stack(walk, at);
	case TREC_CHUNK:
		return visit_transaction(walk, at);
	case ARR_WORDS:
	case WHITEHOLE:
	case COMPACT_NFDATA:
		return true;
	default:
		return visit_payload(walk, at + WORD, closure->info);
	}
}
