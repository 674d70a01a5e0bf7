#include "debuginfo/locate.h"

#include "base/files.h"
#include "debuginfo/inflate.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <inttypes.h>
#include <zlib.h>

/** A hunt for one file among several places. */
struct search {
	struct program *program;
	const struct build_id *id;
	bool wants_dwarf;
	const GElf_Word *checksum; // for a file without a build ID; may be NULL
	struct elf_file *found;
	const char *mismatch; // the first file there of another build
};

const char *build_id_text(struct program *program, const struct build_id *id)
{
	AUTO_TEXT text = {0};
	for (size_t i = 0; i < id->size; i++)
		text_format(&text, "%02x", id->bytes[i]);
	return pool_intern(&program->pool, id->size ? text.items : "none");
}

static bool is_wanted(const struct search *search, const struct elf_file *file)
{
	struct build_id id = elf_file_build_id(file);
	if (search->id && search->id->size)
		return id.size == search->id->size && memcmp(id.bytes, search->id->bytes, id.size) == 0;
	return !search->checksum || crc32_z(0, file->bytes, file->size) == *search->checksum;
}

PRINTF(2, 3) static void try_path(struct search *search, const char *format, ...)
{
	if (search->found->elf)
		return;
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *path = string_vformat(format, arguments);
	va_end(arguments);
	struct elf_file file;
	if (!elf_file_open(&file, path, &search->program->pool))
		return;
	bool is_right_build = is_wanted(search, &file);
	if (!is_right_build && !search->mismatch)
		search->mismatch = file.path;
	if (is_right_build && (!search->wants_dwarf || elf_file_has_dwarf(&file)))
		*search->found = file;
	else
		elf_file_close(&file);
}

// The leader is the likeliest to last. But it may be a zombie, whose /proc entries are empty, and is then not
// listed.
static int living_thread(const struct snapshot *snapshot)
{
	vector_each(thread, &snapshot->threads)
		if (thread->tid == snapshot->pid)
			return thread->tid;
	return snapshot->threads.items[0].tid;
}

// A path of the target's, in each file system that may be the one it saw.
static void try_target_path(struct search *search, const char *directory, const char *name)
{
	const struct program *program = search->program;
	if (program->paths->sysroot)
		try_path(search, "%s/%s%s", program->paths->sysroot, directory, name);
	if (program->snapshot->is_live)
		try_path(search, "/proc/%d/root/%s%s", living_thread(program->snapshot), directory, name);
	try_path(search, "%s%s", directory, name);
}

static void try_debug_directories(struct search *search, const char *relative)
{
	vector_each(directory, &search->program->paths->debug_dirs)
		try_path(search, "%s/%s", *directory, relative);
	try_target_path(search, "/usr/lib/debug/", relative);
}

static void try_build_id(struct search *search, const char *suffix)
{
	if (search->id->size < 2)
		return;
	const char *id = build_id_text(search->program, search->id);
	AUTO_FREE char *relative = string_format(".build-id/%.2s/%s%s", id, id + 2, suffix);
	try_debug_directories(search, relative);
}

static void try_remote(struct search *search, const struct module *module, enum remote_kind kind)
{
	struct remote_files *remote = search->program->paths->remote;
	if (search->found->elf || !search->id->size || !remote)
		return;
	AUTO_FREE char *path = remote->fetch(remote, search->id, module->name, kind, search->program->journal);
	if (path)
		try_path(search, "%s", path);
}

bool locate_any_build(struct program *program, const char *path, struct elf_file *ret)
{
	try_target_path(&(struct search){.program = program, .found = ret}, "", path);
	return ret->elf != NULL;
}

const char *locate_root(struct program *program, const struct module *module)
{
	struct elf_file file = {0};
	try_target_path(&(struct search){.program = program, .id = &module->build_id, .found = &file}, "",
	                module->path);
	const char *root =
		file.elf ? pool_intern_part(&program->pool, file.path, strlen(file.path) - strlen(module->path))
			 : NULL;
	elf_file_close(&file);
	return root;
}

static void open_vdso(struct program *program, struct module *module)
{
	const struct mapping *mapping = ranges_find(&program->snapshot->mappings, module->start);
	size_t size = mapping ? min_u64(mapping->end - module->start, 1 << 20) : 0;
	uint8_t *bytes = pool_allocate(&program->pool, size);
	if (size && snapshot_read(program->snapshot, module->start, bytes, size))
		module->file = (struct elf_file){.elf = elf_memory((char *)bytes, size),
		                                 .fd = -1,
		                                 .path = module->path,
		                                 .bytes = bytes,
		                                 .size = size};
}

static void report_missing_binary(struct program *program, const struct module *module, const char *mismatch)
{
	const char *remedy = module->is_executable ? "name the executable after the core" : "give --sysroot";
	const char *what = mismatch ? pool_format(&program->pool, "%s is another build (its build ID is not %s)",
	                                          mismatch, build_id_text(program, &module->build_id))
	                            : pool_format(&program->pool, "cannot find %s",
	                                          module->path[0] ? module->path : module->name);
	journal_warn(program->journal, "%s, so its variables and types are unknown; %s", what, remedy);
	journal_problem(program->journal, PROBLEM_MISSING_FILE, module->start, "%s", what);
}

static void locate_binary(struct program *program, struct module *module)
{
	const struct snapshot *snapshot = program->snapshot;
	struct search search = {.program = program, .id = &module->build_id, .found = &module->file};
	if (module->is_executable && program->paths->executable) {
		try_path(&search, "%s", program->paths->executable);
		return;
	}
	const struct mapping *first = ranges_find(&snapshot->mappings, module->start); // it may have been unmapped
	if (snapshot->is_live && first)
		try_path(&search, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, living_thread(snapshot), first->start,
		         first->end);
	if (snapshot->is_live && module->is_executable)
		try_path(&search, "/proc/%d/exe", living_thread(snapshot));
	if (module->path[0]) {
		try_target_path(&search, "", module->path);
		if (program->paths->sysroot)
			try_path(&search, "%s/%s", program->paths->sysroot, module->name);
	}
	try_build_id(&search, "");
	try_remote(&search, module, REMOTE_BINARY);
	if (!module->file.elf)
		report_missing_binary(program, module, search.mismatch);
}

static void try_debug_link(struct search *search, const char *binary, const char *link)
{
	AUTO_FREE char *directory = path_directory(binary);
	AUTO_FREE char *beside = string_format("%s/%s", directory, link);
	AUTO_FREE char *below = string_format("%s/.debug/%s", directory, link);
	try_target_path(search, "", beside);
	try_target_path(search, "", below);
	try_debug_directories(search, beside);
	try_debug_directories(search, link);
}

static void locate_debug_file(struct program *program, struct module *module)
{
	struct search search = {
		.program = program, .id = &module->build_id, .wants_dwarf = true, .found = &module->debug_file};
	try_build_id(&search, ".debug");
	GElf_Word checksum;
	const char *link = module->file.elf ? dwelf_elf_gnu_debuglink(module->file.elf, &checksum) : NULL;
	if (link) {
		search.checksum = &checksum;
		try_debug_link(&search, module->path, link);
		try_debug_link(&search, module->file.path, link);
	}
	if (module->build_id.size)
		try_debug_link(&search, module->path, pool_format(&program->pool, "%s.debug", module->name));
	try_remote(&search, module, REMOTE_DEBUG_FILE);
	if (!module->debug_file.elf && search.mismatch)
		module->debug_obstacle =
			pool_format(&program->pool, "%s has another build ID; give --debug-dir with this build's",
		                    search.mismatch);
}

void locate_files(struct program *program, struct module *module)
{
	if (module->start == program->snapshot->vdso) {
		open_vdso(program, module);
		return;
	}
	if (!module->name[0])
		module->name = module->is_executable && program->snapshot->command[0]
		                       ? program->snapshot->command
		                       : pool_format(&program->pool, "the module at %#" PRIx64, module->start);
	locate_binary(program, module);
	if (!module->build_id.size && module->file.elf)
		module->build_id = elf_file_build_id(&module->file);
	if (!elf_file_has_dwarf(&module->file))
		locate_debug_file(program, module);
}

struct error *locate_check_executable(struct program *program)
{
	const char *path = program->paths->executable;
	const struct module *module = program->executable;
	if (!path || (module && module->file.elf))
		return NULL;
	AUTO(elf_file_close) struct elf_file file = {0};
	if (!elf_file_open(&file, path, &program->pool))
		return error_new("cannot read the executable %s: %s; name the program that the core came from",
		                 path, errno == ENOEXEC ? "it is not an ELF file" : strerror(errno));
	if (!module) {
		journal_warn(program->journal,
		             "the core does not show where %s was loaded, so its types are not used", path);
		return NULL;
	}
	struct build_id id = elf_file_build_id(&file);
	return error_new("%s is not the executable of this core: its build ID is %s, and the core's is %s; "
	                 "name that build of %s, or leave the executable out",
	                 path, build_id_text(program, &id), build_id_text(program, &module->build_id),
	                 module->name);
}

void locate_shared_dwarf(struct program *program, struct module *module)
{
	const char *name;
	const void *bytes;
	ssize_t size = module->dwarf ? dwelf_dwarf_gnu_debugaltlink(module->dwarf, &name, &bytes) : 0;
	if (size <= 0)
		return;
	struct build_id id;
	build_id_set(&id, bytes, size);
	struct search search = {.program = program, .id = &id, .found = &module->shared_debug_file};
	if (name[0] == '/')
		try_target_path(&search, "", name);
	AUTO_FREE char *real = realpath(module_dwarf_file(module)->path, NULL);
	try_debug_link(&search, real ? real : module->path, name);
	try_debug_link(&search, module->path, path_base(name));
	if (strstr(name, ".dwz/"))
		try_debug_directories(&search, strstr(name, ".dwz/"));
	try_build_id(&search, ".debug");
	try_remote(&search, module, REMOTE_DEBUG_FILE);
	inflate_debug_sections(&search.found, 1);
	if (search.found->elf)
		module->shared_dwarf = dwarf_begin_elf(search.found->elf, DWARF_C_READ, NULL);
	if (module->shared_dwarf) {
		dwarf_setalt(module->dwarf, module->shared_dwarf);
	} else if (!search.found->elf ||
	           elf_file_has_dwarf(search.found)) { // else it has only strings, which libdw finds
		module->debug_obstacle = pool_format(
			&program->pool, "its types are in %s, which is missing; give --debug-dir", name);
		dwarf_end(module->dwarf);
		module->dwarf = NULL;
	}
}
