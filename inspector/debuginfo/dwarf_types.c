// From DWARF entries to our types. A type's name and size are read at once and its members on first use,
// so following one pointer does not load all that the pointer could lead to.
#include "debuginfo/dwarf_index.h"
#include "debuginfo/namesakes.h"
#include "debuginfo/type_names.h"

enum { MAX_DIMENSIONS = 8 };

/** Callbacks that take callbacks have names that grow exponentially with their nesting. */
enum { LONGEST_SIGNATURE = 4096 };

struct loader {
	struct type_table *table;
	struct module *module;
	unsigned depth;
};

static struct type *load(struct loader loader, Dwarf_Die *die);

static struct type *load_attribute(struct loader loader, Dwarf_Die *die)
{
	Dwarf_Die type;
	return die_follow(die, DW_AT_type, &type) ? load(loader, &type) : loader.table->void_type;
}

static struct type model_of(struct loader loader, Dwarf_Die *die, enum type_kind kind)
{
	Dwarf_Die declaration =
		die_declaration(die); // under LTO the unit that places a thing has no language of note
	return (struct type){
		.kind = kind,
		.language = dwarf_index_language(loader.module->index, &declaration),
		.size = die_number(die, DW_AT_byte_size, 0),
		.origin = {.module = loader.module, .entry = die->addr, .unit = die->cu},
	};
}

static struct type *load_base(struct loader loader, Dwarf_Die *die)
{
	uint64_t encoding = die_number(die, DW_AT_encoding, 0);
	struct type model = model_of(loader, die, TYPE_INTEGER);
	const char *name = dwarf_diename(die);
	model.name = name_normalise(&loader.table->pool, name ? name : "?", model.language);
	model.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	if (encoding == DW_ATE_complex_float)
		model.alignment = scalar_alignment(loader.table, model.size / 2);
	if (encoding == DW_ATE_boolean)
		model.kind = TYPE_BOOL;
	else if (encoding == DW_ATE_float)
		model.kind = TYPE_FLOAT;
	else if (model.size == 1)
		model.kind = TYPE_CHAR;
	return type_intern(loader.table, &model, 0);
}

static struct type *load_pointer(struct loader loader, Dwarf_Die *die)
{
	struct type *target = load_attribute(loader, die);
	struct type model = model_of(loader, die, TYPE_POINTER);
	if (model.language != LANGUAGE_RUST || !dwarf_diename(die))
		return type_pointer_to(loader.table, target);
	model.name = name_normalise(&loader.table->pool, dwarf_diename(die), LANGUAGE_RUST);
	model.size = loader.table->word_size;
	model.target = target;
	return type_intern(loader.table, &model, target->id);
}

static struct type *load_array(struct loader loader, Dwarf_Die *die)
{
	uint64_t counts[MAX_DIMENSIONS];
	unsigned dimensions = 0;
	die_children_each(range, die)
		if (dwarf_tag(&range) == DW_TAG_subrange_type && dimensions < MAX_DIMENSIONS)
			counts[dimensions++] = die_element_count(&range);
	struct type *type = load_attribute(loader, die);
	while (dimensions)
		type = type_array_of(loader.table, type, counts[--dimensions]);
	return type;
}

static struct type *load_signature(struct loader loader, Dwarf_Die *die)
{
	AUTO_TEXT name = {0};
	text_format(&name, "%s (", load_attribute(loader, die)->name);
	Dwarf_Die abstract, *listing = die_follow(die, DW_AT_abstract_origin, &abstract) ? &abstract : die;
	const char *separator = "";
	die_children_each(parameter, listing) {
		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter || name.count > LONGEST_SIGNATURE)
			continue;
		text_format(&name, "%s%s", separator, load_attribute(loader, &parameter)->name);
		separator = ", ";
	}
	bool is_cut = text_cut(&name, LONGEST_SIGNATURE);
	text_add(&name, is_cut ? "...)" : ")");
	return type_intern(loader.table, &(struct type){.kind = TYPE_FUNCTION, .name = name.items}, 0);
}

// A hash of the names of the members, which with the size tells two types of one name apart.
static uint64_t layout_of(Dwarf_Die *die, const char **first_name)
{
	uint64_t layout = 0;
	die_children_each(child, die) {
		const char *name = die_is_data_member(&child) ? dwarf_diename(&child) : NULL;
		if (!name || starts_with(name, "_vptr")) // which gcc and clang spell differently
			continue;
		layout = hash_pair(layout, hash_string(name));
		*first_name = *first_name ? *first_name : name;
	}
	return layout;
}

static const char *record_name(struct loader loader, Dwarf_Die *die, const struct type *model,
                               const char *first_member)
{
	const struct dwarf_index *index = loader.module->index;
	struct pool *pool = &loader.table->pool;
	const char *keyword = model->kind == TYPE_ENUM              ? "enum"
	                      : dwarf_tag(die) == DW_TAG_union_type ? "union"
	                                                            : "struct";
	if (dwarf_diename(die))
		return model->language == LANGUAGE_C ? pool_format(pool, "%s %s", keyword, dwarf_diename(die))
		                                     : die_qualified_name(loader.table, loader.module, die);
	const struct scope *alias = &index->scopes.items[map_get(&index->typedefs, (uintptr_t)die->addr)];
	if (alias->entry) {
		Dwarf_Die alias_die = scope_die(alias);
		return die_qualified_name(loader.table, loader.module, &alias_die);
	}
	if (model->language != LANGUAGE_C && index->scopes.items[dwarf_index_scope_at(index, die)].owner)
		return die_qualified_name(loader.table, loader.module, die);
	return pool_format(pool, "%s {%s...}", keyword, first_member ? first_member : "");
}

// Conditional compilation gives some units a struct with more members, but it begins alike.
static bool is_longer_or_shorter_form(const struct type *first, const struct type *second)
{
	const char *names[2] = {NULL, NULL};
	for (unsigned i = 0; i < LENGTH(names); i++) {
		const struct origin *origin = i ? &second->origin : &first->origin;
		Dwarf_Die die = die_at(origin->entry, origin->unit);
		if (origin->entry)
			layout_of(&die, &names[i]);
	}
	return first->size != second->size && equal(names[0], names[1]);
}

// Sets *is_ambiguous if the module's files define different types of that name, for any of them may be meant.
static struct type *load_definition(struct loader loader, struct module *module, uint64_t key, bool *is_ambiguous)
{
	loader.module = module;
	struct type *first = NULL;
	for (uint32_t nth = 0, scope; (scope = dwarf_index_definition(module->index, key, nth)); nth++) {
		Dwarf_Die die = scope_die(&module->index->scopes.items[scope]);
		struct type *type = load(loader, &die);
		first = first ?: type;
		*is_ambiguous |=
			type != first && !module_is_system(module) && !is_longer_or_shorter_form(first, type);
	}
	return first;
}

static struct type *resolve_declaration(struct loader loader, Dwarf_Die *die)
{
	const struct dwarf_index *index = loader.module->index;
	const struct scope *scope = &index->scopes.items[dwarf_index_scope_at(index, die)];
	struct type *type = NULL;
	bool is_ambiguous = false;
	if (scope->entry == die->addr && scope->name) {
		type = load_definition(loader, loader.module, scope->key, &is_ambiguous);
		// The C library's private structs share short names with everyone's.
		vector_each(module, &loader.table->program->modules)
			if (!type && (!module_is_system(module) || scope->owner || scope->name[0] == '_'))
				type = load_definition(loader, module, scope->key, &is_ambiguous);
	}
	struct type model = model_of(loader, die, TYPE_OPAQUE);
	model.name = record_name(loader, die, &model, NULL);
	return type && !is_ambiguous ? type : type_intern(loader.table, &model, 0);
}

// C++ and Rust allow one definition for a name in a namespace, but not for one that is local: `(anonymous
// namespace)`, `main()::` or `{unnamed}`. The C library sees more of its structs than its users do, and they are
// still the same.
static bool may_be_namesakes(const struct type *known, const struct type *model)
{
	return known->origin.entry && known->origin.entry != model->origin.entry && type_is_record(known) &&
	       (!strstr(known->name, "::") || strstr(known->name, "(anonymous") || strstr(known->name, ")::") ||
	        strstr(known->name, "{unnamed}")) &&
	       !module_is_system(known->origin.module) && !module_is_system(model->origin.module);
}

static struct type *intern_record(struct type_table *table, const struct type *model, uint64_t layout)
{
	Dwarf_Die die = die_at(model->origin.entry, model->origin.unit);
	for (unsigned nth = 0;; nth++) {
		struct type *known = type_intern(table, model, layout + nth);
		Dwarf_Die other = die_at(known->origin.entry, known->origin.unit);
		if (nth == MAX_NAMESAKES || !may_be_namesakes(known, model) || namesakes_agree(table, &other, &die))
			return known;
	}
}

static struct type *load_record(struct loader loader, Dwarf_Die *die, enum type_kind kind)
{
	Dwarf_Die definition = die_definition(die);
	if (definition.addr != die->addr)
		return load(loader, &definition);
	if (die_is_only_declared(die))
		return resolve_declaration(loader, die);
	struct type model = model_of(loader, die, kind);
	const char *first_member = NULL;
	uint64_t layout = layout_of(die, &first_member);
	model.name = record_name(loader, die, &model, first_member);
	if (strstr(model.name, "{unnamed}") || ends_with(model.name, "...}"))
		layout = hash_pair(layout, die_number(die, DW_AT_decl_line, 0));
	return intern_record(loader.table, &model, layout);
}

static struct type *load_uncached(struct loader loader, Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return load_base(loader, die);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return load_pointer(loader, die);
	case DW_TAG_typedef:
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return load_attribute(loader, die);
	case DW_TAG_array_type:
		return load_array(loader, die);
	case DW_TAG_subroutine_type:
	case DW_TAG_subprogram:
		return load_signature(loader, die);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		return load_record(loader, die, TYPE_STRUCT);
	case DW_TAG_union_type:
		return load_record(loader, die, TYPE_UNION);
	case DW_TAG_enumeration_type:
		return load_record(loader, die, TYPE_ENUM);
	case DW_TAG_ptr_to_member_type:
		return loader.table->word_type;
	default:
		return loader.table->void_type;
	}
}

static struct type *load(struct loader loader, Dwarf_Die *die)
{
	struct type *type = map_get_pointer(&loader.table->by_entry, (uintptr_t)die->addr);
	if (type)
		return type;
	if (++loader.depth > MAX_TYPE_DEPTH) {
		types_warn_of_depth(loader.table);
		return loader.table->void_type;
	}
	type = load_uncached(loader, die);
	map_put_pointer(&loader.table->by_entry, (uintptr_t)die->addr, type);
	return type;
}

struct type *die_as_type(struct type_table *table, struct module *module, Dwarf_Die *die)
{
	return load((struct loader){.table = table, .module = module}, die);
}

struct type *die_type(struct type_table *table, struct module *module, Dwarf_Die *die)
{
	return load_attribute((struct loader){.table = table, .module = module}, die);
}
