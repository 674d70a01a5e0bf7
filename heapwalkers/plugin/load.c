// Opens plug-ins, and checks what they say of themselves.
#include "heapwalkers/plugin/plugin.h"

#ifdef HEAPINSPECT_STATIC

static struct error *open_library(struct plugin *plugin, const char *path)
{
	return error_new("cannot load %s: a static heapinspect cannot load plug-ins; use an ordinary build, "
	                 "which can also read a snapshot that this one takes with --save",
	                 path);
}

void plugin_close(struct plugin *plugin)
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

void plugin_close(struct plugin *plugin)
{
	if (plugin->library)
		dlclose(plugin->library);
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

struct error *plugin_open(struct plugin *plugin, const char *path)
{
	TRY(open_library(plugin, path));
	TRY(check_definition(plugin->definition, path));
	plugin->walker = plugin_adapt(plugin->definition);
	return NULL;
}
