// The roots in the runtime's own tables: the values that C code has registered.
#include "base/text.h"
#include "heapwalkers/common/search.h"
#include "heapwalkers/ocaml/ocaml.h"

// Places in words: in a skip list's entry, and in a named value.
enum { ENTRY_CELL, ENTRY_DATA, ENTRY_NEXT };
enum { NAMED_NEXT = 1, NAMED_NAME, NAMED_BUCKETS = 13 };

enum { MAX_NAME = 200 };

static void add_list(struct ocaml *ocaml, uint64_t entry, struct map *seen, u64_vector *ret)
{
	for (; ocaml_is_new(seen, entry); entry = ocaml_field(ocaml, entry, ENTRY_NEXT))
		vector_push(ret, entry);
}

// The runtime's other skip lists have data in their entries. Those of this kind are sorted by the cells' addresses.
static bool is_list_of_roots(struct ocaml *ocaml, uint64_t entry)
{
	bool holds_block = false;
	for (uint64_t last = 0; entry; entry = ocaml_field(ocaml, entry, ENTRY_NEXT)) {
		uint64_t cell = ocaml_field(ocaml, entry, ENTRY_CELL);
		if (ocaml_foreign_block(ocaml, entry) == NO_OBJECT || ocaml_field(ocaml, entry, ENTRY_DATA) ||
		    cell <= last || cell % WORD)
			return false;
		holds_block |= ocaml_object(ocaml, ocaml_word(ocaml, cell)) != NO_OBJECT;
		last = cell;
	}
	return holds_block;
}

static void list_entries(struct ocaml *ocaml, u64_vector *ret)
{
	static const char *const lists[] = {"caml_global_roots", "caml_global_roots_young",
	                                    "caml_global_roots_old"};
	AUTO_MAP seen = {0};
	for (size_t i = 0; i < LENGTH(lists); i++)
		add_list(ocaml, ocaml_variable(ocaml, lists[i]), &seen, ret);
	struct range statics = ocaml->is_stripped ? module_statics(ocaml->runtime) : (struct range){0};
	for (struct word_cursor word = {.snapshot = ocaml->heap->snapshot, .rest = statics};
	     word_cursor_next(&word);)
		if (!map_get(&seen, word.value) && is_list_of_roots(ocaml, word.value))
			add_list(ocaml, word.value, &seen, ret);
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
	notes_set_type(ocaml->notes, object, notes_builtin_type(ocaml->notes, "OCaml global root"));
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
			map_put_pointer(names, domain->state + ocaml->version->domain.local_storage * WORD,
			                "Domain.DLS");
}

static void add_global_root(struct ocaml *ocaml, uint64_t cell, const char *name, uint32_t unnamed)
{
	struct program *program = ocaml->heap->program;
	uint32_t object = ocaml_object(ocaml, ocaml_word(ocaml, cell)), holder = ocaml_foreign_object(ocaml, cell);
	const struct symbol *symbol = program_symbol_at(program, cell);
	struct root root = {.name = name, .kind = ROOT_RUNTIME, .rank = RANK_GLOBAL, .address = cell};
	if (symbol)
		root = (struct root){.name = program_demangle(program, symbol->name),
		                     .kind = ROOT_GLOBAL,
		                     .rank = RANK_GLOBAL,
		                     .module = program_module_at(program, cell)->name,
		                     .address = cell};
	// Within a malloc block, the value belongs to whoever has that block. It lives even if nobody does.
	if (!root.name && holder != NO_OBJECT)
		notes_add_reference(ocaml->notes, holder, cell - block_start(&ocaml->heap->all->objects, holder),
		                    object);
	if (object != NO_OBJECT)
		notes_add_root_reference(ocaml->notes, root.name ? notes_add_root(ocaml->notes, root) : unnamed,
		                         NULL, object);
}

void ocaml_add_global_roots(struct ocaml *ocaml)
{
	uint32_t unnamed = notes_add_root(
		ocaml->notes, (struct root){.name = "OCaml global roots", .kind = ROOT_RUNTIME, .rank = RANK_RAW});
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
