// What the threads were doing in malloc when the snapshot was taken.
//
// A thread that was stopped there may be half way through a change, which looks like damage and is none. An arena's
// lock shows that, but caches are never locked, and nor is anything in a process with one thread. So we also look
// at the stacks. A thread that malloc itself has ended is the opposite case: its registers lead to the block at
// fault.
#include "heapwalkers/glibc/glibc.h"

#include "base/text.h"
#include "debuginfo/stacks.h"

#include <signal.h>

enum { FAULTS_OF_ONE_CHANGE = 4, DEEPEST_FRAME = 32, LARGEST_FRAME = 1024, LONGEST_MESSAGE = 512 };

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
static bool is_mallocs_code(struct glibc *glibc, uint64_t pc)
{
	if (!glibc->module || program_module_at(glibc->heap->program, pc) != glibc->module)
		return false;
	const symbol_vector *symbols = module_symbols(glibc->module);
	size_t next = ranges_index(symbols, pc);
	return next < symbols->count && is_mallocs_name(symbols->items[next].name);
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

static const struct activity *learn_activity(struct glibc *glibc)
{
	struct activity *activity = &glibc->activity;
	if (activity->is_known)
		return activity;
	activity->is_known = true;
	const struct snapshot *snapshot = glibc->heap->snapshot;
	bool has_symbols = glibc->module && module_find_symbol(glibc->module, "malloc");
	frame_vector *stacks = stacks_unwind(glibc->heap->program);
	vector_each(thread, &snapshot->threads) {
		const frame_vector *frames = &stacks[thread - snapshot->threads.items];
		size_t count = has_symbols ? frames_in_malloc(glibc, frames)
		                           : frames->count && points_at_an_arena(glibc, &thread->registers);
		if (!count)
			continue;
		activity->threads_inside++;
		activity->has_crashed |= thread->fatal_signal == SIGSEGV || thread->fatal_signal == SIGBUS ||
		                         is_aborting(glibc, frames, count);
		for (size_t i = 0; i < count; i++)
			add_known(&frames->items[i].registers, &activity->held);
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

static bool excuse_if(struct glibc *glibc, bool has_reason)
{
	struct activity *activity = &glibc->activity;
	unsigned allowed = FAULTS_OF_ONE_CHANGE * max_u64(activity->threads_inside, 1);
	bool is_excused = warn_if(glibc, has_reason && activity->excused < allowed);
	activity->excused += is_excused;
	return is_excused;
}

static bool is_being_changed(struct glibc *glibc, unsigned arena)
{
	const struct activity *activity = learn_activity(glibc);
	const struct snapshot *snapshot = glibc->heap->snapshot;
	uint32_t lock = 0;
	snapshot_read(snapshot, glibc->arenas.items[arena].address, &lock, sizeof lock);
	return lock == 1 || lock == 2 || (snapshot->threads.count == 1 && activity->threads_inside);
}

bool glibc_excuse_arena(struct glibc *glibc, unsigned arena)
{
	return excuse_if(glibc, is_being_changed(glibc, arena));
}

// Until a new header is written, old bytes stand in for it. They may look like a size, and lead the walk past any
// number of chunks, so these faults are not counted.
bool glibc_excuse_missed(struct glibc *glibc, uint64_t chunk)
{
	const struct run *run = ranges_find(&glibc->runs, chunk);
	return warn_if(glibc, run && !run->is_mapped && is_being_changed(glibc, run->arena));
}

bool glibc_excuse_range(struct glibc *glibc, uint64_t start, uint64_t end)
{
	bool is_held = false;
	vector_each(value, &learn_activity(glibc)->held)
		is_held |= *value >= start && *value < end;
	return excuse_if(glibc, is_held);
}

bool glibc_excuse_any(struct glibc *glibc)
{
	return excuse_if(glibc, learn_activity(glibc)->threads_inside);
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
