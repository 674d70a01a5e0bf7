#include "debuginfo/dwarf_index.h"

#include "base/text.h"
#include "debuginfo/location.h"
#include "debuginfo/type_names.h"

struct pending_unit {
	Dwarf_Die die;
	enum language language;
};

struct indexer {
	struct module *module;
	struct dwarf_index *index;
	enum language language;
	VECTOR(struct pending_unit) imports;
	struct map distinct; // name, size and line of each definition seen
};

static const struct indexed_unit *unit_of(const struct dwarf_index *index, const Dwarf_Die *die)
{
	uint64_t number = map_get(&index->units_by_handle, (uintptr_t)die->cu);
	return number ? &index->units.items[number - 1] : NULL;
}

enum language dwarf_index_language(const struct dwarf_index *index, const Dwarf_Die *die)
{
	const struct indexed_unit *unit = unit_of(index, die);
	return unit ? unit->language : LANGUAGE_C;
}

uint32_t dwarf_index_scope_at(const struct dwarf_index *index, const Dwarf_Die *die)
{
	const struct indexed_unit *unit = unit_of(index, die);
	if (!unit)
		return NO_SCOPE;
	const struct scope *scopes = index->scopes.items;
	uint32_t low = unit->first, high = unit->first + unit->count;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if ((uintptr_t)scopes[middle].entry <= (uintptr_t)die->addr)
			low = middle + 1;
		else
			high = middle;
	}
	uint32_t scope = low > unit->first ? low - 1 : NO_SCOPE;
	while (scope && scopes[scope].last && (uintptr_t)scopes[scope].last < (uintptr_t)die->addr)
		scope = scopes[scope].parent;
	return scope;
}

static uint32_t add_scope(struct indexer *indexer, Dwarf_Die *die, int tag, uint32_t parent)
{
	struct dwarf_index *index = indexer->index;
	struct scope scope = {die->addr, die->cu, .parent = parent, .owner = parent, .tag = tag};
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
		scope.key = hash_pair(index->scopes.items[scope.owner].key,
		                      scope.name ? hash_bytes(scope.name, strlen(scope.name)) : 0);
	}
	vector_push(&index->scopes, scope);
	vector_last(&index->units)->count++;
	return index->scopes.count - 1;
}

// A header's struct is defined again in every unit that includes it; only the first of each is listed.
static void add_definition(struct indexer *indexer, Dwarf_Die *die, uint32_t number, uint64_t record_size)
{
	struct dwarf_index *index = indexer->index;
	struct scope *scope = &index->scopes.items[number];
	uint64_t identity =
		hash_pair(scope->key, record_size << 32 ^ die_number(die, DW_AT_decl_line, 0) << 8 ^ scope->tag);
	if (map_get(&indexer->distinct, identity))
		return;
	map_put(&indexer->distinct, identity, 1);
	if (scope->tag != DW_TAG_typedef && !map_get(&index->definitions, scope->key))
		map_put(&index->definitions, scope->key, number);
	uint64_t stem = hash_bytes(scope->name, strcspn(scope->name, "<"));
	scope->next = map_get(&index->stems, stem);
	map_put(&index->stems, stem, number);
	if (record_size)
		vector_push(&index->records, (struct sized_scope){record_size, number});
}

static bool is_record_tag(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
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

static void index_variable(struct indexer *indexer, Dwarf_Die *die)
{
	uint64_t address;
	bool is_tls;
	if (!location_is_fixed(die, &address, &is_tls))
		return;
	if (is_tls)
		vector_push(&indexer->index->tls_variables, (struct placed){address, 0, die->addr, die->cu});
	else if (address) // else the linker dropped it
		vector_push(&indexer->index->variables,
		            (struct placed){address + indexer->module->bias, 0, die->addr, die->cu});
}

static void index_code(struct indexer *indexer, Dwarf_Die *die)
{
	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return;
	uint64_t bias = indexer->module->bias;
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start > 1)
			vector_push(&indexer->index->functions,
			            (struct placed){start + bias, end + bias, die->addr, die->cu});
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
			index_variable(indexer, &die);
		} else if (tag == DW_TAG_typedef && !is_record_tag(indexer->index->scopes.items[scope].tag)) {
			index_typedef(indexer, &die, scope);
		} else if (tag == DW_TAG_imported_unit && die_follow(&die, DW_AT_import, &imported)) {
			vector_push(&indexer->imports, (struct pending_unit){imported, indexer->language});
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
	vector_push(&indexer->imports, (struct pending_unit){*first, indexer->language});
	while (indexer->imports.count) {
		struct pending_unit unit = vector_pop(&indexer->imports);
		if (unit_of(index, &unit.die))
			continue;
		indexer->language = language_of(&unit.die, unit.language);
		vector_push(&index->units, (struct indexed_unit){index->scopes.count, 0, indexer->language});
		map_put(&index->units_by_handle, (uintptr_t)unit.die.cu, index->units.count);
		index_children(indexer, &unit.die, NO_SCOPE, 0);
	}
}

static void index_units(struct indexer *indexer, bool partial_ones)
{
	struct module *module = indexer->module;
	Dwarf_Die die, split;
	uint8_t kind;
	for (Dwarf_CU *unit = NULL; dwarf_get_units(module->dwarf, unit, &unit, NULL, &kind, &die, &split) == 0;) {
		if (kind == DW_UT_skeleton && !split.cu)
			module->debug_obstacle =
				"its .dwo files are missing, or packed in a .dwp that needs elfutils 0.191; "
				"put them beside the binary";
		else if (die.cu && (dwarf_tag(&die) == DW_TAG_partial_unit) == partial_ones)
			index_with_imports(indexer, kind == DW_UT_skeleton ? &split : &die);
	}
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
			variables->items[kept - 1].end = variable->start;
		variables->items[kept] = *variable;
		variables->items[kept++].end = UINT64_MAX;
	}
	variables->count = kept;
}

void dwarf_index_build(struct module *module)
{
	if (!module->dwarf)
		return;
	struct dwarf_index *index = module->index = NEW(struct dwarf_index);
	struct indexer indexer = {module, index};
	vector_push(&index->scopes, (struct scope){0});
	index_units(&indexer, false);
	index_units(&indexer, true);
	vector_sort(&index->records, compare_records);
	ranges_make_disjoint(&index->functions);
	bound_variables(&index->variables);
	bound_variables(&index->tls_variables);
	vector_free(&indexer.imports);
	map_free(&indexer.distinct);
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
	free(index);
}
