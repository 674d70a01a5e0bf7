// Lists the compiler's files in the places where a build or an installation leaves them.
// A wrong guess does no harm, since a file is used only if its digest is the program's.
#include "base/files.h"
#include "heapwalkers/ocaml/types/catalog.h"

#include <ctype.h>
#include <dirent.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <limits.h>
#include <sys/stat.h>

enum { BUILD_DEPTH = 12, LIBRARY_DEPTH = 3, MAX_ENTRIES = 500000, MAX_VARIABLES = 2000, MAX_FILE_SIZE = 1 << 28 };

struct folder {
	const char *path;
	unsigned depth; // how many levels below it are searched too
};

struct search {
	struct catalog *catalog;
	bool is_installed;
	struct map depths; // of the folders that have been searched, plus one
	size_t entries;
};

static uint64_t name_key(const char *name)
{
	AUTO_FREE char *lower = string_copy(name);
	for (char *at = lower; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return hash_string(lower);
}

static void add_file(struct search *search, const char *folder, const char *name)
{
	struct catalog *catalog = search->catalog;
	struct catalog_file *file = POOL_NEW(&catalog->pool, struct catalog_file);
	*file = (struct catalog_file){.path = pool_format(&catalog->pool, "%s/%s", folder, name),
	                              .is_installed = search->is_installed};
	struct catalog_file *last = map_get_pointer(&catalog->files, name_key(name));
	while (last && last->next)
		last = last->next;
	if (last)
		last->next = file;
	else
		map_put_pointer(&catalog->files, name_key(name), file);
}

static bool is_subfolder(const struct dirent *entry)
{
	return (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) && !equal(entry->d_name, ".") &&
	       !equal(entry->d_name, "..") && !equal(entry->d_name, ".git");
}

/** Searches a folder of this machine, in name order so that every run finds the same file first. */
static void search_local(struct search *search, const char *path, unsigned depth)
{
	VECTOR(struct folder) queue = {0};
	vector_push(&queue, (struct folder){.path = path, .depth = depth});
	for (size_t next = 0; next < queue.count && search->entries < MAX_ENTRIES; next++) {
		struct folder folder = queue.items[next];
		uint64_t key = hash_string(folder.path), searched = map_get(&search->depths, key);
		if (searched > folder.depth)
			continue;
		map_put(&search->depths, key, folder.depth + 1);
		AUTO_FREE struct dirent **entries = NULL;
		int count = scandir(folder.path, &entries, NULL, alphasort);
		for (int i = 0; i < count; i++, search->entries++) {
			const char *name = entries[i]->d_name;
			if (!searched &&
			    (ends_with(name, ".cmi") || ends_with(name, ".cmt") || ends_with(name, ".cmx")))
				add_file(search, folder.path, name);
			else if (folder.depth && is_subfolder(entries[i]))
				vector_push(&queue, (struct folder){.path = pool_format(&search->catalog->pool,
				                                                        "%s/%s", folder.path, name),
				                                    .depth = folder.depth - 1});
			free(entries[i]);
		}
	}
	vector_free(&queue);
}

const char *catalog_local_path(struct catalog *catalog, const char *path)
{
	const struct program *program = catalog->program;
	if (path[0] == '/' && program->paths->sysroot)
		return pool_format(&catalog->pool, "%s%s", program->paths->sysroot, path);
	if (program->snapshot->is_live) {
		const char *through = pool_format(&catalog->pool, "/proc/%d/%s%s", program->snapshot->pid,
		                                  path[0] == '/' ? "root" : "cwd/", path);
		if (access(through, F_OK) == 0 && !file_is_same(through, path))
			return through;
	}
	return pool_intern(&catalog->pool, path);
}

/** Searches `below` in the target's folder that is the first `length` bytes of the path. */
static void search_target(struct search *search, const char *path, size_t length, const char *below, unsigned depth)
{
	AUTO_FREE char *folder = string_format("%.*s%s", (int)length, path, below);
	search_local(search, catalog_local_path(search->catalog, folder), depth);
}

/** Searches where the file lies, and the `_build` of dune or ocamlbuild that is around it or beside it. */
static void search_around(struct search *search, const char *file)
{
	AUTO_FREE char *folder = path_directory(file);
	const char *build = strstr(file, "/_build/");
	search_target(search, folder, strlen(folder), "", 0);
	search_target(search, file, build ? (size_t)(build - file) : strlen(folder), "/_build", BUILD_DEPTH);
}

static void search_sources(struct search *search, const struct module *module, name_vector *switches)
{
	Dwarf_Die unit;
	for (Dwarf_CU *at = NULL;
	     module->dwarf && !dwarf_get_units(module->dwarf, at, &at, NULL, NULL, &unit, NULL);) {
		Dwarf_Attribute attribute;
		const char *name = dwarf_diename(&unit);
		const char *folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
		if (!folder || !ends_with(name, ".ml"))
			continue;
		AUTO_FREE char *source = name[0] == '/' ? string_copy(name) : string_format("%s/%s", folder, name);
		if (strstr(folder, "/.opam-switch/"))
			vector_push(switches, folder);
		else
			search_around(search, source);
		search_target(search, folder, strlen(folder), "", 0);
	}
}

/** Searches PREFIX/lib/ocaml, for a folder PREFIX/bin. */
static void search_prefix(struct search *search, const char *folder)
{
	if (ends_with(folder, "/bin"))
		search_target(search, folder, strlen(folder) - strlen("/bin"), "/lib/ocaml", LIBRARY_DEPTH);
}

/** The value of a variable in the target's environment, which the catalog owns; or NULL. */
static const char *target_variable(struct catalog *catalog, const char *name)
{
	struct program *program = catalog->program;
	uint64_t list = program_word(program, program_find_symbol(program, "environ")), address;
	size_t length = strlen(name);
	char entry[4 * PATH_MAX];
	for (uint64_t i = 0; i < MAX_VARIABLES && (address = program_word(program, list + i * sizeof address)); i++)
		if (program_read_string(program, address, entry, sizeof entry) && starts_with(entry, name) &&
		    entry[length] == '=')
			return pool_intern(&catalog->pool, entry + length + 1);
	return NULL;
}

static const char *own_variable(struct catalog *catalog, const char *name)
{
	return getenv(name);
}

static void search_environment(struct search *search, const char *(*variable)(struct catalog *, const char *))
{
	const char *library = variable(search->catalog, "OCAMLLIB"), *path = variable(search->catalog, "PATH");
	const char *opam = variable(search->catalog, "OPAM_SWITCH_PREFIX");
	if (library)
		search_target(search, library, strlen(library), "", LIBRARY_DEPTH);
	if (opam)
		search_target(search, opam, strlen(opam), "/lib", LIBRARY_DEPTH);
	AUTO_FREE char *folders = string_copy(path ? path : "");
	for (char *rest = folders; rest;)
		search_prefix(search, strsep(&rest, ":"));
}

static void search_libraries(struct search *search, const name_vector *switches)
{
	search->is_installed = true;
	vector_each(folder, switches)
		search_target(search, *folder, strstr(*folder, "/.opam-switch/") - *folder, "/lib", LIBRARY_DEPTH);
	AUTO_FREE char *own_folder = path_directory(search->catalog->program_path);
	search_prefix(search, own_folder);
	search_environment(search, target_variable);
	search_environment(search, own_variable);
	search_target(search, "", 0, "/usr/lib/ocaml", LIBRARY_DEPTH);
	search_target(search, "", 0, "/usr/lib64/ocaml", LIBRARY_DEPTH);
}

static void list_files(struct catalog *catalog)
{
	struct program *program = catalog->program;
	struct search search = {.catalog = catalog};
	name_vector switches = {0}; // folders in which opam built a library
	vector_each(folder, &program->paths->debug_dirs)
		search_local(&search, *folder, BUILD_DEPTH);
	if (program->paths->executable) {
		AUTO_FREE char *folder = path_directory(program->paths->executable);
		search_local(&search, pool_intern(&catalog->pool, folder), 0);
	}
	search_around(&search, catalog->program_path);
	program_index(program);
	vector_each(module, &program->modules) {
		if (ends_with(module->name, ".cmxs"))
			search_around(&search, module->path);
		if (module->is_executable || ends_with(module->name, ".cmxs"))
			search_sources(&search, module, &switches);
	}
	search_libraries(&search, &switches);
	vector_free(&switches);
	map_free(&search.depths);
}

const struct catalog_file *catalog_files(struct catalog *catalog, const char *unit, const char *extension)
{
	if (!catalog->has_listed_files)
		list_files(catalog);
	catalog->has_listed_files = true;
	AUTO_FREE char *name = string_format("%s%s", unit, extension);
	return map_get_pointer(&catalog->files, name_key(name));
}

bool catalog_read_file(const char *path, byte_vector *ret)
{
	AUTO_CLOSE int fd = file_open_regular(path);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0 || status.st_size > MAX_FILE_SIZE)
		return false;
	vector_reserve(ret, status.st_size);
	ret->count = status.st_size;
	return pread(fd, ret->items, ret->count, 0) == status.st_size;
}
