// The kernel joins neighbouring anonymous mappings, so one mapping may hold a library's .bss, a thread's stack
// and a program's own buffer. We first mark the ranges whose purpose is known, and then cut the mappings by them.
#include "heap/areas.h"

#include "base/text.h"

enum {
	CONTROL_BLOCK_WORDS = 304, // glibc's struct pthread is 1,216 to 2,368 bytes, with the word size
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
	return (struct area){align_down(range.start, SMALLEST_PAGE), align_up(range.end, SMALLEST_PAGE), kind};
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

// What lies below a stack pointer is not scanned, so a mapping is a stack only as far as something shows it.
// Coroutines run on parts of mappings that hold other things too.
static void mark_stack(const struct snapshot *snapshot, const struct thread *thread, uint64_t inside,
                       area_vector *marks)
{
	const struct mapping *mapping = ranges_find(&snapshot->mappings, inside);
	if (!mapping || !is_anonymous(mapping))
		return;
	struct area stack = {mapping->start, mapping->end, AREA_STACK, .thread = thread};
	bool is_first = snapshot->first_stack
	                        ? snapshot->first_stack >= stack.start && snapshot->first_stack < stack.end
	                        : thread->tid == snapshot->pid;
	if (!is_first && !has_control_block_above(snapshot, thread, (struct range){inside, stack.end}))
		return;
	if (!is_first && !has_guard_below(snapshot, mapping))
		stack.start = max_u64(stack.start, align_down(inside - snapshot->machine->red_zone, SMALLEST_PAGE));
	if (!is_first && !snapshot->machine->tls_follows_pointer)
		stack.end = min_u64(stack.end, align_up(thread_control_block(snapshot, thread).end, SMALLEST_PAGE));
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

static bool is_in_a_module(const struct program *program, uint64_t address)
{
	const struct module *module = program_module_at(program, address);
	return module && module_segment_at(module, address);
}

static void mark_threads(struct program *program, const range_vector *spaces, area_vector *marks)
{
	const struct snapshot *snapshot = program->snapshot;
	vector_each(thread, &snapshot->threads) {
		uint64_t pointer = thread_stack_pointer(snapshot, thread);
		if (!ranges_find(spaces, pointer) && !is_in_a_module(program, pointer))
			mark_stack(snapshot, thread, pointer, marks);
		if (thread->tid != snapshot->pid)
			continue;
		mark_stack(snapshot, thread, snapshot->first_stack, marks); // in case it runs on another just now
		vector_push(marks, whole_pages(thread_locals_hull(program, thread), AREA_LOADER));
	}
}

// On x86 a control block begins with its own address, and lies in the last page of a stack.
static bool ends_in_control_block(const struct snapshot *snapshot, const struct mapping *mapping)
{
	for (uint64_t at = mapping->end - SMALLEST_PAGE; at < mapping->end; at += 64)
		if (snapshot_word(snapshot, at) == at &&
		    snapshot_word(snapshot, at + 2 * (uint64_t)snapshot->word_size) == at)
			return true;
	return false;
}

static void mark_module(struct program *program, struct module *module, area_vector *marks)
{
	range_vector pages = {0};
	module_pages(module, &pages);
	ranges_merge(&pages);
	vector_each(range, &pages)
		vector_push(marks, (struct area){range->start, range->end, AREA_CODE, .module = module});
	vector_free(&pages);
	struct range record = {module->link_map,
	                       module->link_map + (uint64_t)LINK_MAP_WORDS * program->snapshot->word_size};
	if (record.start && !is_in_a_module(program, record.start))
		vector_push(marks, whole_pages(record, AREA_LOADER));
}

static void find_marks(struct program *program, const range_vector *spaces, area_vector *marks)
{
	vector_each(module, &program->modules)
		mark_module(program, module, marks);
	mark_threads(program, spaces, marks);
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
	if (!is_anonymous(mapping) || is_kernels)
		return AREA_KERNEL;
	return has_guard_below(snapshot, mapping) && ends_in_control_block(snapshot, mapping) ? AREA_IDLE_STACK
	                                                                                      : AREA_ANONYMOUS;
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
