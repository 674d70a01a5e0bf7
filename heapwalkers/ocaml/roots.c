// The roots in the runtime's own tables: values that C code has registered, and finalisers.
#include "base/text.h"
#include "heapwalkers/ocaml/ocaml.h"

// Places in words: in a skip list's entry, a named value, a table of finalisers, and a batch of those that are due.
enum { ENTRY_CELL, ENTRY_NEXT = 2 };
enum { NAMED_NEXT = 1, NAMED_NAME, NAMED_BUCKETS = 13 };
enum { TABLE_ITEMS, TABLE_COUNT = 2, FINALISER_WORDS = 3 };
enum { BATCH_NEXT, BATCH_COUNT, BATCH_ITEMS };
enum { DOMAIN_FIRST_TABLE, DOMAIN_LAST_TABLE = 5, DOMAIN_BATCHES = 10 };

enum { MAX_NAME = 200 };

static void list_entries(struct ocaml *ocaml, u64_vector *ret)
{
	static const char *const lists[] = {"caml_global_roots", "caml_global_roots_young",
	                                    "caml_global_roots_old"};
	AUTO_MAP seen = {0};
	for (size_t i = 0; i < LENGTH(lists); i++)
		for (uint64_t entry = ocaml_variable(ocaml, lists[i]); ocaml_is_new(&seen, entry);
		     entry = ocaml_field(ocaml, entry, ENTRY_NEXT))
			vector_push(ret, entry);
}

void ocaml_global_roots(struct ocaml *ocaml, u64_vector *ret)
{
	list_entries(ocaml, ret);
	vector_each(entry, ret)
		*entry = ocaml_field(ocaml, *entry, ENTRY_CELL);
}

// An entry points into the block that has the value, but does not own that block.
static void add_entry(struct ocaml *ocaml, uint64_t entry)
{
	uint32_t object = ocaml_foreign_object(ocaml, entry);
	if (object == NO_OBJECT || heaps_is_mapping(ocaml->heap->all, object))
		return;
	notes_set_type(ocaml->notes, object, notes_type(ocaml->notes, "OCaml global root"));
	notes_set_precise(ocaml->notes, object);
	notes_add_weak_reference(ocaml->notes, object, ENTRY_CELL * WORD,
	                         ocaml_foreign_object(ocaml, ocaml_field(ocaml, entry, ENTRY_CELL)));
	notes_add_reference(ocaml->notes, object, ENTRY_NEXT * WORD,
	                    ocaml_foreign_object(ocaml, ocaml_field(ocaml, entry, ENTRY_NEXT)));
}

/** Gives the names of the registered values that the runtime itself keeps in malloc blocks, by their addresses. */
static void name_runtime_cells(struct ocaml *ocaml, struct map *names)
{
	uint64_t table = ocaml_symbol(ocaml, "named_value_table");
	for (unsigned i = 0; table && i < NAMED_BUCKETS; i++) {
		char name[MAX_NAME];
		for (uint64_t cell = ocaml_field(ocaml, table, i);
		     !map_get(names, cell) &&
		     program_read_string(ocaml->heap->program, cell + NAMED_NAME * WORD, name, sizeof name);
		     cell = ocaml_field(ocaml, cell, NAMED_NEXT))
			map_put_pointer(names, cell, pool_format(&ocaml->heap->pool, "Callback.register %s", name));
	}
	vector_each(domain, &ocaml->domains)
		if (ocaml->version->has_domains)
			map_put_pointer(names, domain->state + STATE5_LOCAL_STORAGE * WORD, "Domain.DLS");
}

static void add_global_root(struct ocaml *ocaml, uint64_t cell, const char *name, uint32_t unnamed)
{
	struct program *program = ocaml->heap->program;
	uint32_t object = ocaml_object(ocaml, ocaml_word(ocaml, cell)), holder = ocaml_foreign_object(ocaml, cell);
	const struct symbol *symbol = program_symbol_at(program, cell);
	struct root root = {name, ROOT_RUNTIME, RANK_GLOBAL, .address = cell};
	if (symbol)
		root = (struct root){program_demangle(program, symbol->name), ROOT_GLOBAL, RANK_GLOBAL,
		                     program_module_at(program, cell)->name, .address = cell};
	// Within a malloc block, the value belongs to whoever has that block. It lives even if nobody does.
	if (!root.name && holder != NO_OBJECT)
		notes_add_reference(ocaml->notes, holder, cell - ocaml->heap->all->objects.starts[holder], object);
	if (object != NO_OBJECT)
		notes_add_root_reference(ocaml->notes, root.name ? notes_add_root(ocaml->notes, root) : unnamed,
		                         NULL, object);
}

static void add_global_roots(struct ocaml *ocaml)
{
	uint32_t unnamed =
		notes_add_root(ocaml->notes, (struct root){"OCaml global roots", ROOT_RUNTIME, RANK_RAW});
	AUTO_MAP names = {0};
	name_runtime_cells(ocaml, &names);
	u64_vector entries = {0};
	list_entries(ocaml, &entries);
	vector_each(entry, &entries) {
		uint64_t cell = ocaml_field(ocaml, *entry, ENTRY_CELL);
		add_entry(ocaml, *entry);
		if (ocaml_word(ocaml, cell) != ocaml->global_data)
			add_global_root(ocaml, cell, map_get_pointer(&names, cell), unnamed);
	}
	vector_free(&entries);
}

/** A finaliser is a function and a value. It keeps the value only once it is due. */
static void add_finalisers(struct ocaml *ocaml, uint32_t root, uint64_t items, uint64_t count, bool are_due)
{
	uint64_t function;
	for (uint64_t i = 0;
	     i < count && reader_word(&ocaml->reader, items + i * FINALISER_WORDS * WORD, &function) && function;
	     i++) {
		notes_add_root_reference(ocaml->notes, root, NULL, ocaml_object(ocaml, function));
		if (are_due)
			notes_add_root_reference(
				ocaml->notes, root, NULL,
				ocaml_object(ocaml, ocaml_field(ocaml, items, i * FINALISER_WORDS + 1)));
	}
}

static void add_finaliser_tables(struct ocaml *ocaml, uint32_t root, uint64_t first, uint64_t last, uint64_t batch)
{
	add_finalisers(ocaml, root, ocaml_field(ocaml, first, TABLE_ITEMS), ocaml_field(ocaml, first, TABLE_COUNT),
	               false);
	add_finalisers(ocaml, root, ocaml_field(ocaml, last, TABLE_ITEMS), ocaml_field(ocaml, last, TABLE_COUNT),
	               false);
	AUTO_MAP seen = {0};
	for (; ocaml_is_new(&seen, batch); batch = ocaml_field(ocaml, batch, BATCH_NEXT))
		add_finalisers(ocaml, root, batch + BATCH_ITEMS * WORD,
		               (uint32_t)ocaml_field(ocaml, batch, BATCH_COUNT), true);
}

void ocaml_add_runtime_roots(struct ocaml *ocaml)
{
	add_global_roots(ocaml);
	uint32_t root = notes_add_root(ocaml->notes, (struct root){"Gc.finalise", ROOT_RUNTIME, RANK_LOCAL, "Gc"});
	vector_each(domain, &ocaml->domains) {
		uint64_t tables = ocaml_field(ocaml, domain->state, STATE5_FINALISERS);
		if (ocaml->version->has_domains)
			add_finaliser_tables(ocaml, root, tables + DOMAIN_FIRST_TABLE * WORD,
			                     tables + DOMAIN_LAST_TABLE * WORD,
			                     ocaml_field(ocaml, tables, DOMAIN_BATCHES));
		else
			add_finaliser_tables(ocaml, root, ocaml_symbol(ocaml, "finalisable_first"),
			                     ocaml_symbol(ocaml, "finalisable_last"),
			                     ocaml_variable(ocaml, "to_do_hd"));
	}
}
