#include "debuginfo/module_store.h"

#include "base/text.h"
#include "debuginfo/dwarf_index.h"

void module_free(struct module *module)
{
	dwarf_index_destroy(module->index);
	dwarf_end(module->dwarf);
	dwarf_end(module->shared_dwarf);
	elf_file_close(&module->file);
	elf_file_close(&module->debug_file);
	elf_file_close(&module->shared_debug_file);
	elf_file_close(&module->mini_debug_file);
	vector_free(&module->segments);
	vector_free(&module->symbols);
	vector_free(&module->tls_symbols);
	map_free(&module->symbols_by_name);
}

void module_store_free(struct module_store *store)
{
	vector_each(module, &store->modules)
		module_free(module);
	vector_free(&store->modules);
	pool_free(&store->pool);
}

void module_store_fill(struct module_store *store, struct program *program)
{
	module_store_free(store);
	vector_each(module, &program->modules)
		vector_push(&store->modules, *module);
	program->modules.count = 0;
	store->pool = program->pool;
	program->pool = (struct pool){0};
}

// Without a build ID nothing shows that the file is still the one loaded. The vDSO's file lies in the old pool.
static bool is_reusable(const struct module *kept, const struct module *found)
{
	return kept->file.elf && kept->file.fd >= 0 && kept->start == found->start && kept->bias == found->bias &&
	       found->build_id.size && kept->build_id.size == found->build_id.size &&
	       memcmp(kept->build_id.bytes, found->build_id.bytes, found->build_id.size) == 0 && found->path[0] &&
	       equal(kept->path, found->path);
}

bool module_store_supply(struct module_store *store, struct program *program, struct module *module)
{
	vector_each(kept, &store->modules) {
		if (!is_reusable(kept, module))
			continue;
		kept->is_executable = module->is_executable;
		kept->link_map = module->link_map;
		kept->tls_id = kept->tls_offset = 0;
		const char **strings[] = {&kept->path,
		                          &kept->name,
		                          &kept->debug_obstacle,
		                          &kept->file.path,
		                          &kept->debug_file.path,
		                          &kept->shared_debug_file.path};
		for (size_t i = 0; i < LENGTH(strings); i++)
			*strings[i] = *strings[i] ? pool_intern(&program->pool, *strings[i]) : NULL;
		module_free(module);
		*module = *kept;
		*kept = (struct module){0};
		return true;
	}
	return false;
}
