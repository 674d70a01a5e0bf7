#include "heapwalkers/common/activity.h"

#include "heap/areas.h"
#include "heapwalkers/common/search.h"

static void add_value(range_vector *values, uint64_t value)
{
	if (value + 1 > SMALLEST_PAGE)
		vector_push(values, (struct range){.start = value, .end = value + 1});
}

void find_held_values(const struct snapshot *snapshot, uint64_t stack_bytes, range_vector *ret)
{
	vector_each(thread, &snapshot->threads) {
		if (!thread_is_at_work(snapshot, thread))
			continue;
		for (unsigned i = 0; i < snapshot->machine->register_count; i++)
			add_value(ret, thread->registers.values[i]);
		uint64_t top = thread_stack_pointer(snapshot, thread);
		struct word_cursor word = {.snapshot = snapshot, .rest = {.start = top, .end = top + stack_bytes}};
		while (word_cursor_next(&word))
			add_value(ret, word.value);
	}
	ranges_merge(ret);
}

void add_library_code(struct heap *heap, const char *prefix)
{
	const struct module *module = program_module_named(heap->program, prefix);
	if (module)
		ranges_append(&heap->code, module->start, module->end);
}
