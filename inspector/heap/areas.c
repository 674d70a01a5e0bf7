// The kernel joins neighbouring anonymous mappings, so one mapping may hold a library's .bss, a thread's stack
// and a program's own buffer. We first mark the ranges whose purpose is known, and then cut the mappings by them.
#include "heap/areas.h"

#include "base/text.h"

enum {
	CONTROL_BLOCK_WORDS = 304, // glibc's struct pthread is 1,216 to 2,368 bytes, with the word size
	CONTROL_BLOCK_ALIGNMENT = 32,
	LINK_MAP_WORDS = 150,
	LOADER_SCRAP = 16 << 10, // the loader maps two pages at a time
};

struct range thread_control_block(const struct snapshot *snapshot, const struct thread *thread)
{
	uint64_t pointer = thread->thread_pointer, size = (uint64_t)CONTROL_BLOCK_WORDS * snapshot->word_size;
	if (pointer < size || pointer + size < size)
		return (struct range){0};
	if (snapshot->machine->tls_follows_pointer)
		return (struct range){pointer - size, pointer + 2 * (uint64_t)snapshot->word_size};
	// It ends with its stack, so stop at a page boundary that is near.
	uint64_t page_end = align_down(pointer + size, SMALLEST_PAGE);
	return (struct range){pointer, page_end > pointer + size - 256 ? page_end : pointer + size};
}

static bool is_anonymous(const struct mapping *mapping)
{
	return !mapping->path[0] || equal(mapping->path, "[heap]") || starts_with(mapping->path, "[stack") ||
	       starts_with(mapping->path, "[anon:");
}

static struct area whole_pages(struct range range, enum area_kind kind)
{
	return (struct area){.start = align_down(range.start, SMALLEST_PAGE),
	                     .end = align_up(range.end, SMALLEST_PAGE),
	                     .kind = kind};
}

static bool has_guard_below(const struct snapshot *snapshot, const struct mapping *mapping)
{
	return mapping > snapshot->mappings.items && mapping[-1].end == mapping->start &&
	       !(mapping[-1].flags & MAPPING_WRITE) && is_anonymous(&mapping[-1]);
}

// On x86 a control block begins with its own address. Go points the same register into its heap.
static bool has_control_block_above(const struct snapshot *snapshot, const struct thread *thread,
                                    struct range range)
{
	uint64_t pointer = thread->thread_pointer;
	return thread->tid != snapshot->pid && pointer >= range.start && pointer < range.end &&
	       (snapshot->machine->tls_follows_pointer || snapshot_word(snapshot, pointer) == pointer);
}

/** The memory of a thread's stack, guard included. */
struct recorded_stack {
	uint64_t start, end; // both 0 if no record was found
	bool has_guard;      // glibc gives none to a stack that the program supplied
};

// glibc and musl both keep the start and the size in the control block, near which the stack ends. Nothing else
// shows it once glibc 2.42 guards it with MADV_GUARD_INSTALL, and the kernel joins all stacks into one mapping.
static struct recorded_stack find_recorded_stack(const struct snapshot *snapshot, uint64_t thread_pointer)
{
	struct range block = thread_control_block(snapshot, &(struct thread){.thread_pointer = thread_pointer});
	struct reader reader = {.snapshot = snapshot};
	uint64_t word = snapshot->word_size, start, size;
	for (uint64_t at = block.start; at + word < block.end && reader_word(&reader, at, &start); at += word)
		if (start && start < block.start && start % SMALLEST_PAGE == 0 &&
		    reader_word(&reader, at + word, &size) && size % SMALLEST_PAGE == 0 &&
		    start + size - thread_pointer - 1 < snapshot->page_size &&
		    snapshot_is_mapped(snapshot, start, start + size))
			return (struct recorded_stack){.start = start,
			                               .end = start + size,
			                               .has_guard = snapshot_word(snapshot, at + 2 * word)};
	return (struct recorded_stack){0};
}

/** Cuts the area, which is a whole mapping, down to its thread's stack. False unless that holds the address. */
static bool narrow_to_thread(const struct snapshot *snapshot, const struct mapping *mapping, uint64_t inside,
                             struct area *stack)
{
	const struct thread *thread = stack->thread;
	struct recorded_stack recorded = find_recorded_stack(snapshot, thread->thread_pointer);
	if (recorded.end) {
		stack->start = max_u64(stack->start, recorded.start);
		stack->end = min_u64(stack->end, recorded.end);
		return inside >= recorded.start && inside < recorded.end;
	}
	if (!has_control_block_above(snapshot, thread, (struct range){inside, stack->end}))
		return false;
	if (!has_guard_below(snapshot, mapping))
		stack->start =
			max_u64(stack->start, align_down(inside - snapshot->machine->red_zone, SMALLEST_PAGE));
	if (!snapshot->machine->tls_follows_pointer)
		stack->end =
			min_u64(stack->end, align_up(thread_control_block(snapshot, thread).end, SMALLEST_PAGE));
	return true;
}

// What lies below a stack pointer is not scanned, so a mapping is a stack only as far as something shows it.
// Coroutines run on parts of mappings that hold other things too.
static void mark_stack(const struct snapshot *snapshot, const struct thread *thread, uint64_t inside,
                       area_vector *marks)
{
	const struct mapping *mapping = ranges_find(&snapshot->mappings, inside);
	if (!mapping || !is_anonymous(mapping))
		return;
	struct area stack = {.start = mapping->start, .end = mapping->end, .kind = AREA_STACK, .thread = thread};
	bool is_first = snapshot->first_stack
	                        ? snapshot->first_stack >= stack.start && snapshot->first_stack < stack.end
	                        : thread->tid == snapshot->pid;
	if (is_first || narrow_to_thread(snapshot, mapping, inside, &stack))
		vector_push(marks, stack);
}

static struct range thread_locals_hull(struct program *program, const struct thread *thread)
{
	struct range hull = thread_control_block(program->snapshot, thread);
	const struct mapping *mapping = ranges_find(&program->snapshot->mappings, thread->thread_pointer);
	vector_each(module, &program->modules) {
		struct range block = program_tls_block(program, module, thread);
		bool is_near = block.end + LOADER_SCRAP > hull.start && block.start < hull.end + LOADER_SCRAP;
		if (mapping && block.start >= mapping->start && block.end <= mapping->end && is_near)
			hull = (struct range){min_u64(hull.start, block.start), max_u64(hull.end, block.end)};
	}
	return hull;
}

static void mark_threads(struct program *program, const range_vector *spaces, area_vector *marks)
{
	const struct snapshot *snapshot = program->snapshot;
	vector_each(thread, &snapshot->threads) {
		uint64_t pointer = thread_stack_pointer(snapshot, thread);
		if (!ranges_find(spaces, pointer) && !program_segment_at(program, pointer))
			mark_stack(snapshot, thread, pointer, marks);
		if (thread->tid != snapshot->pid)
			continue;
		mark_stack(snapshot, thread, snapshot->first_stack, marks); // in case it runs on another just now
		vector_push(marks, whole_pages(thread_locals_hull(program, thread), AREA_LOADER));
	}
}

// On x86 glibc's control block has its own address in its first and third words.
static uint64_t control_block_in_page(const struct snapshot *snapshot, const uint8_t *bytes, uint64_t page)
{
	unsigned word = snapshot->word_size;
	for (uint64_t at = 0; at < SMALLEST_PAGE; at += CONTROL_BLOCK_ALIGNMENT)
		if (load_number(bytes + at, word) == page + at &&
		    load_number(bytes + at + 2 * (size_t)word, word) == page + at)
			return page + at;
	return 0;
}

// A control block lies in the last page of its stack. What follows in the same mapping is the next stack's guard.
static void find_control_blocks(const struct snapshot *snapshot, struct range rest, u64_vector *ret)
{
	for (struct extent stored; snapshot_next_stored(snapshot, &rest, &stored);) {
		for (uint64_t page = align_up(stored.start, SMALLEST_PAGE); page + SMALLEST_PAGE <= stored.end;
		     page += SMALLEST_PAGE) {
			const uint8_t *bytes = stored.bytes + (page - stored.start);
			bool may_be_last =
				stored.end - page < 2 * SMALLEST_PAGE || !load_number(bytes + SMALLEST_PAGE, 8);
			uint64_t block = may_be_last ? control_block_in_page(snapshot, bytes, page) : 0;
			if (block)
				vector_push(ret, block);
		}
	}
}

void find_thread_pointers(const struct snapshot *snapshot, const range_vector *skipped, u64_vector *ret)
{
	vector_each(mapping, &snapshot->mappings) {
		struct range rest = {.start = mapping->start, .end = mapping->end};
		for (struct range gap; is_anonymous(mapping) && ranges_next_gap(skipped, &rest, &gap);)
			find_control_blocks(snapshot, gap, ret);
	}
}

/** The marks must be sorted. */
static void mark_idle_stacks(const struct snapshot *snapshot, const range_vector *spaces, area_vector *marks)
{
	u64_vector pointers = {0};
	area_vector idle = {0};
	find_thread_pointers(snapshot, spaces, &pointers);
	vector_each(pointer, &pointers) {
		struct recorded_stack stack = find_recorded_stack(snapshot, *pointer);
		stack.start = max_u64(stack.start, ranges_find(&snapshot->mappings, *pointer)->start);
		size_t next = ranges_index(marks, stack.start);
		if (stack.has_guard && (next == marks->count || marks->items[next].start >= stack.end))
			vector_push(&idle,
			            (struct area){.start = stack.start, .end = stack.end, .kind = AREA_IDLE_STACK});
	}
	vector_each(stack, &idle)
		vector_push(marks, *stack);
	vector_free(&idle);
	vector_free(&pointers);
}

static void mark_module(struct program *program, struct module *module, area_vector *marks)
{
	range_vector pages = {0};
	module_pages(module, &pages);
	ranges_merge(&pages);
	vector_each(range, &pages)
		vector_push(marks,
		            (struct area){
				    .start = range->start, .end = range->end, .kind = AREA_CODE, .module = module});
	vector_free(&pages);
	struct range record = {module->link_map,
	                       module->link_map + (uint64_t)LINK_MAP_WORDS * program->snapshot->word_size};
	if (record.start && !program_segment_at(program, record.start))
		vector_push(marks, whole_pages(record, AREA_LOADER));
}

static void find_marks(struct program *program, const range_vector *spaces, area_vector *marks)
{
	vector_each(module, &program->modules)
		mark_module(program, module, marks);
	mark_threads(program, spaces, marks);
	ranges_make_disjoint(marks);
	mark_idle_stacks(program->snapshot, spaces, marks);
	ranges_make_disjoint(marks);
}

static enum area_kind unmarked_kind(const struct snapshot *snapshot, const struct mapping *mapping)
{
	if (mapping->flags & MAPPING_SHARED && !mapping_is_file(mapping))
		return AREA_SHARED;
	if (mapping_is_shared_memory(mapping))
		return AREA_SHARED;
	if (mapping_is_file(mapping))
		return mapping->flags & MAPPING_EXECUTE ? AREA_CODE : AREA_FILE;
	bool is_kernels =
		mapping->start >> 63 ||
		(mapping->end <= snapshot->vdso && !(mapping->flags & (MAPPING_WRITE | MAPPING_EXECUTE)) &&
	         mapping->flags && snapshot->vdso - mapping->start <= 8 * SMALLEST_PAGE);
	return !is_anonymous(mapping) || is_kernels ? AREA_KERNEL : AREA_ANONYMOUS;
}

static bool overlaps_writable_segment(const struct module *module, const struct area *area)
{
	vector_each(segment, &module->segments) {
		uint64_t start = module->bias + segment->p_vaddr;
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && start < area->end &&
		    start + segment->p_memsz > area->start)
			return true;
	}
	return area->mapping->flags & MAPPING_WRITE;
}

static bool touches_loader(const area_vector *marks, const struct area *area)
{
	const struct area *below = ranges_find(marks, area->start - 1), *above = ranges_find(marks, area->end);
	return (below && below->kind == AREA_LOADER) || (above && above->kind == AREA_LOADER);
}

static void cut(const struct snapshot *snapshot, const area_vector *marks, const struct mapping *mapping,
                struct range range, area_vector *ret)
{
	while (range.start < range.end) {
		size_t next = ranges_index(marks, range.start);
		const struct area *mark = next < marks->count ? &marks->items[next] : NULL;
		bool is_marked = mark && mark->start <= range.start;
		struct area area = is_marked ? *mark : (struct area){.kind = unmarked_kind(snapshot, mapping)};
		area.start = range.start;
		area.end = !mark ? range.end : min_u64(range.end, is_marked ? mark->end : mark->start);
		area.mapping = mapping;
		if (area.module && overlaps_writable_segment(area.module, &area))
			area.kind = AREA_DATA;
		if (area.kind == AREA_ANONYMOUS && area.end - area.start <= LOADER_SCRAP &&
		    !(mapping->flags & MAPPING_EXECUTE) && touches_loader(marks, &area))
			area.kind = AREA_LOADER;
		vector_push(ret, area);
		range.start = area.end;
	}
}

void areas_find(struct program *program, const range_vector *spaces, area_vector *ret)
{
	area_vector marks = {0};
	find_marks(program, spaces, &marks);
	vector_each(mapping, &program->snapshot->mappings) {
		struct range rest = {mapping->start, mapping->end}, gap;
		while (ranges_next_gap(spaces, &rest, &gap))
			cut(program->snapshot, &marks, mapping, gap, ret);
	}
	vector_free(&marks);
}
