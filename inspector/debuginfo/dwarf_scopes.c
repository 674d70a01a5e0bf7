// Where an entry lies among the scopes of the index, and the qualified name that this gives it.
#include "debuginfo/dwarf_index.h"
#include "debuginfo/type_names.h"

const struct indexed_unit *dwarf_index_unit(const struct dwarf_index *index, const Dwarf_Die *die)
{
	uint64_t number = map_get(&index->units_by_handle, (uintptr_t)die->cu);
	return number ? &index->units.items[number - 1] : NULL;
}

enum language dwarf_index_language(const struct dwarf_index *index, const Dwarf_Die *die)
{
	const struct indexed_unit *unit = dwarf_index_unit(index, die);
	return unit ? unit->language : LANGUAGE_C;
}

uint32_t dwarf_index_scope_at(const struct dwarf_index *index, const Dwarf_Die *die)
{
	const struct indexed_unit *unit = dwarf_index_unit(index, die);
	if (!unit)
		return NO_SCOPE;
	const struct scope *scopes = index->scopes.items;
	size_t next = first_where(i, unit->first, unit->first + unit->count,
	                          (uintptr_t)scopes[i].entry > (uintptr_t)die->addr);
	uint32_t scope = next > unit->first ? next - 1 : NO_SCOPE;
	while (scope && scopes[scope].last && (uintptr_t)scopes[scope].last < (uintptr_t)die->addr)
		scope = scopes[scope].parent;
	return scope;
}

uint32_t dwarf_index_scope_of(const struct dwarf_index *index, const Dwarf_Die *die)
{
	uint32_t number = dwarf_index_scope_at(index, die);
	return index->scopes.items[number].entry == die->addr ? number : NO_SCOPE;
}

static void add_scope_names(struct text *text, const struct dwarf_index *index, Dwarf_Die *die, unsigned depth)
{
	Dwarf_Die declaration = die_declaration(die);
	uint32_t number = dwarf_index_scope_at(index, &declaration);
	if (index->scopes.items[number].entry == declaration.addr)
		number = index->scopes.items[number].owner;
	const struct scope *scope = &index->scopes.items[number];
	if (number && depth < MAX_TYPE_DEPTH) {
		Dwarf_Die outer = scope_die(scope);
		add_scope_names(text, index, &outer, depth + 1);
		text_add(text, scope->tag == DW_TAG_subprogram ? "()::" : "::");
	}
	const char *name = index->scopes.items[dwarf_index_scope_of(index, die)].name ?: dwarf_diename(die);
	text_add(text, name ?: scope_placeholder(dwarf_tag(die)));
}

const char *die_qualified_name(struct type_table *table, struct module *module, Dwarf_Die *die)
{
	AUTO_TEXT text = {0};
	add_scope_names(&text, module->index, die, 0);
	uint64_t key = hash_bytes(text.items, text.count);
	const char *name = map_get_pointer(&table->full_names, key);
	if (!name) {
		name = name_normalise(&table->pool, text.items, dwarf_index_language(module->index, die));
		map_put_pointer(&table->full_names, key, name);
	}
	return name;
}
