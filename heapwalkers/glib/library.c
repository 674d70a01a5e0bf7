// Finding GLib's libraries, and their private variables.
#include "heapwalkers/glib/glib.h"

struct module *glib_module(struct program *program, const char *name, const char *symbol)
{
	struct module *module = program_module_named(program, name), *executable = program->executable;
	if (module)
		return module;
	return executable && module_find_symbol(executable, symbol) ? executable : NULL;
}

unsigned glib_minor_version(struct program *program, struct module *libglib)
{
	uint64_t address = module_find_symbol(libglib, "glib_minor_version");
	uint32_t version;
	return address && program_read(program, address, &version, sizeof version) ? version : 0;
}

uint64_t glib_search_data(const struct snapshot *snapshot, const struct module *module,
                          bool (*matches)(void *context, uint64_t address), void *context)
{
	vector_each(segment, &module->segments) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
			continue;
		struct range rest = {module->bias + segment->p_vaddr,
		                     module->bias + segment->p_vaddr + segment->p_memsz};
		for (struct extent part; snapshot_next_stored(snapshot, &rest, &part);)
			for (uint64_t at = align_up(part.start, snapshot->word_size);
			     at >= part.start && at < part.end; at += snapshot->word_size)
				if (matches(context, at))
					return at;
	}
	return 0;
}

uint64_t glib_number(const struct snapshot *snapshot, uint64_t address, unsigned size)
{
	uint8_t bytes[8];
	return snapshot_read(snapshot, address, bytes, size) ? load_number(bytes, size) : 0;
}
