#include "heapwalkers/walkers.h"

#include "base/text.h"
#include "heapwalkers/plugin/plugin.h"

#define WALKER(name) extern const struct heap_walker name##_walker;
#include "heapwalkers/walkers.def"
#undef WALKER

const struct heap_walker *const built_in_walkers[] = {
#define WALKER(name) &name##_walker,
#include "heapwalkers/walkers.def"
	NULL,
};

static bool is_name_taken(const struct walker_list *list, const struct plugin *newest)
{
	const char *name = newest->walker.name;
	bool is_taken = equal(name, "mmap");
	vector_each(plugin, &list->plugins)
		is_taken |= *plugin != newest && equal((*plugin)->walker.name, name);
	return is_taken;
}

static struct error *load(struct walker_list *list, const char *path)
{
	struct plugin *plugin = *vector_push(&list->plugins, NEW(struct plugin));
	TRY(plugin_open(plugin, path));
	if (is_name_taken(list, plugin))
		return error_new(
			"there is already a heap called %s; load %s only once, or give its walker another name",
			plugin->walker.name, path);
	return NULL;
}

static void add_plugins(struct walker_list *list, bool is_malloc)
{
	vector_each(plugin, &list->plugins)
		if ((*plugin)->walker.is_malloc == is_malloc)
			vector_push(&list->walkers, &(*plugin)->walker);
}

// A plug-in takes the place of a built-in walker of its name, which may have come later than the plug-in did.
static void add_built_in(struct walker_list *list, const struct heap_walker *walker)
{
	vector_each(plugin, &list->plugins)
		if (equal((*plugin)->walker.name, walker->name))
			return;
	vector_push(&list->walkers, walker);
}

static struct error *leave_out(struct walker_list *list, const char *name)
{
	size_t kept = 0;
	vector_each(walker, &list->walkers)
		if (!equal((*walker)->name, name))
			list->walkers.items[kept++] = *walker;
	list->walkers.count = kept;
	for (const struct heap_walker *const *walker = built_in_walkers; *walker; walker++)
		if (equal((*walker)->name, name))
			return NULL;
	return error_new("HEAPINSPECT_WITHOUT names '%s', which is no built-in heap; give names from the column "
	                 "`heap`, such as lua,go",
	                 name);
}

// For a runtime's own developers, who want to see its memory as C, and for a build that a walker misreads.
static struct error *leave_out_unwanted(struct walker_list *list)
{
	const char *unwanted = getenv("HEAPINSPECT_WITHOUT");
	AUTO_FREE char *names = string_copy(unwanted ? unwanted : "");
	for (char *rest, *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
		TRY(leave_out(list, name));
	return NULL;
}

// A heap comes after those in whose blocks it can live. A pool lives in malloc, and a runtime perhaps in a pool.
struct error *walker_list_load(struct walker_list *list, const name_vector *plugin_paths)
{
	vector_each(path, plugin_paths)
		TRY(load(list, *path));
	const struct heap_walker *const *built_in = built_in_walkers;
	while (*built_in && (*built_in)->is_malloc)
		add_built_in(list, *built_in++);
	add_plugins(list, true);
	add_plugins(list, false);
	while (*built_in)
		add_built_in(list, *built_in++);
	TRY(leave_out_unwanted(list));
	vector_push(&list->walkers, NULL);
	return NULL;
}

void walker_list_free(struct walker_list *list)
{
	vector_each(plugin, &list->plugins) {
		plugin_close(*plugin);
		free(*plugin);
	}
	vector_free(&list->plugins);
	vector_free(&list->walkers);
}
