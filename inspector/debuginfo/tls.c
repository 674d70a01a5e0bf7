// Where thread-local variables are. The executable's lie at a fixed distance from the thread pointer, and so do
// those of a library for which the loader found room there. Any other's are found through the thread's vector of
// blocks, at the number that the loader gave the library. That vector is filled in only by calls of
// __tls_get_addr(), which code that uses the initial-exec model or TLS descriptors never makes.
#include "debuginfo/modules.h"

enum { MAX_TLS_ID = 1 << 14, MAX_TLS_OFFSET = 1 << 30 };

// glibc tells debuggers where a link map keeps a member, in a record of size, count and offset.
static uint32_t link_map_member(struct program *program, const char *symbol)
{
	uint32_t record[3];
	vector_each(module, &program->modules) {
		uint64_t address = module_is_system(module) ? module_find_symbol(module, symbol) : 0;
		if (address && program_read(program, address, record, sizeof record))
			return record[2];
	}
	return 0;
}

void modules_assign_tls(struct program *program, struct module **loaded, size_t count)
{
	uint32_t id_member = count ? link_map_member(program, "_thread_db_link_map_l_tls_modid") : 0,
		 offset_member = count ? link_map_member(program, "_thread_db_link_map_l_tls_offset") : 0;
	unsigned last = 0;
	for (size_t i = 0; i < count; i++) {
		const Elf64_Phdr *segment = module_segment(loaded[i], PT_TLS);
		if (!segment || !segment->p_memsz)
			continue;
		uint64_t id =
			id_member ? snapshot_word(program->snapshot, loaded[i]->link_map + id_member) : ++last;
		loaded[i]->tls_id = id < MAX_TLS_ID ? id : 0;
		uint64_t offset =
			offset_member ? snapshot_word(program->snapshot, loaded[i]->link_map + offset_member) : 0;
		loaded[i]->tls_offset = offset < MAX_TLS_OFFSET ? offset : 0; // 0, -1 and -2 stand for none
	}
}

static uint64_t executable_block(const struct machine *machine, const Elf64_Phdr *segment, uint64_t thread_pointer)
{
	uint64_t alignment = max_u64(segment->p_align, 1);
	if (machine->tls_follows_pointer)
		return thread_pointer + align_up(2 * (uint64_t)machine->word_size, alignment);
	uint64_t padding = -segment->p_vaddr & (alignment - 1);
	return thread_pointer - (align_up(segment->p_memsz - padding, alignment) + padding);
}

static uint64_t library_block(struct program *program, const struct module *module, uint64_t thread_pointer)
{
	const struct snapshot *snapshot = program->snapshot;
	if (module->tls_offset)
		return thread_pointer +
		       (snapshot->machine->tls_follows_pointer ? module->tls_offset : -module->tls_offset);
	uint64_t word = snapshot->word_size;
	uint64_t blocks =
		snapshot_word(snapshot, thread_pointer + (snapshot->machine->tls_follows_pointer ? 0 : word));
	if (program_module_named(program, "ld-musl"))
		return module->tls_id <= snapshot_word(snapshot, blocks)
		               ? snapshot_word(snapshot, blocks + module->tls_id * word)
		               : 0;
	// glibc's entries are two words, and the one before the first holds their count.
	return module->tls_id <= snapshot_word(snapshot, blocks - 2 * word)
	               ? snapshot_word(snapshot, blocks + 2 * word * module->tls_id)
	               : 0;
}

struct range program_tls_block(struct program *program, const struct module *module, const struct thread *thread)
{
	const Elf64_Phdr *segment = module_segment(module, PT_TLS);
	uint64_t start = 0;
	if (segment && thread->thread_pointer && module->is_executable)
		start = executable_block(program->snapshot->machine, segment, thread->thread_pointer);
	else if (segment && thread->thread_pointer && module->tls_id)
		start = library_block(program, module, thread->thread_pointer);
	if (!start || !snapshot_is_mapped(program->snapshot, start, start + segment->p_memsz))
		return (struct range){0};
	return (struct range){start, start + segment->p_memsz};
}
