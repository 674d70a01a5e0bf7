// A heading matches a type in one of three ways:
//   absl::Cord, std::vector<T>   by name, where the type may lie in further namespaces, such as a library's version
//   &..., Q...Private             by how the name begins and ends
//   {tqe_next}                   by the first member, for the structs that macros declare
#include "values/catalogue.h"

#include "debuginfo/type_names.h"
#include "library_descriptions.h"
#include "values/description.h"

const char *const built_in_descriptions = library_descriptions;

struct entry {
	struct description description;
	const struct hint *hint; // if it is the user's
	bool has_matched;
	uint32_t next; // with the same key, counted from 1
};

struct catalogue {
	struct container_set set;
	struct hints built_in;
	VECTOR(struct entry) entries;
	struct map first_by_key; // counted from 1
};

/** The key of all headings that have a gap. */
enum { KEY_OF_GAPS = 0 };

static bool has_gap(const char *heading)
{
	return name_find_outside_arguments(heading, "...");
}

static uint64_t key_of_name(const char *name)
{
	size_t length;
	const char *stem = name_stem(type_bare_name(&(struct type){.name = name}), &length);
	return hash_bytes(stem, length);
}

static uint64_t key_of_heading(const char *heading)
{
	if (*heading == '{')
		return hash_number(hash_bytes(heading + 1, strcspn(heading + 1, "}")));
	return has_gap(heading) ? KEY_OF_GAPS : key_of_name(heading);
}

static bool name_matches(const char *heading, const struct type *type)
{
	if (*heading == '{')
		return true;
	if (has_gap(heading))
		return name_is_like(type->name, heading);
	const char *wanted = type_bare_name(&(struct type){.name = heading}), *name = type_bare_name(type);
	size_t length;
	const char *wanted_stem = name_stem(wanted, &length), *stem = name_stem(name, &length);
	if (!*name_arguments(wanted) != !*name_arguments(name) || memchr(name, '<', stem - name))
		return false;
	// Each of the heading's scopes must come in order, and the first must be the first.
	for (bool is_first = true; name < stem; name = strstr(name, "::") + 2, is_first = false) {
		size_t scope = strstr(name, "::") + 2 - name;
		if (wanted < wanted_stem && strncmp(wanted, name, scope) == 0)
			wanted += scope;
		else if (is_first)
			return false;
	}
	return wanted == wanted_stem;
}

static void warn(const struct catalogue *catalogue, const struct entry *entry, const char *why)
{
	journal_warn(catalogue->set.types->program->journal, "the hint '%s' is not used: %s", entry->hint->text,
	             why);
}

static bool try_entry(struct catalogue *catalogue, struct entry *entry, struct type *type)
{
	const char *failure = description_apply(&entry->description, type, &catalogue->set);
	entry->has_matched = true;
	if (failure && entry->hint)
		warn(catalogue, entry, failure);
	return !failure;
}

static bool try_key(struct catalogue *catalogue, uint64_t key, struct type *type)
{
	for (uint32_t at = map_get(&catalogue->first_by_key, key); at; at = catalogue->entries.items[at - 1].next) {
		struct entry *entry = &catalogue->entries.items[at - 1];
		if (name_matches(entry->description.heading, type) && try_entry(catalogue, entry, type))
			return true;
	}
	return false;
}

const struct container *catalogue_find(struct catalogue *catalogue, struct type *type)
{
	struct container_set *set = &catalogue->set;
	if (type->kind != TYPE_OPAQUE && !type_is_record(type))
		return NULL;
	const struct composition *composition =
		type->kind == TYPE_OPAQUE ? NULL : type_composition(set->types, type);
	const char *first = composition && composition->members.count ? composition->members.items[0].name : "";
	if (map_get(&set->by_type, type->id) || try_key(catalogue, key_of_name(type->name), type) ||
	    ((type->language != LANGUAGE_C || type->kind == TYPE_OPAQUE) &&
	     try_key(catalogue, KEY_OF_GAPS, type)) ||
	    try_key(catalogue, hash_number(hash_string(first)), type))
		return map_get_pointer(&set->by_type, type->id);
	if (composition && composition->has_variants)
		description_apply_variants(type, set);
	return map_get_pointer(&set->by_type, type->id);
}

// What the user says of one type in several hints is one description.
static void add_entry(struct catalogue *catalogue, const char *heading, const struct hint *hint, bool is_users)
{
	for (size_t i = 0; is_users && i < catalogue->entries.count; i++) {
		struct description *earlier = &catalogue->entries.items[i].description;
		if (earlier->heading == heading) {
			earlier->body = pool_format(&catalogue->set.pool, "%s\n%s", earlier->body, hint->body);
			earlier->is_container |= hint->is_container;
			return;
		}
	}
	vector_push(&catalogue->entries, (struct entry){.description = {.heading = heading,
	                                                                .body = hint->body,
	                                                                .is_container = hint->is_container},
	                                                .hint = is_users ? hint : NULL});
}

static void add_hints(struct catalogue *catalogue, const struct hints *hints, bool is_users)
{
	vector_each(hint, &hints->list) {
		for (const char *at = hint->headings; at;) {
			const char *comma = name_find_outside_arguments(at, ",");
			add_entry(catalogue,
			          pool_intern_part(&catalogue->set.pool, at,
			                           comma ? (size_t)(comma - at) : strlen(at)),
			          hint, is_users);
			at = comma ? comma + 1 + strspn(comma + 1, " ") : NULL;
		}
	}
}

static bool names_one_type(const char *heading)
{
	return *heading != '{' && !has_gap(heading) && !*name_arguments(heading);
}

// By search, so that the user may name a typedef, and hears at once of a mistake.
static void apply_users(struct catalogue *catalogue, struct entry *entry)
{
	struct type_table *types = catalogue->set.types;
	const char *heading = entry->description.heading;
	type_vector found = {0};
	types_find_all(types, heading, &found);
	vector_each(type, &found)
		try_entry(catalogue, entry, *type);
	if (!found.count && names_one_type(heading) &&
	    description_apply(&entry->description, type_opaque(types, heading), &catalogue->set))
		warn(catalogue, entry, pool_format(&catalogue->set.pool, "there is no type %s", heading));
	entry->has_matched |= names_one_type(heading);
	vector_free(&found);
}

// A type that the debug information only declares gets its members now, before anything depends on its size.
static void complete_declared_types(struct catalogue *catalogue)
{
	struct type_table *types = catalogue->set.types;
	vector_each(entry, &catalogue->entries)
		if (entry->hint)
			apply_users(catalogue, entry);
		else if (names_one_type(entry->description.heading))
			catalogue_find(catalogue, type_opaque(types, entry->description.heading));
	vector_each(type, &types->all)
		if ((*type)->kind == TYPE_ARRAY && !(*type)->size &&
		    __builtin_mul_overflow((*type)->count, (*type)->target->size, &(*type)->size))
			(*type)->size = 0;
}

struct catalogue *catalogue_create(struct type_table *types, const struct hints *hints)
{
	struct catalogue *catalogue = NEW(struct catalogue);
	catalogue->set.types = types;
	if (hints)
		add_hints(catalogue, hints, true);
	hints_add_trusted(&catalogue->built_in, built_in_descriptions);
	add_hints(catalogue, &catalogue->built_in, false);
	for (size_t at = catalogue->entries.count; at; at--) {
		struct entry *entry = &catalogue->entries.items[at - 1];
		if (entry->hint && names_one_type(entry->description.heading))
			continue;
		uint64_t key = key_of_heading(entry->description.heading);
		entry->next = map_get(&catalogue->first_by_key, key);
		map_put(&catalogue->first_by_key, key, at);
	}
	complete_declared_types(catalogue);
	return catalogue;
}

void catalogue_report(const struct catalogue *catalogue)
{
	vector_each(entry, &catalogue->entries)
		if (entry->hint && !entry->has_matched)
			warn(catalogue, entry, "no value of such a type was met");
}

void catalogue_destroy(struct catalogue *catalogue)
{
	container_set_free(&catalogue->set);
	hints_free(&catalogue->built_in);
	vector_free(&catalogue->entries);
	map_free(&catalogue->first_by_key);
	free(catalogue);
}
