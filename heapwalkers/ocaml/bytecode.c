// Lists the modules of a bytecode program. They are blocks in one table, and the program's file says which is
// where. That file ends with its sections, a table of their names and sizes, their number, and a magic.
#include "base/text.h"
#include "heapwalkers/ocaml/ocaml.h"

#include <limits.h>

enum { TRAILER_SIZE = 16, ENTRY_SIZE = 8, MAX_TREE_NODES = 1 << 20 };
enum { TREE_LEFT, TREE_KEY, TREE_VALUE, TREE_RIGHT };

static uint32_t big_endian(const uint8_t *bytes)
{
	return __builtin_bswap32(load_number(bytes, 4));
}

static const struct datum *read_section(struct ocaml *ocaml, const byte_vector *file, const char *name)
{
	AUTO_FREE char *magic = string_format("Caml1999X%s", ocaml->version->files.number);
	if (file->count < TRAILER_SIZE ||
	    memcmp(file->items + file->count - strlen(magic), magic, strlen(magic)) != 0)
		return NULL;
	uint64_t entry = file->count - TRAILER_SIZE,
		 table_size = (uint64_t)big_endian(file->items + entry) * ENTRY_SIZE;
	if (table_size > entry)
		return NULL;
	for (uint64_t table = entry - table_size, end = table; entry > table;) {
		entry -= ENTRY_SIZE;
		uint64_t size = big_endian(file->items + entry + 4);
		if (size > end)
			return NULL;
		if (memcmp(file->items + entry, name, 4) == 0)
			return datum_read(&ocaml->catalog.pool, &(struct input){.next = file->items + end - size,
			                                                        .end = file->items + end});
		end -= size;
	}
	return NULL;
}

// The table is a Map from identifiers to places. Those that are not modules are the predefined exceptions.
static void add_units(struct ocaml *ocaml, const struct datum *tree, uint64_t count)
{
	int module_tag = ocaml->version->has_domains ? 0 : IDENTIFIER_GLOBAL;
	VECTOR(const struct datum *) nodes = {0};
	vector_push(&nodes, tree);
	for (size_t next = 0; next < nodes.count && next < MAX_TREE_NODES; next++) {
		const struct datum *node = nodes.items[next], *key = datum_at(node, TREE_KEY);
		uint64_t place = datum_number(datum_at(node, TREE_VALUE));
		if (!key)
			continue;
		vector_push(&nodes, datum_at(node, TREE_LEFT));
		vector_push(&nodes, datum_at(node, TREE_RIGHT));
		if (datum_tag(key) == module_tag && place < count)
			vector_push(&ocaml->units,
			            (struct linked_unit){
					    .unit = catalog_add_unit(&ocaml->catalog, identifier_name(key)),
					    .block = ocaml_field(ocaml, ocaml->global_data, place)});
	}
	vector_free(&nodes);
}

static bool read_program(struct ocaml *ocaml, const char *path)
{
	byte_vector file = {0};
	bool is_read = catalog_read_file(catalog_local_path(&ocaml->catalog, path), &file);
	const struct datum *symbols = is_read ? read_section(ocaml, &file, "SYMB") : NULL;
	uint64_t count = datum_number(datum_at(symbols, 0)),
		 size = header_fields(ocaml_header(ocaml, ocaml->global_data));
	// The table grows, by a step of 256, only when more code is loaded.
	bool fits = count == size || (count < size && size % 256 == 0);
	if (fits) {
		ocaml->catalog.program_path = pool_intern(&ocaml->catalog.pool, path);
		catalog_add_interfaces(&ocaml->catalog, read_section(ocaml, &file, "CRCS"));
		add_units(ocaml, datum_at(symbols, 1), count);
	}
	vector_free(&file);
	return fits;
}

static bool read_program_named(struct ocaml *ocaml, const char *name)
{
	if (read_program(ocaml, name))
		return true;
	vector_each(folder, &ocaml->heap->program->paths->debug_dirs) {
		AUTO_FREE char *path = string_format("%s/%s", *folder, path_base(name));
		if (read_program(ocaml, path))
			return true;
	}
	return false;
}

void ocaml_find_bytecode_units(struct ocaml *ocaml)
{
	bool is_found = read_program(ocaml, ocaml->runtime->path); // as linked with -custom
	u64_vector roots = {0};
	ocaml_global_roots(ocaml, &roots);
	vector_each(root, &roots) { // Sys.argv is one of them
		char name[PATH_MAX];
		uint64_t length, first = ocaml_field(ocaml, ocaml_word(ocaml, *root), 0);
		if (!is_found && ocaml_read_string(ocaml, first, name, sizeof name, &length))
			is_found = read_program_named(ocaml, name);
	}
	vector_free(&roots);
	if (!is_found)
		journal_warn(ocaml->heap->journal,
		             "the OCaml program's bytecode file was not found, so its modules have no "
		             "names; give --debug-dir with the folder that holds it");
}
