// Opens plug-ins, checks what they say of themselves, and gives them their place among the built-in walkers.
#include "heapwalkers/plugin/plugin.h"
#include "heapwalkers/walkers.h"

#include "base/text.h"

#ifdef HEAPINSPECT_STATIC

static struct error *open_library(struct plugin *plugin, const char *path)
{
	return error_new("cannot load %s: a static heapinspect cannot load plug-ins; use an ordinary build, "
	                 "which can also read a snapshot that this one takes with --save",
	                 path);
}

static void close_library(void *library)
{
}

#else

#include <dlfcn.h>

static struct error *open_library(struct plugin *plugin, const char *path)
{
	// Given a bare name, the loader would search the system's directories.
	AUTO_FREE char *file = string_format("%s%s", strchr(path, '/') ? "" : "./", path);
	plugin->library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
	if (!plugin->library)
		return error_new("cannot load the walker %s; name a shared object, built with `cc -shared -fPIC`",
		                 dlerror());
	plugin->definition = dlsym(plugin->library, "heapinspect_plugin");
	if (!plugin->definition)
		return error_new(
			"%s defines no walker; define one with HEAPINSPECT_WALKER() from heapinspect_walker.h",
			path);
	return NULL;
}

static void close_library(void *library)
{
	if (library)
		dlclose(library);
}

#endif

static struct error *check_definition(const struct heapinspect_walker *definition, const char *path)
{
	const size_t first_size = offsetof(struct heapinspect_walker, flags) + sizeof definition->flags;
	if (definition->version < 1 || definition->version > HEAPINSPECT_WALKER_VERSION)
		return error_new("%s was built for version %u of the walker interface, and this heapinspect has "
		                 "version %d; build it again with this heapinspect's heapinspect_walker.h",
		                 path, definition->version, HEAPINSPECT_WALKER_VERSION);
	if (definition->size < first_size || !definition->name || !definition->name[0] || !definition->walk)
		return error_new("the walker in %s is incomplete; give HEAPINSPECT_WALKER() a name and a function",
		                 path);
	return NULL;
}

static bool is_name_taken(const struct walker_list *list, const char *name)
{
	bool is_taken = equal(name, "mmap");
	for (const struct heap_walker *const *walker = built_in_walkers; *walker; walker++)
		is_taken |= equal((*walker)->name, name);
	vector_each(plugin, &list->plugins)
		is_taken |= equal((*plugin)->walker.name, name);
	return is_taken;
}

static struct error *load(struct walker_list *list, const char *path)
{
	struct plugin *plugin = *vector_push(&list->plugins, NEW(struct plugin));
	TRY(open_library(plugin, path));
	TRY(check_definition(plugin->definition, path));
	if (is_name_taken(list, plugin->definition->name))
		return error_new(
			"there is already a heap called %s; load %s only once, or give its walker another name",
			plugin->definition->name, path);
	plugin->walker = plugin_adapt(plugin->definition);
	return NULL;
}

static void add_plugins(struct walker_list *list, bool is_malloc)
{
	vector_each(plugin, &list->plugins)
		if ((*plugin)->walker.is_malloc == is_malloc)
			vector_push(&list->walkers, &(*plugin)->walker);
}

// A heap comes after those in whose blocks it can live. A pool lives in malloc, and a runtime perhaps in a pool.
struct error *walker_list_load(struct walker_list *list, const name_vector *plugin_paths)
{
	vector_each(path, plugin_paths)
		TRY(load(list, *path));
	const struct heap_walker *const *built_in = built_in_walkers;
	while (*built_in && (*built_in)->is_malloc)
		vector_push(&list->walkers, *built_in++);
	add_plugins(list, true);
	add_plugins(list, false);
	while (*built_in)
		vector_push(&list->walkers, *built_in++);
	vector_push(&list->walkers, NULL);
	return NULL;
}

void walker_list_free(struct walker_list *list)
{
	vector_each(plugin, &list->plugins) {
		close_library((*plugin)->library);
		free(*plugin);
	}
	vector_free(&list->plugins);
	vector_free(&list->walkers);
}
