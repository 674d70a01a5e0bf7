// Cores that coredump_filter or MADV_DONTDUMP have thinned out. A core does not say why it leaves memory out, and
// the usual reason is that it was never touched. But the kernel decides for a whole mapping, so we can tell where
// something must have been touched: a stack, a module's initialised data, or anything of which a part is stored.
#include "scan/scan.h"

#include <inttypes.h>

static bool is_stored(const struct snapshot *snapshot, uint64_t address)
{
	return ranges_find(&snapshot->extents, address) && !ranges_find(&snapshot->omitted, address);
}

/** The first address of the range that the core leaves out; 0 if there is none. */
static uint64_t first_omitted(const struct snapshot *snapshot, struct range range)
{
	for (uint64_t at = range.start; at < range.end; at = ranges_find(&snapshot->extents, at)->end)
		if (!is_stored(snapshot, at))
			return at;
	return 0;
}

// gcore leaves out even the mapping.
static uint64_t omitted_from_data(const struct snapshot *snapshot, const struct module *module,
                                  const Elf64_Phdr *load)
{
	uint64_t start = module->bias + load->p_vaddr, end = start + load->p_memsz;
	uint64_t zeros = min_u64(align_up(start + load->p_filesz, snapshot->page_size), end);
	const Elf64_Phdr *constant = module_segment(module, PT_GNU_RELRO);
	if (constant && constant->p_vaddr == load->p_vaddr)
		start += constant->p_memsz;
	bool is_untouched = ranges_overlap(&snapshot->omitted, zeros, end) == end - zeros;
	return first_omitted(snapshot, (struct range){.start = start, .end = is_untouched ? zeros : end});
}

static uint64_t omitted_from_modules(const struct program *program)
{
	vector_each(module, &program->modules) {
		vector_each(load, &module->segments) {
			bool is_data = load->p_type == PT_LOAD && load->p_flags & PF_W;
			uint64_t address = is_data ? omitted_from_data(program->snapshot, module, load) : 0;
			if (address)
				return address;
		}
	}
	return 0;
}

static uint64_t omitted_from_stacks(const struct snapshot *snapshot)
{
	vector_each(thread, &snapshot->threads) {
		uint64_t pointer = thread_stack_pointer(snapshot, thread);
		if (ranges_find(&snapshot->omitted, pointer))
			return pointer;
	}
	return 0;
}

// A writable file that is not stored may be a shared one, which cores leave out by default.
static uint64_t omitted_from_files_and_blocks(const struct heaps *heaps)
{
	vector_each(range, &heaps->snapshot->omitted) {
		const struct area *area = ranges_find(&heaps->areas, range->start);
		uint32_t object = heaps_object_at(heaps, range->start);
		if (area ? area->kind == AREA_FILE
		         : object != NO_OBJECT && heaps_heap_of(heaps, object)->walker->is_malloc &&
		                    is_stored(heaps->snapshot, block_start(&heaps->objects, object)))
			return range->start;
	}
	return 0;
}

void scan_omissions(const struct heaps *heaps)
{
	const struct snapshot *snapshot = heaps->snapshot;
	if (snapshot->residency.known || snapshot->lost.count)
		return;
	uint64_t address = omitted_from_modules(heaps->program)
	                           ?: omitted_from_stacks(snapshot) ?: omitted_from_files_and_blocks(heaps);
	if (address)
		journal_blind_spot(
			heaps->program->journal, BLIND_SPOT_MEMORY,
			"the core leaves out memory that may hold pointers, first at 0x%" PRIx64 ", so leaks "
			"cannot be told; coredump_filter and MADV_DONTDUMP do that, and -p with --save does not",
			address);
}
