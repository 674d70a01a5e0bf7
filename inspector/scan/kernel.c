// Pointers that the program has given to the kernel, and may not have kept itself.
#include "base/text.h"
#include "scan/scan.h"

/** SIGSTKSZ is the first, or since glibc 2.34 that many times what the kernel needs for a signal's frame. */
enum { USUAL_SIGNAL_STACK = 8192, FRAMES_IN_SIGNAL_STACK = 4 };

// A server may have its only pointer to a connection in the set that it waits on.
static void scan_epoll_sets(struct root_scan *scan)
{
	struct cursor data = scan->snapshot->epoll_data;
	struct draft draft = {.root = {.name = "epoll sets",
	                               .kind = ROOT_RUNTIME,
	                               .rank = RANK_RAW,
	                               .size = data.left,
	                               .bytes = data.bytes}};
	root_scan_bytes(scan, &draft);
}

static bool names_sigaltstack(struct module *module)
{
	Elf_Scn *section = NULL;
	for (const char *name; (name = elf_file_next_section(&module->file, &section));) {
		const Elf_Data *data = equal(name, ".dynstr") ? elf_getdata(section, NULL) : NULL;
		if (data && data->d_buf)
			return memmem(data->d_buf, data->d_size, "sigaltstack", sizeof "sigaltstack");
	}
	return module_find_symbol(module, "sigaltstack"); // a static program has only what it calls
}

static bool may_have_signal_stacks(struct program *program)
{
	vector_each(module, &program->modules)
		if (!module_is_system(module) && names_sigaltstack(module))
			return true;
	return false;
}

/** Appends the malloc blocks that can have been asked for with that size, and that no word points at. */
static void find_unheld_blocks(const struct root_scan *scan, uint64_t size, u32_vector *ret)
{
	const struct graph *graph = scan->graph;
	AUTO_FREE uint64_t *is_unheld = bitmap_new(graph->object_count);
	bool any = false;
	for (uint32_t object = 0; object < graph->object_count; object++) {
		if (block_span(graph->objects, object) - size < size &&
		    heaps_heap_of(graph->heaps, object)->walker->is_malloc &&
		    heaps_smallest_request(graph->heaps, object) <= size) {
			bitmap_set(is_unheld, object);
			any = true;
		}
	}
	if (!any)
		return;
	vector_each(pointer, &graph->pointers)
		bitmap_clear(is_unheld, pointer->target);
	vector_each(found, &scan->found)
		bitmap_clear(is_unheld, found->pointer.target);
	bitmap_each(object, is_unheld, graph->object_count)
		vector_push(ret, object);
}

// Only a thread itself can ask where its alternate signal stack is. OCaml 4.13, and many a crash handler, give
// sigaltstack() a block of SIGSTKSZ bytes and forget it. More such blocks than threads are a leak.
static void add_signal_stacks(struct root_scan *scan)
{
	if (!may_have_signal_stacks(scan->program))
		return;
	u32_vector blocks = {0};
	uint64_t size = FRAMES_IN_SIGNAL_STACK * scan->snapshot->signal_frame_size;
	if (size > USUAL_SIGNAL_STACK)
		find_unheld_blocks(scan, size, &blocks);
	if (!blocks.count)
		find_unheld_blocks(scan, USUAL_SIGNAL_STACK, &blocks);
	struct draft draft = {.root = {.name = "alternate signal stacks", .kind = ROOT_RUNTIME, .rank = RANK_RAW}};
	for (size_t i = 0; blocks.count <= scan->snapshot->threads.count && i < blocks.count; i++)
		root_scan_add(scan, &draft, 0,
		              (struct pointer){.target = blocks.items[i], .link = LINK_PLAIN, .is_start = true});
	vector_free(&blocks);
}

void scan_kernel(struct root_scan *scan)
{
	scan_epoll_sets(scan);
	add_signal_stacks(scan);
}
