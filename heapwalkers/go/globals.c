// The globals: each that holds a pointer is a root.
//
// The compiler puts the value of `var store = &Store{}` among the globals too, without a name. Such data belongs to
// the variable that points at it. In a stripped program a global is named after a function that uses it.
#include "debuginfo/variables.h"
#include "heapwalkers/common/named_roots.h"
#include "heapwalkers/go/go.h"

#include <inttypes.h>

enum { LARGEST_UNNAMED = 512, LARGEST_FILLED = 64 };

/** Marks a use by a package's initializer, which tells less than any other. */
#define IS_PROVISIONAL (UINT64_C(1) << 63)

/** A variable, or unnamed data that one points at. */
struct region {
	uint64_t start, end;
	struct go_type *type; // NULL if unknown
	struct root root;
	const char *via; // the way from the variable to here
};

struct globals {
	struct go *go;
	u64_vector slots; // of all pointers that are not nil, in order
	uint64_t *is_taken;
	VECTOR(struct region) regions;
	struct map users; // by the address of a global: an instruction that uses it
	bool has_users;
};

// A snapshot leaves out the pages that still are as in the file.
static uint64_t static_word(const struct go *go, uint64_t address)
{
	return go_constant(&go->binary, address, WORD);
}

static void list_slots(struct globals *globals, const struct go_statics *statics)
{
	struct reader *reader = &globals->go->reader;
	for (uint64_t i = 0, slot = statics->range.start; slot < statics->range.end; i++, slot += WORD)
		if ((!statics->mask || read_u8(reader, statics->mask + i / 8) >> i % 8 & 1) &&
		    static_word(globals->go, slot))
			vector_push(&globals->slots, slot);
}

static size_t first_slot_from(const struct globals *globals, uint64_t address)
{
	return first_where(i, 0, globals->slots.count, globals->slots.items[i] >= address);
}

static bool is_static(const struct go *go, uint64_t address)
{
	return range_holds(go->binary.statics[0].range, address) ||
	       range_holds(go->binary.statics[1].range, address);
}

// The runtime points at much that the program owns, such as the callbacks of timers, so it comes last.
static struct root root_named(struct go *go, const char *name, const char *user, uint64_t address)
{
	bool is_runtimes = starts_with(user, "runtime.");
	return (struct root){.name = name,
	                     .kind = is_runtimes ? ROOT_RUNTIME : ROOT_GLOBAL,
	                     .rank = is_runtimes ? RANK_RAW : RANK_GLOBAL,
	                     .module = go->binary.module->name,
	                     .address = address};
}

void go_add_root_word(struct go *go, uint32_t root, const char *via, uint64_t slot, uint32_t target)
{
	notes_add_root_reference(go->notes, root, via, target);
	vector_push(&go->root_words, (struct root_word){.slot = slot, .target = target, .place = slot});
}

static void add_root_word(struct go *go, struct root root, const char *via, uint64_t slot)
{
	uint32_t target = heaps_object_at(go->heap->all, static_word(go, slot));
	if (target == NO_OBJECT || (root.kind == ROOT_RUNTIME && heaps_is_mapping(go->heap->all, target)) ||
	    bitmap_get(go->is_goroutine, target) || bitmap_get(go->is_stack, target))
		return;
	go_add_root_word(go, named_root(go->notes, &go->roots, root), via, slot, target);
}

static void add_region(struct globals *globals, struct region region)
{
	struct go *go = globals->go;
	AUTO_TEXT via = {0};
	for (size_t i = first_slot_from(globals, region.start);
	     i < globals->slots.count && globals->slots.items[i] < region.end; i++) {
		uint64_t slot = globals->slots.items[i], pointer = static_word(go, slot);
		if (!bitmap_claim(globals->is_taken, i))
			continue;
		text_truncate(&via, 0);
		text_add(&via, region.via);
		struct go_leaf leaf = go_leaf_at(&go->types, region.type, slot - region.start, &via);
		uint64_t address = region.start + leaf.offset;
		go_follow_word(go, leaf.type, address, slot);
		add_root_word(go, region.root, text_string(&via), slot);
		struct go_type *target = is_static(go, pointer) ? go_target_type(go, leaf.type, address) : NULL;
		if (!target || !target->pointer_bytes || via.count > LONGEST_NAME)
			continue;
		uint64_t count = leaf.type->kind == GO_SLICE ? static_word(go, address + WORD) : 1;
		vector_push(&globals->regions,
		            (struct region){.start = pointer,
		                            .end = pointer + count * target->size,
		                            .type = target,
		                            .root = region.root,
		                            .via = pool_intern(&go->heap->pool, text_string(&via))});
	}
}

static void add_named(struct globals *globals)
{
	struct go *go = globals->go;
	uint64_t covered = 0;
	vector_each(slot, &globals->slots) {
		struct variable variable;
		if (*slot < covered || !program_variable_at(go->binary.program, *slot, &variable) ||
		    strstr(variable.name, "..stmp_"))
			continue;
		struct go_type *type = go_variable_type(&go->types, variable.origin);
		struct root root = root_named(go, variable.name, variable.name, variable.start);
		root.type_name = type ? type->name : NULL;
		covered = type ? variable.start + type->size : variable.end;
		vector_push(
			&globals->regions,
			(struct region){
				.start = variable.start, .end = covered, .type = type, .root = root, .via = ""});
	}
	for (size_t i = 0; i < globals->regions.count; i++) // which adds the unnamed ones behind them
		add_region(globals, globals->regions.items[i]);
}

static bool is_initializer(struct go *go, uint64_t pc)
{
	struct go_function function = go_function_at(&go->binary, pc);
	const char *name = function.record ? go_function_name(function) : "";
	return ends_with(name, ".init") || strstr(name, ".init.") || !*name;
}

// An instruction reaches a global by its distance, in four bytes after one that says so. We need not decode the
// rest: few other bytes give an aligned address among the globals.
static void find_users(struct globals *globals)
{
	enum { MODE_BITS = 0xc7, RELATIVE_MODE = 5, OPERAND = 5 };
	struct go *go = globals->go;
	uint8_t code[SMALLEST_PAGE + OPERAND];
	for (uint64_t page = go->binary.text.start; page < go->binary.text.end; page += SMALLEST_PAGE) {
		uint64_t size = min_u64(sizeof code, go->binary.text.end - page);
		if (!program_read(go->binary.program, page, code, size))
			continue;
		for (uint64_t i = 0; i + OPERAND < size; i++) {
			uint64_t address = page + i + OPERAND + sign_extend(load_number(code + i + 1, 4), 32);
			if ((code[i] & MODE_BITS) != RELATIVE_MODE || address % WORD || !is_static(go, address))
				continue;
			uint64_t earlier = map_get(&globals->users, address);
			if (!earlier || (earlier & IS_PROVISIONAL))
				map_put(&globals->users, address,
				        (page + i) | (is_initializer(go, page + i) ? IS_PROVISIONAL : 0));
		}
	}
	vector_each(slot, &globals->slots) {
		uint64_t pointer = static_word(go, *slot), user = map_get(&globals->users, *slot);
		if (!user || !is_static(go, pointer))
			continue;
		// The initializer fills in the unnamed data field by field, but the program goes through the
		// pointer.
		for (uint64_t at = pointer; at - pointer < LARGEST_FILLED; at += WORD) {
			uint64_t own = map_get(&globals->users, at);
			if (own && !(own & IS_PROVISIONAL))
				break;
			if (own || at == pointer)
				map_put(&globals->users, at, user);
		}
	}
}

/** The root for a word that no variable has: the nearest global at or before it that some code uses. */
static struct root unnamed_root(struct globals *globals, uint64_t slot)
{
	struct go *go = globals->go;
	uint64_t start = slot, user = 0;
	for (uint64_t at = slot; slot - at < LARGEST_UNNAMED && !user; at -= WORD)
		if ((user = map_get(&globals->users, at)))
			start = at;
	struct go_function function = go_function_at(&go->binary, user & ~IS_PROVISIONAL);
	const char *name = function.record ? go_function_name(function) : NULL;
	if (!name)
		return root_named(go, pool_format(&go->heap->pool, "data of %s", go->binary.module->name), NULL, 0);
	return root_named(
		go,
		pool_format(&go->heap->pool, "global %#" PRIx64 " of %s", start - go->binary.module->bias, name),
		name, start);
}

void go_note_globals(struct go *go)
{
	struct globals globals = {.go = go};
	list_slots(&globals, &go->binary.statics[0]);
	list_slots(&globals, &go->binary.statics[1]);
	globals.is_taken = bitmap_new(globals.slots.count);
	add_named(&globals);
	for (size_t i = 0; i < globals.slots.count; i++) {
		uint64_t slot = globals.slots.items[i];
		if (bitmap_get(globals.is_taken, i) ||
		    heaps_object_at(go->heap->all, static_word(go, slot)) == NO_OBJECT)
			continue;
		if (!globals.has_users)
			find_users(&globals);
		globals.has_users = true;
		add_root_word(go, unnamed_root(&globals, slot), NULL, slot);
	}
	vector_free(&globals.slots);
	free(globals.is_taken);
	vector_free(&globals.regions);
	map_free(&globals.users);
}
