// Without a walker, a runtime's heap is a few large mappings or a mass of malloc's blocks, and whichever of its C
// variables happens to lead there would be named as the owner. That tells its user nothing. So its mappings get one
// type, and its variables become one root, both named after the runtime. What it takes from malloc is still listed.
#include "heap/unread.h"

#include "base/text.h"
#include "heap/heaps.h"

/** An executable below this size only starts the runtime in a library, as `java` and `ruby` do. */
enum { LARGEST_LAUNCHER = 256 << 10 };

static bool is_whole_program(const struct program *program, const struct unread_runtime *runtime)
{
	const struct module *executable = program->executable;
	return executable && runtime->has_own_module &&
	       (runtime->module == executable || executable->end - executable->start <= LARGEST_LAUNCHER);
}

void heap_report_unread(struct heap *heap, struct unread_runtime runtime)
{
	struct pool *pool = &heap->all->notes.pool;
	runtime.name = pool_intern(pool, runtime.name);
	runtime.obstacle = pool_intern(pool, runtime.obstacle);
	runtime.next_step = pool_intern(pool, runtime.next_step);
	vector_push(&heap->all->unread, runtime);
	journal_blind_spot(
		heap->journal, BLIND_SPOT_HEAP,
		"%s %s, so its values are not listed, and their memory shows as blocks of malloc and mmap; %s",
		runtime.name, runtime.obstacle, runtime.next_step);
	heap_explain_module(heap, runtime.module);
	if (is_whole_program(heap->program, &runtime))
		heap_explain_module(heap, heap->program->executable);
}

/** Empty unless the segment has variables, and they are the runtime's. */
static struct range variables_in(const struct unread_runtime *runtime, const Elf64_Phdr *segment)
{
	uint64_t start = runtime->module->bias + segment->p_vaddr;
	bool has_variables = runtime->has_own_module && segment->p_type == PT_LOAD && segment->p_flags & PF_W;
	return has_variables ? (struct range){start, start + segment->p_memsz} : (struct range){0};
}

void unread_exclude(struct heaps *heaps)
{
	vector_each(runtime, &heaps->unread)
		for (size_t i = 0; runtime->module && i < runtime->module->segments.count; i++) {
			struct range variables = variables_in(runtime, &runtime->module->segments.items[i]);
			ranges_append(&heaps->excluded, variables.start, variables.end);
		}
}

static void hold(struct heaps *heaps, const struct unread_runtime *runtime, uint32_t root, uint32_t object)
{
	struct notes *notes = &heaps->notes;
	if (object == NO_OBJECT || heaps_is_collected(heaps, object))
		return;
	notes_add_root_reference(notes, root, NULL, object);
	if (heaps_is_mapping(heaps, object) && (!notes->type_of || !notes->type_of[object])) {
		AUTO_FREE char *name = string_format("memory of %s", runtime->name);
		notes_set_type(notes, object, notes_builtin_type(notes, name));
	}
}

static void hold_from_variables(struct heaps *heaps, const struct unread_runtime *runtime, uint32_t root,
                                struct range rest)
{
	unsigned word = heaps->snapshot->word_size;
	rest.start = align_up(rest.start, word);
	for (struct extent stored; snapshot_next_stored(heaps->snapshot, &rest, &stored);)
		for (uint64_t at = 0; at + word <= stored.end - stored.start; at += word)
			hold(heaps, runtime, root, heaps_object_at(heaps, load_number(stored.bytes + at, word)));
}

void unread_annotate(struct heaps *heaps)
{
	const struct blocks *objects = &heaps->objects;
	heaps->notes.author = *vector_last(&heaps->list);
	vector_each(runtime, &heaps->unread) {
		struct root model = {.name = runtime->name,
		                     .kind = ROOT_RUNTIME,
		                     .rank = RANK_GLOBAL,
		                     .module = runtime->module ? runtime->module->name : NULL};
		uint32_t root = notes_add_root(&heaps->notes, model);
		for (size_t i = 0; runtime->module && i < runtime->module->segments.count; i++)
			hold_from_variables(heaps, runtime, root,
			                    variables_in(runtime, &runtime->module->segments.items[i]));
		struct range memory = runtime->memory;
		if (!memory.end && is_whole_program(heaps->program, runtime))
			memory.end = UINT64_MAX;
		for (uint32_t object = 0; memory.end && object < objects->count; object++)
			if (heaps_is_mapping(heaps, object) && block_start(objects, object) < memory.end &&
			    block_end(objects, object) > memory.start)
				hold(heaps, runtime, root, object);
	}
}
