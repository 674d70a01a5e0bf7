// A module shows itself by the ELF header at the start of a mapping. That gives its segments and its build ID
// with no file at hand, and so lets us check any file that claims to be it. Where the core leaves headers or
// paths out, the auxiliary vector leads to the executable and the loader's list to the libraries.
#include "debuginfo/modules.h"

#include "base/text.h"
#include "debuginfo/locate.h"
#include "debuginfo/module_store.h"
#include "snapshot/elf_format.h"

#include <limits.h>

enum { MAX_MODULES = 1 << 14, MAX_DYNAMIC_ENTRIES = 1024 };

// Takes the segments from the first bytes of a module, and gives their bounds before loading.
static bool read_headers(const struct snapshot *snapshot, struct module *module, struct cursor image)
{
	struct cursor cursor = image;
	Elf64_Ehdr header;
	if (!elf_has_magic(image.bytes, image.left) || !elf_take_header(&cursor, &header) ||
	    header.e_machine != snapshot->machine->elf_machine ||
	    (header.e_type != ET_DYN && header.e_type != ET_EXEC))
		return false;
	cursor_bytes(&image, header.e_phoff);
	module->start = UINT64_MAX;
	Elf64_Phdr segment;
	for (unsigned i = 0; i < header.e_phnum && elf_take_segment(&image, snapshot->word_size, &segment); i++) {
		if (segment.p_vaddr + segment.p_memsz < segment.p_vaddr)
			continue;
		vector_push(&module->segments, segment);
		if (segment.p_type != PT_LOAD)
			continue;
		module->start = min_u64(module->start, align_down(segment.p_vaddr, SMALLEST_PAGE));
		module->end = max_u64(module->end, align_up(segment.p_vaddr + segment.p_memsz, SMALLEST_PAGE));
	}
	return module->start < module->end;
}

static void read_build_id(const struct snapshot *snapshot, struct module *module)
{
	vector_each(segment, &module->segments) {
		uint8_t bytes[512];
		struct cursor notes = {.bytes = bytes, .left = min_u64(segment->p_filesz, sizeof bytes)};
		if (segment->p_type != PT_NOTE ||
		    !snapshot_read(snapshot, module->bias + segment->p_vaddr, bytes, notes.left))
			continue;
		for (struct elf_note note; elf_take_note(&notes, &note);)
			if (note.type == NT_GNU_BUILD_ID && equal(note.owner, "GNU"))
				build_id_set(&module->build_id, note.content.bytes, note.content.left);
	}
}

// A file that was only mapped to be read has one mapping; a loaded one has its data in another.
static bool is_loaded(const struct snapshot *snapshot, const struct module *module)
{
	const struct mapping *first = ranges_find(&snapshot->mappings, module->start);
	vector_each(segment, &module->segments) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W) || !segment->p_offset)
			continue;
		const struct mapping *data = ranges_find(&snapshot->mappings, module->bias + segment->p_vaddr);
		return data && data != first;
	}
	return first && first->flags & MAPPING_EXECUTE;
}

static void set_path(struct program *program, struct module *module, const char *path)
{
	size_t length = strlen(path) - (ends_with(path, " (deleted)") ? strlen(" (deleted)") : 0);
	module->path = pool_intern_part(&program->pool, path, length);
	module->name = path_base(module->path);
}

// Takes over a module whose headers have been read.
static void add_module(struct program *program, struct module *module, uint64_t bias, const char *path)
{
	module->bias = bias;
	module->start += bias;
	module->end += bias;
	bool overlaps = module->start >= module->end || program->modules.count == MAX_MODULES;
	vector_each(other, &program->modules)
		overlaps |= other->start < module->end && module->start < other->end;
	if (overlaps || !is_loaded(program->snapshot, module)) {
		module_free(module);
		return;
	}
	set_path(program, module, path);
	read_build_id(program->snapshot, module);
	vector_push(&program->modules, *module);
}

static bool read_file_headers(struct program *program, struct module *module, const char *path)
{
	AUTO(elf_file_close) struct elf_file file = {0};
	if (locate_any_build(program, path, &file) &&
	    read_headers(program->snapshot, module, (struct cursor){.bytes = file.bytes, .left = file.size}))
		return true;
	vector_free(&module->segments);
	return false;
}

static void add_mapped_module(struct program *program, const struct mapping *mapping)
{
	const struct snapshot *snapshot = program->snapshot;
	const struct extent *extent = ranges_find(&snapshot->extents, mapping->start);
	struct module module = {0};
	bool found = false;
	if (extent && extent->bytes)
		found = read_headers(snapshot, &module,
		                     (struct cursor){.bytes = extent->bytes + (mapping->start - extent->start),
		                                     .left = extent->end - mapping->start});
	else if (mapping_is_file(mapping) && !(mapping->flags & MAPPING_SHARED))
		found = read_file_headers(program, &module, mapping->path);
	if (found)
		add_module(program, &module, mapping->start - module.start,
		           mapping->start == snapshot->vdso ? "[vdso]" : mapping->path);
	else
		module_free(&module);
}

static void add_unseen_executable(struct program *program)
{
	AUTO(elf_file_close) struct elf_file file = {0};
	struct module module = {0};
	if (elf_file_open(&file, program->paths->executable, &program->pool) &&
	    read_headers(program->snapshot, &module, (struct cursor){.bytes = file.bytes, .left = file.size}))
		add_module(program, &module,
		           align_down(program->snapshot->program_headers, SMALLEST_PAGE) - module.start,
		           program->paths->executable);
	else
		module_free(&module);
}

static void find_executable(struct program *program)
{
	ranges_sort(&program->modules);
	program->executable = program_module_at(program, program->snapshot->program_headers);
}

static uint64_t first_link_map(struct program *program)
{
	const struct snapshot *snapshot = program->snapshot;
	uint64_t word = snapshot->word_size;
	vector_each(module, &program->modules) {
		const Elf64_Phdr *dynamic = module_segment(module, PT_DYNAMIC);
		for (unsigned i = 0; dynamic && i < MAX_DYNAMIC_ENTRIES; i++) {
			uint64_t entry = module->bias + dynamic->p_vaddr + 2 * word * i;
			uint64_t tag = snapshot_word(snapshot, entry),
				 value = snapshot_word(snapshot, entry + word);
			if (tag == DT_NULL)
				break;
			if (tag == DT_DEBUG && value)
				return snapshot_word(snapshot, value + word); // r_debug.r_map
		}
	}
	return 0;
}

// A link map begins with the bias, the path, the dynamic section and the next one.
static void read_link_maps(struct program *program, u64_vector *ret)
{
	const struct snapshot *snapshot = program->snapshot;
	uint64_t word = snapshot->word_size;
	struct map seen = {0};
	for (uint64_t map = first_link_map(program); map && !map_get(&seen, map) && ret->count < MAX_MODULES;
	     map = snapshot_word(snapshot, map + 3 * word)) {
		map_put(&seen, map, 1);
		vector_push(ret, map);
		char path[PATH_MAX];
		if (!program_read_string(program, snapshot_word(snapshot, map + word), path, sizeof path) ||
		    !path[0])
			continue;
		struct module unseen = {0},
			      *known = program_module_at(program, snapshot_word(snapshot, map + 2 * word));
		if (known && !known->path[0])
			set_path(program, known, path);
		if (!known && read_file_headers(program, &unseen, path)) {
			add_module(program, &unseen, snapshot_word(snapshot, map), path);
			find_executable(program);
		}
	}
	map_free(&seen);
}

typedef VECTOR(struct module *) module_list;

/** Appends the modules in the loader's order. */
static void match_link_maps(struct program *program, const u64_vector *maps, module_list *ret)
{
	const struct snapshot *snapshot = program->snapshot;
	vector_each(map, maps) {
		uint64_t dynamic = snapshot_word(snapshot, *map + 2 * (uint64_t)snapshot->word_size);
		struct module *module = program_module_at(program, dynamic);
		if (module && !module->link_map) {
			module->link_map = *map;
			vector_push(ret, module);
		}
	}
	// When the loader was run by hand, the kernel took it for the executable.
	if (ret->count && program->executable && starts_with(program->executable->name, "ld-"))
		program->executable = ret->items[0];
}

struct error *modules_discover(struct program *program)
{
	vector_each(mapping, &program->snapshot->mappings)
		if (!mapping->file_offset && (mapping->path[0] || !program->snapshot->lists_files ||
		                              mapping->start == program->snapshot->vdso))
			add_mapped_module(program, mapping);
	find_executable(program);
	if (!program->executable && program->paths->executable) {
		add_unseen_executable(program);
		find_executable(program);
	}
	u64_vector maps = {0};
	read_link_maps(program, &maps);
	module_list loaded = {0};
	match_link_maps(program, &maps, &loaded);
	vector_free(&maps);
	if (program->executable)
		program->executable->is_executable = true;
	vector_each(module, &program->modules)
		if (!program->paths->store || !module_store_supply(program->paths->store, program, module))
			locate_files(program, module);
	modules_assign_tls(program, loaded.items, loaded.count);
	vector_free(&loaded);
	return locate_check_executable(program);
}
