#include "debuginfo/dwarf_index.h"

#include "base/text.h"
#include "debuginfo/location.h"
#include "debuginfo/template_names.h"

struct pending_unit {
	Dwarf_Die die;
	enum language language;
};

/** A named type or typedef, which waits until all names are complete. */
struct definition {
	uint64_t record_size; // 0 unless it is, or names, a struct or a union
	uint32_t scope, line;
};

struct indexer {
	struct module *module;
	struct dwarf_index *index;
	enum language language;
	VECTOR(struct pending_unit) imports;
	VECTOR(struct definition) definitions;
	fixed_piece_vector pieces;
};

static uint32_t add_scope(struct indexer *indexer, Dwarf_Die *die, int tag, uint32_t parent)
{
	struct dwarf_index *index = indexer->index;
	struct scope scope = {.entry = die->addr, .unit = die->cu, .parent = parent, .owner = parent, .tag = tag};
	if (tag == DW_TAG_subprogram) { // named only if someone asks
		scope.key = (uintptr_t)die->addr;
	} else {
		if (dwarf_hasattr(die, DW_AT_specification)) {
			Dwarf_Die declaration = die_declaration(die);
			scope.owner = index->scopes.items[dwarf_index_scope_at(index, &declaration)].owner;
		}
		if (indexer->language == LANGUAGE_C)
			scope.owner = NO_SCOPE;
		scope.name = dwarf_diename(die);
		scope.is_name_partial = dwarf_hasattr(die, DW_AT_signature);
	}
	vector_push(&index->scopes, scope);
	vector_last(&index->units)->count++;
	return index->scopes.count - 1;
}

static void add_definition(struct indexer *indexer, Dwarf_Die *die, uint32_t number, uint64_t record_size)
{
	vector_push(&indexer->definitions, (struct definition){.record_size = record_size,
	                                                       .scope = number,
	                                                       .line = die_number(die, DW_AT_decl_line, 0)});
}

static void index_typedef(struct indexer *indexer, Dwarf_Die *die, uint32_t parent)
{
	uint32_t number = add_scope(indexer, die, DW_TAG_typedef, parent);
	indexer->index->scopes.items[number].last = die->addr;
	if (!indexer->index->scopes.items[number].name)
		return;
	Dwarf_Die target;
	uint64_t record_size = 0;
	if (die_follow(die, DW_AT_type, &target) && !dwarf_hasattr(&target, DW_AT_name) &&
	    (is_record_tag(dwarf_tag(&target)) || dwarf_tag(&target) == DW_TAG_enumeration_type) &&
	    !map_get(&indexer->index->typedefs, (uintptr_t)target.addr)) {
		map_put(&indexer->index->typedefs, (uintptr_t)target.addr, number);
		record_size = is_record_tag(dwarf_tag(&target)) ? die_number(&target, DW_AT_byte_size, 0) : 0;
	}
	add_definition(indexer, die, number, record_size);
}

// A definition knows more than a declaration, such as the length of an array.
static void index_external(struct dwarf_index *index, Dwarf_Die *die)
{
	const char *name = dwarf_hasattr_integrate(die, DW_AT_external) && dwarf_hasattr_integrate(die, DW_AT_type)
	                           ? die_symbol_name(die)
	                           : NULL;
	uint64_t key = name ? hash_string(name) : 0;
	if (!name || (dwarf_hasattr(die, DW_AT_declaration) && map_get(&index->externals_by_name, key)))
		return;
	vector_push(&index->externals, (struct placed){.entry = die->addr, .unit = die->cu});
	map_put(&index->externals_by_name, key, index->externals.count);
}

static void index_variable(struct indexer *indexer, Dwarf_Die *die, uint32_t scope)
{
	struct dwarf_index *index = indexer->index;
	if (!scope || index->scopes.items[scope].tag == DW_TAG_namespace)
		index_external(index, die);
	indexer->pieces.count = 0;
	location_fixed_pieces(die, &indexer->pieces);
	vector_each(piece, &indexer->pieces) {
		if (!piece->is_tls && !piece->address) // the linker dropped it
			continue;
		uint64_t start = piece->address + (piece->is_tls ? 0 : indexer->module->bias);
		vector_push(piece->is_tls ? &index->tls_variables : &index->variables,
		            (struct placed){.start = start,
		                            .end = piece->size ? start + piece->size : UINT64_MAX,
		                            .entry = die->addr,
		                            .unit = die->cu,
		                            .is_piece = piece->size});
	}
}

static void note_template_parameter(struct indexer *indexer, uint32_t number)
{
	struct scope *scope = &indexer->index->scopes.items[number];
	if (indexer->language == LANGUAGE_CXX && is_record_tag(scope->tag) && scope->name &&
	    !strchr(scope->name, '<'))
		scope->is_name_partial = true;
}

static void index_code(struct indexer *indexer, Dwarf_Die *die)
{
	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return;
	uint64_t bias = indexer->module->bias;
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start > 1)
			vector_push(&indexer->index->functions, (struct placed){.start = start + bias,
			                                                        .end = end + bias,
			                                                        .entry = die->addr,
			                                                        .unit = die->cu});
}

static const void *index_children(struct indexer *indexer, Dwarf_Die *parent, uint32_t scope, unsigned depth);

static const void *index_scope(struct indexer *indexer, Dwarf_Die *die, int tag, uint32_t parent, unsigned depth)
{
	uint32_t number = add_scope(indexer, die, tag, parent);
	if (tag != DW_TAG_namespace && indexer->index->scopes.items[number].name &&
	    !dwarf_hasattr(die, DW_AT_declaration))
		add_definition(indexer, die, number, is_record_tag(tag) ? die_number(die, DW_AT_byte_size, 0) : 0);
	bool is_flat = tag == DW_TAG_enumeration_type || (is_record_tag(tag) && indexer->language == LANGUAGE_C);
	const void *last = is_flat ? die->addr : index_children(indexer, die, number, depth + 1);
	indexer->index->scopes.items[number].last = last;
	return last;
}

// Gives the last entry visited.
static const void *index_children(struct indexer *indexer, Dwarf_Die *parent, uint32_t scope, unsigned depth)
{
	const void *last = parent->addr;
	if (depth > MAX_TYPE_DEPTH)
		return last;
	die_children_each(die, parent) {
		int tag = dwarf_tag(&die);
		Dwarf_Die imported;
		last = die.addr;
		if (is_record_tag(tag) || tag == DW_TAG_enumeration_type || tag == DW_TAG_namespace) {
			last = index_scope(indexer, &die, tag, scope, depth);
		} else if (tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration)) {
			index_code(indexer, &die);
			last = index_scope(indexer, &die, tag, scope, depth);
		} else if (tag == DW_TAG_lexical_block) {
			last = index_children(indexer, &die, scope, depth + 1);
		} else if (tag == DW_TAG_variable) {
			index_variable(indexer, &die, scope);
		} else if (is_template_parameter_tag(tag)) {
			note_template_parameter(indexer, scope);
		} else if (tag == DW_TAG_typedef && !is_record_tag(indexer->index->scopes.items[scope].tag)) {
			index_typedef(indexer, &die, scope);
		} else if (tag == DW_TAG_imported_unit && die_follow(&die, DW_AT_import, &imported)) {
			vector_push(&indexer->imports,
			            (struct pending_unit){.die = imported, .language = indexer->language});
		}
	}
	return last;
}

static enum language language_of(Dwarf_Die *unit, enum language otherwise)
{
	switch (dwarf_srclang(unit)) {
	case -1:
		return otherwise;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case 0x2a: // C++17 and C++20, which older headers lack
	case 0x2b:
		return LANGUAGE_CXX;
	default:
		return LANGUAGE_C;
	}
}

// A unit that dwz made has no language of its own, and takes that of the first to import it.
static void index_with_imports(struct indexer *indexer, Dwarf_Die *first)
{
	struct dwarf_index *index = indexer->index;
	vector_push(&indexer->imports, (struct pending_unit){.die = *first, .language = indexer->language});
	while (indexer->imports.count) {
		struct pending_unit unit = vector_pop(&indexer->imports);
		if (dwarf_index_unit(index, &unit.die))
			continue;
		indexer->language = language_of(&unit.die, unit.language);
		vector_push(&index->units,
		            (struct indexed_unit){.first = index->scopes.count, .language = indexer->language});
		map_put(&index->units_by_handle, (uintptr_t)unit.die.cu, index->units.count);
		index_children(indexer, &unit.die, NO_SCOPE, 0);
	}
}

// Beside the unit that the skeleton stands for, a .dwo file may have type units.
static void index_split_units(struct indexer *indexer, Dwarf_Die *skeleton, Dwarf_Die *split)
{
	struct dwarf_index *index = indexer->index;
	Dwarf *dwarf = split_units_open(indexer->module, skeleton, split, &index->joined_dwos);
	if (!dwarf)
		indexer->module->debug_obstacle = "its .dwo files are missing, or packed in a .dwp that needs "
						  "elfutils 0.191; put them beside the binary";
	if (dwarf && split->cu && dwarf == dwarf_cu_getdwarf(split->cu) && dwarf_index_unit(index, split))
		return; // a .dwp, which holds them all
	size_t first = index->units.count;
	Dwarf_Die die;
	for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
		if (die.cu)
			index_with_imports(indexer, &die);
	for (size_t i = first; (!split->cu || dwarf != dwarf_cu_getdwarf(split->cu)) && i < index->units.count;
	     i++) {
		index->units.items[i].skeleton = skeleton->addr;
		index->units.items[i].skeleton_unit = skeleton->cu;
	}
}

static void index_units(struct indexer *indexer, bool partial_ones)
{
	Dwarf_Die die, split;
	uint8_t kind;
	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(indexer->module->dwarf, unit, &unit, NULL, &kind, &die, &split) == 0;) {
		if (!die.cu || (dwarf_tag(&die) == DW_TAG_partial_unit) != partial_ones)
			continue;
		if (kind == DW_UT_skeleton)
			index_split_units(indexer, &die, &split);
		else
			index_with_imports(indexer, &die);
	}
}

static void compute_keys(struct dwarf_index *index)
{
	for (struct scope *scope = index->scopes.items + 1; scope <= vector_last(&index->scopes); scope++)
		if (scope->tag != DW_TAG_subprogram)
			scope->key = hash_pair(index->scopes.items[scope->owner].key,
			                       scope->name ? hash_string(scope->name) : 0);
}

// A header's struct is defined again in every unit that includes it; only the first of each is listed.
static void list_definitions(struct indexer *indexer)
{
	struct dwarf_index *index = indexer->index;
	AUTO_MAP distinct = {0};
	vector_each(definition, &indexer->definitions) {
		struct scope *scope = &index->scopes.items[definition->scope];
		if (!map_claim(&distinct,
		               hash_pair(scope->key, definition->record_size << 32 ^
		                                             (uint64_t)definition->line << 8 ^ scope->tag)))
			continue;
		unsigned nth = 0;
		while (nth < MAX_NAMESAKES && dwarf_index_definition(index, scope->key, nth))
			nth++;
		if (scope->tag != DW_TAG_typedef && nth < MAX_NAMESAKES)
			map_put(&index->definitions, scope->key + nth, definition->scope);
		uint64_t stem = hash_bytes(scope->name, strcspn(scope->name, "<"));
		scope->next = map_get(&index->stems, stem);
		map_put(&index->stems, stem, definition->scope);
		if (definition->record_size)
			vector_push(&index->records, (struct sized_scope){.size = definition->record_size,
			                                                  .scope = definition->scope});
	}
}

// Compilers add to the name of a static with dots: `count.0`, `parse.count`, `count.lto_priv.0`.
static bool is_symbol_of(const char *symbol, Dwarf_Die *variable)
{
	const char *name = die_symbol_name(variable);
	size_t length = name ? strlen(name) : 0;
	for (const char *at = symbol; length && (at = strstr(at, name)); at++)
		if (starts_with(symbol, "_Z") ||
		    ((at == symbol || at[-1] == '.') && (!at[length] || at[length] == '.')))
			return true;
	return false;
}

// A thread-local that the linker dropped is left at offset 0, where a real one lies too. The symbol tells which.
static void forget_dropped_thread_locals(struct module *module)
{
	placed_vector *variables = &module->index->tls_variables;
	size_t rivals = 0, kept = 0;
	vector_each(variable, variables)
		rivals += !variable->start;
	if (!rivals)
		return;
	module_symbols(module);
	const struct symbol *symbol = ranges_find(&module->tls_symbols, 0);
	vector_each(variable, variables) {
		Dwarf_Die die = die_at(variable->entry, variable->unit);
		if (variable->start || (symbol ? is_symbol_of(symbol->name, &die) : rivals == 1))
			variables->items[kept++] = *variable;
	}
	variables->count = kept;
}

static bool mentions_a_type(Dwarf_Die *function)
{
	if (dwarf_hasattr_integrate(function, DW_AT_type) || dwarf_hasattr_integrate(function, DW_AT_prototyped))
		return true;
	die_children_each(child, function)
		if (!is_template_parameter_tag(dwarf_tag(&child)) && dwarf_hasattr_integrate(&child, DW_AT_type))
			return true;
	return false;
}

// With -g1 and the like there are functions and lines, but no types. A few may still come from a static library.
static bool has_types(const struct dwarf_index *index)
{
	enum { SAMPLED_FUNCTIONS = 256, LEAST_PERCENT = 10 };
	size_t sampled = min_u64(index->functions.count, SAMPLED_FUNCTIONS), typed = 0;
	for (size_t i = 0; i < sampled; i++) {
		const struct placed *function = &index->functions.items[i * index->functions.count / sampled];
		Dwarf_Die die = die_at(function->entry, function->unit);
		typed += mentions_a_type(&die);
	}
	return sampled ? percent_of(typed, sampled) >= LEAST_PERCENT : index->records.count;
}

static int compare_records(const void *left, const void *right)
{
	const struct sized_scope *a = left, *b = right;
	return a->size != b->size ? COMPARE(a->size, b->size) : COMPARE(a->scope, b->scope);
}

static int compare_placed(const void *left, const void *right)
{
	const struct placed *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

static void bound_variables(placed_vector *variables)
{
	vector_sort(variables, compare_placed);
	size_t kept = 0;
	vector_each(variable, variables) {
		if (kept && variables->items[kept - 1].start == variable->start)
			continue;
		if (kept)
			variables->items[kept - 1].end = min_u64(variables->items[kept - 1].end, variable->start);
		variables->items[kept++] = *variable;
	}
	variables->count = kept;
}

void dwarf_index_build(struct module *module)
{
	if (!module->dwarf)
		return;
	struct dwarf_index *index = module->index = NEW(struct dwarf_index);
	struct indexer indexer = {.module = module, .index = index};
	vector_push(&index->scopes, (struct scope){0});
	index_units(&indexer, false);
	index_units(&indexer, true);
	template_names_complete(index);
	compute_keys(index);
	list_definitions(&indexer);
	forget_dropped_thread_locals(module);
	vector_sort(&index->records, compare_records);
	ranges_make_disjoint(&index->functions);
	bound_variables(&index->variables);
	bound_variables(&index->tls_variables);
	module->has_types = has_types(index);
	vector_free(&indexer.imports);
	vector_free(&indexer.definitions);
	vector_free(&indexer.pieces);
}

void dwarf_index_destroy(struct dwarf_index *index)
{
	if (!index)
		return;
	vector_free(&index->scopes);
	vector_free(&index->units);
	vector_free(&index->records);
	vector_free(&index->functions);
	vector_free(&index->variables);
	vector_free(&index->tls_variables);
	map_free(&index->units_by_handle);
	map_free(&index->definitions);
	map_free(&index->stems);
	map_free(&index->typedefs);
	vector_free(&index->externals);
	map_free(&index->externals_by_name);
	split_units_close(&index->joined_dwos);
	pool_free(&index->pool);
	free(index);
}
