// Finding types by name and by size, over all modules.
#include "debuginfo/dwarf_index.h"
#include "debuginfo/type_names.h"

enum { LARGEST_TAILED_HEADER = 512 };

/** A definition whose name has been worked out, in a chain of those that share it. */
struct named_scope {
	struct module *module;
	uint32_t scope;
	struct named_scope *next;
};

static void name_module_stem(struct type_table *table, struct module *module, uint64_t stem)
{
	const struct dwarf_index *index = module->index;
	for (uint32_t scope = index ? map_get(&index->stems, stem) : 0; scope;
	     scope = index->scopes.items[scope].next) {
		Dwarf_Die die = scope_die(&index->scopes.items[scope]);
		uintptr_t name = (uintptr_t)die_qualified_name(table, module, &die);
		struct named_scope *named = POOL_NEW(&table->pool, struct named_scope);
		*named = (struct named_scope){
			.module = module, .scope = scope, .next = map_get_pointer(&table->by_name, name)};
		map_put_pointer(&table->by_name, name, named);
	}
}

// Working out a full name is slow, so it is done only for the definitions whose stem is asked for.
static void name_stem_once(struct type_table *table, const char *name)
{
	size_t length;
	const char *text = name_stem(equal(name, "std::string") ? "basic_string" : name, &length);
	uint64_t stem = hash_bytes(text, length);
	if (map_get(&table->named_stems, stem))
		return;
	map_put(&table->named_stems, stem, 1);
	struct program *program = table->program;
	vector_each(module, &program->modules) // chains grow at the front, so the executable's come out first
		if (!module->is_executable)
			name_module_stem(table, module, stem);
	if (program->executable)
		name_module_stem(table, program->executable, stem);
}

static void add_once(type_vector *types, size_t from, struct type *type)
{
	for (size_t i = from; i < types->count; i++)
		if (types->items[i] == type)
			return;
	vector_push(types, type);
}

void types_find_all(struct type_table *table, const char *name, type_vector *ret)
{
	program_index(table->program);
	const char *bare = pool_intern(&table->pool, type_bare_name(&(struct type){.name = name}));
	bool wants_tag = !equal(bare, name);
	name_stem_once(table, bare);
	size_t first = ret->count;
	for (const struct named_scope *named = map_get_pointer(&table->by_name, (uintptr_t)bare); named;
	     named = named->next) {
		Dwarf_Die die = scope_die(&named->module->index->scopes.items[named->scope]);
		if (!wants_tag || dwarf_tag(&die) != DW_TAG_typedef)
			add_once(ret, first, die_as_type(table, named->module, &die));
	}
	if (ret->count > first)
		return;
	vector_each(type, &table->all) // the built-in types, which the index does not list
		if ((*type)->name == bare && (*type)->kind != TYPE_OPAQUE && !type_is_record(*type))
			add_once(ret, first, *type);
}

struct type *types_find(struct type_table *table, const char *name)
{
	type_vector found = {0};
	types_find_all(table, name, &found);
	struct type *type = found.count ? found.items[0] : NULL;
	vector_free(&found);
	return type;
}

static size_t first_of_size(const struct dwarf_index *index, uint64_t size)
{
	return first_where(i, 0, index->records.count, index->records.items[i].size >= size);
}

static void collect_records(struct type_table *table, struct range sizes, bool (*wanted)(Dwarf_Die *),
                            type_vector *ret)
{
	program_index(table->program);
	struct map seen = {0};
	vector_each(module, &table->program->modules) {
		const struct dwarf_index *index = module->index;
		for (size_t i = index ? first_of_size(index, sizes.start) : 0;
		     index && i < index->records.count && index->records.items[i].size < sizes.end; i++) {
			Dwarf_Die die = scope_die(&index->scopes.items[index->records.items[i].scope]);
			struct type *type = !wanted || wanted(&die) ? die_as_type(table, module, &die) : NULL;
			if (type && type_is_record(type) && !map_get(&seen, type->id)) {
				map_put(&seen, type->id, 1);
				vector_push(ret, type);
			}
		}
	}
	map_free(&seen);
}

void types_of_size(struct type_table *table, uint64_t smallest, uint64_t largest, type_vector *ret)
{
	collect_records(table, (struct range){smallest, largest + 1}, NULL, ret);
}

// Asked of the entry itself, so that the many types without a tail are never loaded.
static bool ends_in_open_array(Dwarf_Die *die)
{
	Dwarf_Die record, last = {0}, array, range;
	if (dwarf_peel_type(die, &record) != 0)
		return false;
	die_children_each(child, &record)
		if (dwarf_tag(&child) == DW_TAG_member)
			last = child;
	if (!last.addr || !die_follow(&last, DW_AT_type, &array) || dwarf_peel_type(&array, &array) != 0)
		return false;
	if (dwarf_tag(&array) == DW_TAG_union_type) // of flexible arrays
		return dwarf_bytesize(&array) == 0;
	return dwarf_tag(&array) == DW_TAG_array_type && dwarf_child(&array, &range) == 0 &&
	       die_element_count(&range) <= 1;
}

void types_with_tail(struct type_table *table, type_vector *ret)
{
	collect_records(table, (struct range){1, LARGEST_TAILED_HEADER}, ends_in_open_array, ret);
}
