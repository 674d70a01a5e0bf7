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
	for (struct word_cursor word = {.snapshot = snapshot, .rest = module_statics(module)};
	     word_cursor_next(&word);)
		if (matches(context, word.address))
			return word.address;
	return 0;
}
