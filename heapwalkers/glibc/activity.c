// What the threads were doing in malloc when the snapshot was taken.
//
// A thread that was stopped there may be half way through a change, which looks like damage and is none. An arena's
// lock shows that, but caches are never locked, and nor is anything in a process with one thread. So we also look
// at the stacks. A thread that malloc itself has ended is the opposite case: its registers lead to the block at
// fault.
#include "heapwalkers/glibc/glibc.h"

#include "base/text.h"
#include "debuginfo/stacks.h"
#include "heap/areas.h"

#include <signal.h>

enum {
	FAULTS_OF_ONE_CHANGE = 4,
	DEEPEST_FRAME = 32,
	USUAL_FRAMES = 256,
	LARGEST_FRAME = 1024,
	LONGEST_MESSAGE = 512
};

static bool is_mallocs_name(const char *name)
{
	static const char *const public_names[] = {"free", "cfree", "calloc", "realloc", "valloc", "pvalloc"};
	static const char *const beginnings[] = {
		"malloc",        "memalign",     "posix_memalign", "aligned_alloc", "mid_memalign",
		"int_malloc",    "int_free",     "int_realloc",    "int_memalign",  "sysmalloc",
		"systrim",       "mtrim",        "tcache_",        "arena_get",     "heap_trim",
		"new_heap",      "unlink_chunk", "munmap_chunk",   "mremap_chunk",  "default_morecore",
		"glibc_morecore"};
	name += strspn(name, "_");
	name += starts_with(name, "GI___") ? strlen("GI___") : 0;
	name += starts_with(name, "libc_") ? strlen("libc_") : 0;
	size_t length = strcspn(name, ".@2");
	for (size_t i = 0; i < LENGTH(public_names); i++)
		if (strlen(public_names[i]) == length && starts_with(name, public_names[i]))
			return true;
	for (size_t i = 0; i < LENGTH(beginnings); i++)
		if (starts_with(name, beginnings[i]))
			return true;
	return false;
}

// In a stripped library malloc's inner functions have no names, but they lie just before those that do.
void glibc_find_code(struct glibc *glibc)
{
	if (!glibc->module)
		return;
	uint64_t start = glibc->module->start;
	vector_each(symbol, module_symbols(glibc->module)) {
		if (symbol->is_function && is_mallocs_name(symbol->name))
			ranges_append(&glibc->heap->code, start, symbol->end);
		start = symbol->end;
	}
}

static bool is_mallocs_code(struct glibc *glibc, uint64_t pc)
{
	return ranges_find(&glibc->heap->code, pc);
}

/** How many frames there are up to the outermost that is in malloc. */
static size_t frames_in_malloc(struct glibc *glibc, const frame_vector *frames)
{
	size_t count = min_u64(frames->count, DEEPEST_FRAME);
	while (count && !is_mallocs_code(glibc, frames->items[count - 1].pc))
		count--;
	return count;
}

static bool is_aborting(struct glibc *glibc, const frame_vector *frames, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct symbol *symbol = program_symbol_at(glibc->heap->program, frames->items[i].pc);
		if (symbol && equal(symbol->name, "abort"))
			return true;
	}
	return false;
}

// All that is left to go by where there are no symbols.
static bool points_at_an_arena(const struct glibc *glibc, const struct registers *registers)
{
	vector_each(arena, &glibc->arenas)
		for (unsigned i = 0; arena->address && i < MAX_REGISTERS; i++)
			if (registers->values[i] - arena->address < glibc->system_offset)
				return true;
	return false;
}

static void add_known(const struct registers *registers, u64_vector *ret)
{
	for (unsigned i = 0; i < MAX_REGISTERS; i++)
		if (registers_has(registers, i))
			vector_push(ret, registers->values[i]);
}

/** Appends the words of the stack from its top up to `end`, or as far as malloc's frames could reach. */
static void add_stack_words(struct glibc *glibc, const struct thread *thread, uint64_t end, u64_vector *ret)
{
	uint64_t top = thread_stack_pointer(glibc->heap->snapshot, thread);
	struct range stack = {.start = top, .end = min_u64(end, top + LARGEST_FRAME)};
	for (uint64_t at; glibc_next_word(glibc, &stack, &at);)
		vector_push(ret, glibc_word(glibc, at));
}

static const struct activity *learn_activity(struct glibc *glibc)
{
	struct activity *activity = &glibc->activity;
	if (activity->is_known)
		return activity;
	activity->is_known = true;
	const struct snapshot *snapshot = glibc->heap->snapshot;
	bool has_symbols = glibc->module && module_find_symbol(glibc->module, "malloc");
	frame_vector *stacks = has_symbols ? stacks_unwind(glibc->heap->program) : NULL;
	vector_each(thread, &snapshot->threads) {
		const frame_vector *frames = has_symbols ? &stacks[thread - snapshot->threads.items] : NULL;
		size_t count = frames ? frames_in_malloc(glibc, frames) : 0;
		bool is_inside = frames ? count : points_at_an_arena(glibc, &thread->registers);
		if (!is_inside && (frames || !thread_is_at_work(snapshot, thread)))
			continue;
		activity->threads_inside += is_inside;
		activity->has_crashed |= thread->fatal_signal == SIGSEGV || thread->fatal_signal == SIGBUS ||
		                         is_aborting(glibc, frames, count);
		add_known(&thread->registers, &activity->held);
		for (size_t i = 1; i < count; i++)
			add_known(&frames->items[i].registers, &activity->held);
		uint64_t end = count ? frames->items[count - 1].cfa : 0;
		add_stack_words(glibc, thread, end ?: thread_stack_pointer(snapshot, thread) + USUAL_FRAMES,
		                &activity->spilled);
	}
	stacks_destroy(stacks, snapshot->threads.count);
	return activity;
}

static bool warn_if(struct glibc *glibc, bool has_reason)
{
	if (!has_reason || glibc->activity.has_crashed)
		return false;
	journal_warn(glibc->heap->journal,
	             "a thread was inside malloc, so a few chunks could not be checked and may "
	             "be listed wrongly; another snapshot would settle them");
	return true;
}

static bool accept_as_transient(struct glibc *glibc, bool has_reason)
{
	struct activity *activity = &glibc->activity;
	unsigned allowed = FAULTS_OF_ONE_CHANGE * max_u64(activity->threads_inside, 1);
	bool is_transient = warn_if(glibc, has_reason && activity->transient_faults < allowed);
	activity->transient_faults += is_transient;
	return is_transient;
}

static bool is_being_changed(struct glibc *glibc, unsigned arena)
{
	const struct activity *activity = learn_activity(glibc);
	const struct snapshot *snapshot = glibc->heap->snapshot;
	uint32_t lock = 0;
	snapshot_read(snapshot, glibc->arenas.items[arena].address, &lock, sizeof lock);
	return lock == 1 || lock == 2 || (snapshot->threads.count == 1 && activity->threads_inside);
}

bool glibc_is_transient_in_arena(struct glibc *glibc, unsigned arena)
{
	return accept_as_transient(glibc, is_being_changed(glibc, arena));
}

// Until a new header is written, old bytes stand in for it. They may look like a size, and lead the walk past any
// number of chunks, so these faults are not counted.
bool glibc_is_transient_miss(struct glibc *glibc, uint64_t chunk)
{
	const struct run *run = ranges_find(&glibc->runs, chunk);
	return warn_if(glibc, run && !run->is_mapped && is_being_changed(glibc, run->arena));
}

static bool has_value_in(const u64_vector *values, uint64_t start, uint64_t end)
{
	vector_each(value, values)
		if (*value >= start && *value < end)
			return true;
	return false;
}

bool glibc_is_held(struct glibc *glibc, uint64_t start, uint64_t end)
{
	const struct activity *activity = learn_activity(glibc);
	return has_value_in(&activity->held, start, end) || has_value_in(&activity->spilled, start, end);
}

uint64_t glibc_split_before(struct glibc *glibc, const struct run *run, uint64_t address)
{
	uint64_t nearest = 0;
	if (is_being_changed(glibc, run->arena))
		vector_each(value, &glibc->activity.held)
			if (*value >= run->first_chunk && *value < address && *value == chunk_align(glibc, *value))
				nearest = max_u64(nearest, *value);
	return nearest;
}

bool glibc_is_transient_in_range(struct glibc *glibc, uint64_t start, uint64_t end)
{
	return accept_as_transient(glibc, glibc_is_held(glibc, start, end));
}

bool glibc_is_transient_anywhere(struct glibc *glibc)
{
	return accept_as_transient(glibc, learn_activity(glibc)->held.count);
}

/** The size of the chunk, if it is that of a block in use; else 0. */
static uint64_t size_in_use(struct glibc *glibc, uint64_t chunk)
{
	const struct blocks *blocks = &glibc->heap->blocks;
	uint32_t block = blocks_search(blocks, chunk + glibc->header_size);
	return block != NO_OBJECT && block_start(blocks, block) == chunk + glibc->header_size
	               ? chunk_size(glibc, chunk)
	               : 0;
}

static void mark_chunk(struct glibc *glibc, uint64_t chunk)
{
	heap_add_in_transit(glibc->heap, chunk + glibc->header_size, chunk + glibc->header_size + 1);
}

// To merge a fastbin's chunks, a thread takes the whole list out of the arena. The scan cannot follow its links.
static void mark_detached_list(struct glibc *glibc, uint64_t chunk, struct map *seen)
{
	for (uint64_t size = size_in_use(glibc, chunk); size && map_claim(seen, chunk);) {
		mark_chunk(glibc, chunk);
		uint64_t block = chunk + glibc->header_size, plain = glibc_word(glibc, block);
		chunk = size_in_use(glibc, plain) == size ? plain : plain ^ block >> 12;
		size = size_in_use(glibc, chunk) == size ? size : 0;
	}
}

// malloc knows a block by its chunk, which begins before it. While it merges a block with the free chunk before it,
// it knows only that one.
static void mark_around(struct glibc *glibc, const u64_vector *values, struct map *seen)
{
	vector_each(value, values) {
		const struct run *run = ranges_find(&glibc->runs, *value);
		if (run && run->is_mapped && *value <= run->first_chunk)
			mark_chunk(glibc, run->first_chunk);
		if (!run || run->is_mapped || *value != chunk_align(glibc, *value))
			continue;
		mark_detached_list(glibc, *value, seen);
		if (!size_in_use(glibc, *value) && chunk_size(glibc, *value) < run->end - *value)
			mark_chunk(glibc, *value + chunk_size(glibc, *value));
	}
}

void glibc_mark_in_transit(struct glibc *glibc)
{
	const struct snapshot *snapshot = glibc->heap->snapshot;
	bool is_any_at_work = false;
	vector_each(thread, &snapshot->threads)
		is_any_at_work |= thread_is_at_work(snapshot, thread);
	if (!is_any_at_work) // which saves unwinding
		return;
	AUTO_MAP seen = {0};
	mark_around(glibc, &learn_activity(glibc)->held, &seen);
	mark_around(glibc, &glibc->activity.spilled, &seen);
}

// The C library keeps its last words for debuggers, after their size.
static bool read_abort_message(struct glibc *glibc, char *ret, size_t size)
{
	uint64_t variable = glibc->module ? module_find_symbol(glibc->module, "__abort_msg") : 0;
	uint64_t record = variable ? glibc_word(glibc, variable) : 0;
	if (!record || !program_read_string(glibc->heap->program, record + sizeof(uint32_t), ret, size))
		return false;
	*strchrnul(ret, '\n') = '\0';
	return true;
}

/** The free block whose address, or whose chunk's, is the value; else 0. */
static uint64_t free_block_at(struct glibc *glibc, uint64_t value)
{
	vector_each(range, &glibc->heap->free_ranges)
		if (value == range->start - glibc->word || value == range->start + glibc->word)
			return range->start + glibc->word;
	return 0;
}

/** The free block that the values point at, if there is just one; else 0. Empties the values. */
static uint64_t only_free_block(struct glibc *glibc, u64_vector *values)
{
	uint64_t found = 0;
	bool is_ambiguous = false;
	vector_each(value, values) {
		uint64_t block = free_block_at(glibc, *value);
		is_ambiguous |= block && found && block != found;
		found = block ?: found;
	}
	vector_free(values);
	return is_ambiguous ? 0 : found;
}

// The block is as a rule in a register of one of malloc's frames. If not, the caller may still have it.
static uint64_t find_twice_freed(struct glibc *glibc, const frame_vector *frames, size_t count)
{
	u64_vector values = {0};
	for (size_t i = 0; i < count; i++)
		if (is_mallocs_code(glibc, frames->items[i].pc))
			add_known(&frames->items[i].registers, &values);
	uint64_t block = only_free_block(glibc, &values);
	if (block || count == frames->count)
		return block;
	const struct frame *caller = &frames->items[count];
	uint64_t start = frames->items[count - 1].cfa;
	struct range stack = {start, min_u64(caller->cfa, start + LARGEST_FRAME)};
	add_known(&caller->registers, &values);
	for (uint64_t at; glibc_next_word(glibc, &stack, &at);)
		vector_push(&values, glibc_word(glibc, at));
	return only_free_block(glibc, &values);
}

static void report_abort_of(struct glibc *glibc, const frame_vector *frames, size_t count, const char *message)
{
	bool is_double_free = strstr(message, "double free");
	const char *named = strstr(message, ": 0x"); // until 2.25
	uint64_t block = named            ? strtoull(named + 2, NULL, 16)
	                 : is_double_free ? find_twice_freed(glibc, frames, count)
	                                  : 0;
	const struct symbol *caller =
		count < frames->count ? program_symbol_at(glibc->heap->program, frames->items[count].pc) : NULL;
	journal_problem(glibc->heap->journal, is_double_free ? PROBLEM_DOUBLE_FREE : PROBLEM_MALLOC_ABORT, block,
	                "malloc ended the process%s%s with \"%s\"%s", caller ? " in a call from " : "",
	                caller ? program_demangle(glibc->heap->program, caller->name) : "", message,
	                block && !named ? "; this is the only free block that its frames point at" : "");
}

void glibc_report_abort(struct glibc *glibc)
{
	char message[LONGEST_MESSAGE];
	if (!read_abort_message(glibc, message, sizeof message))
		return;
	size_t thread_count = glibc->heap->snapshot->threads.count;
	frame_vector *stacks = stacks_unwind(glibc->heap->program);
	for (const frame_vector *frames = stacks; frames < stacks + thread_count; frames++) {
		size_t count = frames_in_malloc(glibc, frames);
		if (is_aborting(glibc, frames, count))
			report_abort_of(glibc, frames, count, message);
	}
	stacks_destroy(stacks, thread_count);
}
