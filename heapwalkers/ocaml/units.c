// Lists the compilation units of a native program. The linker leaves their names and digests in a marshalled
// table, and each library that Dynlink can load has such a table of its own.
#include "base/text.h"
#include "heapwalkers/ocaml/ocaml.h"

enum { MARSHAL_HEADER_SIZE = 20, MAX_TABLE_SIZE = 1 << 26 };
enum { LINKED_NAME, LINKED_INTERFACE, LINKED_CODE, LINKED_SYMBOLS };
enum { PLUGIN_NAME, PLUGIN_CODE, PLUGIN_INTERFACES, PLUGIN_SYMBOLS = 4 };

static const struct datum *read_table(struct ocaml *ocaml, uint64_t address)
{
	uint32_t header[2];
	if (!address || !program_read(ocaml->heap->program, address, header, sizeof header))
		return NULL;
	size_t size = MARSHAL_HEADER_SIZE + min_u64(__builtin_bswap32(header[1]), MAX_TABLE_SIZE);
	AUTO_FREE uint8_t *bytes = NEW_ARRAY(uint8_t, size);
	// Page by page, since a snapshot may have some of them and leave the rest to the file.
	for (size_t done = 0, part; done < size; done += part) {
		part = min_u64(size - done, SMALLEST_PAGE - (address + done) % SMALLEST_PAGE);
		if (!program_read(ocaml->heap->program, address + done, bytes + done, part))
			return NULL;
	}
	return datum_read(&ocaml->catalog.pool, &(struct input){.next = bytes, .end = bytes + size});
}

static uint64_t unit_symbol(struct module *module, const char *unit, const char *part)
{
	AUTO_FREE char *older = string_format("caml%s__%s", unit, part),
		       *newer = string_format("caml%s.%s", unit, part);
	uint64_t address = module_find_symbol(module, older);
	return address ? address : module_find_symbol(module, newer);
}

static void link_unit(struct ocaml *ocaml, struct module *module, struct ocaml_unit *unit, const char *symbol)
{
	AUTO_FREE char *block = string_format("caml%s", symbol);
	struct linked_unit linked = {.start = unit_symbol(module, symbol, "code_begin"),
	                             .end = unit_symbol(module, symbol, "code_end"),
	                             .unit = unit,
	                             .symbol = symbol,
	                             .block = module_find_symbol(module, block),
	                             .root_blocks = unit_symbol(module, symbol, "gc_roots")};
	vector_push(&ocaml->units, linked);
	vector_push(&ocaml->by_code, linked);
	ocaml_read_frame_table(ocaml, unit_symbol(module, symbol, "frametable"));
}

static void link_from_tables(struct ocaml *ocaml, const struct linker_tables *tables, int64_t index,
                             struct linked_unit linked)
{
	linked.start = ocaml_field(ocaml, tables->code, 2 * index);
	linked.end = ocaml_field(ocaml, tables->code, 2 * index + 1);
	linked.root_blocks = index < 0 ? 0 : ocaml_field(ocaml, tables->roots, index);
	linked.block = ocaml_word(ocaml, linked.root_blocks);
	vector_push(&ocaml->units, linked);
	vector_push(&ocaml->by_code, linked);
	ocaml_read_frame_table(ocaml, ocaml_field(ocaml, tables->frames, index));
}

static struct ocaml_unit *add_unit(struct ocaml *ocaml, const struct datum *entry)
{
	struct ocaml_unit *unit = catalog_add_unit(&ocaml->catalog, datum_text(datum_at(entry, LINKED_NAME)));
	unit->interface_digest = datum_at(datum_at(entry, LINKED_INTERFACE), 0);
	unit->code_digest = datum_at(datum_at(entry, LINKED_CODE), 0);
	return unit;
}

static void add_stripped_units(struct ocaml *ocaml, const struct datum *table)
{
	int64_t count = 0, index = 0;
	datum_each(entry, table)
		count += (int64_t)datum_length(datum_at(entry, LINKED_SYMBOLS));
	struct linker_tables tables = ocaml_find_linker_tables(ocaml, ocaml->unit_table, count);
	if (!tables.roots)
		return;
	datum_each(entry, table) {
		struct ocaml_unit *unit = add_unit(ocaml, entry);
		datum_each(symbol, datum_at(entry, LINKED_SYMBOLS))
			link_from_tables(ocaml, &tables, index++,
			                 (struct linked_unit){.unit = unit, .symbol = datum_text(symbol)});
	}
	link_from_tables(
		ocaml, &tables, -1,
		(struct linked_unit){.unit = catalog_add_unit(&ocaml->catalog, "_startup"), .symbol = "_startup"});
	ocaml_read_frame_table(ocaml, ocaml_word(ocaml, tables.frames - 2 * WORD));
}

static void add_linked_units(struct ocaml *ocaml, struct module *module, const struct datum *table)
{
	datum_each(entry, table) {
		struct ocaml_unit *unit = add_unit(ocaml, entry);
		datum_each(symbol, datum_at(entry, LINKED_SYMBOLS))
			link_unit(ocaml, module, unit, datum_text(symbol));
	}
	link_unit(ocaml, module, catalog_add_unit(&ocaml->catalog, "_startup"), "_startup");
}

static void add_plugin_units(struct ocaml *ocaml, struct module *module, const struct datum *header)
{
	datum_each(entry, datum_at(header, 1)) {
		catalog_add_interfaces(&ocaml->catalog, datum_at(entry, PLUGIN_INTERFACES));
		struct ocaml_unit *unit =
			catalog_add_unit(&ocaml->catalog, datum_text(datum_at(entry, PLUGIN_NAME)));
		unit->code_digest = datum_at(entry, PLUGIN_CODE);
		datum_each(symbol, datum_at(entry, PLUGIN_SYMBOLS))
			link_unit(ocaml, module, unit, datum_text(symbol));
	}
	if (header)
		link_unit(ocaml, module, catalog_add_unit(&ocaml->catalog, "_startup"), "_shared_startup");
}

void ocaml_find_native_units(struct ocaml *ocaml)
{
	struct program *program = ocaml->heap->program;
	struct module *linked = program_module_at(program, ocaml->unit_table);
	if (linked) {
		ocaml->catalog.program_path = linked->path;
		const struct datum *table = read_table(ocaml, ocaml->unit_table);
		if (ocaml->is_stripped)
			add_stripped_units(ocaml, table);
		else
			add_linked_units(ocaml, linked, table);
	}
	vector_each(module, &program->modules)
		if (!module_is_system(module))
			add_plugin_units(ocaml, module,
			                 read_table(ocaml, module_find_symbol(module, "caml_plugin_header")));
	ocaml_read_frame_table(ocaml, unit_symbol(ocaml->runtime, "_system", "frametable"));
	ranges_make_disjoint(&ocaml->by_code);
	ranges_make_disjoint(&ocaml->descriptors);
	if (ocaml->is_stripped)
		ocaml_read_function_bounds(ocaml);
}
