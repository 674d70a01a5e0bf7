// Info tables, and the sizes of closures.
#include "base/text.h"
#include "heapwalkers/ghc/ghc.h"

enum {
	INFO_SIZE = 16,        // the layout, and 32 bits each of type and SRT offset
	INFO_DESCRIPTION = 24, // back from the code: the 32-bit offset of a constructor's name
	LONGEST_NAME = 512,
	LONGEST_CHAIN = 10000, // of evaluated thunks
	TRANSACTION_ENTRIES = 16,
};

#define MOST_WORDS (UINT64_C(1) << 40)

static enum closure_type plain_type(uint32_t type)
{
	if (type >= CONSTR && type <= CONSTR_NOCAF)
		return CONSTR;
	if (type >= FUN && type < FUN_STATIC)
		return FUN;
	if (type >= THUNK && type < THUNK_STATIC)
		return THUNK;
	switch (type - 1) { // these come in pairs, clean and dirty
	case MVAR:
	case MUT_ARR_PTRS:
	case FROZEN_ARR_PTRS:
	case MUT_VAR:
	case SMALL_MUT_ARR_PTRS:
	case SMALL_FROZEN_ARR_PTRS:
		return type - 1;
	default:
		return type;
	}
}

static bool is_code(const struct program *program, uint64_t address)
{
	const Elf64_Phdr *segment = program_segment_at(program, address);
	if (segment)
		return segment->p_flags & PF_X;
	const struct mapping *mapping = ranges_find(&program->snapshot->mappings, address); // GHCi makes its own
	return mapping && mapping->flags & MAPPING_EXECUTE;
}

// 9.10 moved most of `base` to modules such as GHC.Internal.Maybe and GHC.Internal.Data.Either.
static const char *name_in_base(struct pool *pool, const char *name)
{
	static const char internal[] = "GHC.Internal.";
	if (!starts_with(name, internal))
		return name;
	name += strlen(internal);
	return starts_with(name, "Data.") ? name : pool_format(pool, "GHC.%s", name);
}

// It is stored as "package:Module.Name". The runtime's own have only the name.
static void read_constructor(struct ghc *ghc, struct info *info)
{
	struct pool *pool = &ghc->heap->pool;
	char stored[LONGEST_NAME];
	int32_t offset = (int32_t)ghc_word(ghc, info->code - INFO_DESCRIPTION);
	bool is_read = program_read_string(ghc->heap->program, info->code + offset, stored, sizeof stored);
	const char *text = is_read && stored[0] ? stored : "constructor", *colon = strchr(text, ':');
	bool has_package = colon && colon[1];
	info->package = pool_intern_part(pool, text, has_package ? colon - text : 0);
	info->constructor = pool_intern(pool, has_package ? colon + 1 : text);
	info->base_name = name_in_base(pool, info->constructor);
}

static struct info *read_info(struct ghc *ghc, uint64_t code)
{
	struct {
		uint64_t layout;
		uint32_t type;
		int32_t srt;
	} table;
	const struct program *program = ghc->heap->program;
	if (code % WORD || !is_code(program, code) || !program_read(program, code - INFO_SIZE, &table, INFO_SIZE) ||
	    !table.type || table.type >= CLOSURE_TYPES)
		return NULL;
	struct info *info = POOL_NEW(&ghc->heap->pool, struct info);
	*info = (struct info){.code = code,
	                      .type = plain_type(table.type),
	                      .layout = table.layout,
	                      .pointers = table.layout,
	                      .words = table.layout >> 32};
	if (info->type == CONSTR) // it has its tag in place of an SRT
		read_constructor(ghc, info);
	else if (table.srt)
		info->srt = code + table.srt;
	map_put_pointer(&ghc->infos, code, info);
	return info;
}

struct info *ghc_info(struct ghc *ghc, uint64_t code)
{
	struct info *info = map_get_pointer(&ghc->infos, code);
	return info ? info : read_info(ghc, code);
}

struct info *ghc_info_of(struct ghc *ghc, uint64_t pointer)
{
	return ghc_info(ghc, ghc_word(ghc, untag(pointer)));
}

bool ghc_is_a(struct ghc *ghc, uint64_t pointer, enum closure_type type)
{
	const struct info *info = ghc_info_of(ghc, pointer);
	return info && info->type == type;
}

static uint64_t count_at(struct ghc *ghc, uint64_t address)
{
	return min_u64(ghc_word(ghc, address), MOST_WORDS);
}

// 0 for what is no closure.
static uint64_t closure_words(struct ghc *ghc, uint64_t address, const struct info *info)
{
	uint64_t payload = (uint64_t)info->pointers + info->words;
	switch (info->type) {
	case CONSTR:
	case FUN:
	case FUN_STATIC:
	case BLOCKING_QUEUE:
	case MVAR:
	case TVAR:
	case MUT_VAR:
	case WEAK:
	case PRIM:
	case MUT_PRIM:
	case COMPACT_NFDATA:
		return 1 + payload;
	case THUNK:
	case THUNK_STATIC:
		return 2 + payload;
	case IND:
	case IND_STATIC:
	case BLACKHOLE:
	case WHITEHOLE:
		return 2;
	case THUNK_SELECTOR:
		return 3;
	case BCO:
		return ghc_word(ghc, address + 4 * WORD) >> 32;
	case PAP:
		return 3 + (ghc_word(ghc, address + WORD) >> 32);
	case AP:
		return 4 + (ghc_word(ghc, address + 2 * WORD) >> 32);
	case AP_STACK:
		return 4 + count_at(ghc, address + 2 * WORD);
	case ARR_WORDS:
		return 2 + align_up(count_at(ghc, address + WORD), WORD) / WORD;
	case MUT_ARR_PTRS:
	case FROZEN_ARR_PTRS:
		return 3 + count_at(ghc, address + 2 * WORD); // the count includes its card table
	case SMALL_MUT_ARR_PTRS:
	case SMALL_FROZEN_ARR_PTRS:
		return 2 + count_at(ghc, address + WORD);
	case TSO:
		return ghc->series->size / WORD;
	case CONTINUATION:
		return CONTINUATION_FRAMES / WORD + count_at(ghc, address + CONTINUATION_SIZE);
	case STACK:
		return 3 + (uint64_t)(uint32_t)ghc_word(ghc, address + WORD);
	case TREC_CHUNK:
		return 3 + TRANSACTION_ENTRIES * (3 + ghc->is_threaded);
	default:
		return 0;
	}
}

// Where a closure that begins at the address must have ended; 0 if none can begin there.
static uint64_t limit_at(const struct ghc *ghc, uint64_t address)
{
	if (ghc_in_heap(ghc, address)) {
		const struct group *group = ghc_group_at(ghc, address);
		return group && group->generation && !group->is_free ? group->end : 0;
	}
	const struct module *module = program_module_at(ghc->heap->program, address);
	if (module)
		return module->end;
	const struct mapping *mapping = ranges_find(&ghc->heap->snapshot->mappings, address);
	return mapping ? mapping->end : 0;
}

bool ghc_closure(struct ghc *ghc, uint64_t address, struct closure *ret)
{
	uint64_t limit = limit_at(ghc, address);
	struct info *info = limit ? ghc_info_of(ghc, address) : NULL;
	*ret = (struct closure){
		.address = address, .size = info ? closure_words(ghc, address, info) * WORD : 0, .info = info};
	return ret->size && ret->size <= limit - address;
}

// While a thunk is being evaluated, it points at the thread that does so, or at a queue of those that wait.
static bool is_evaluated(struct ghc *ghc, uint64_t indirectee)
{
	if (indirectee != untag(indirectee))
		return true;
	const struct info *info = ghc_info_of(ghc, indirectee);
	return info && info->type != TSO && info->type != BLOCKING_QUEUE;
}

uint64_t ghc_resolve(struct ghc *ghc, uint64_t pointer)
{
	// Only a pointer to a value has a tag.
	for (unsigned step = 0; step < LONGEST_CHAIN && pointer == untag(pointer); step++) {
		const struct info *info = ghc_in_heap(ghc, pointer) ? ghc_info_of(ghc, pointer) : NULL;
		if (!info || (info->type != IND && info->type != BLACKHOLE))
			break;
		uint64_t indirectee = ghc_word(ghc, pointer + INDIRECTEE);
		if (info->type == BLACKHOLE && !is_evaluated(ghc, indirectee))
			break;
		pointer = indirectee;
	}
	return untag(pointer);
}
