#include "typing/candidates/catalog.h"

#include "base/text.h"
#include "debuginfo/dwarf_index.h"

enum {
	MOST_READ_AT_ONCE = 6000,    // structs, apart from the C library's
	LARGEST_CANDIDATE = 1 << 20, // a larger struct is not guessed at
	MAX_EMBEDDED = 256,
	FEWEST_COMMON_SLOTS = 2,
	FEWEST_DERIVED = 2,
	SIZE_STEP = 16, // structs are read and listed by their size in these units
};

void catalog_end(struct catalog *catalog)
{
	vector_free(&catalog->tailed);
	vector_free(&catalog->variable);
	vector_free(&catalog->outlines);
	struct map *maps[] = {&catalog->added,        &catalog->noted,          &catalog->sizes_read,
	                      &catalog->containment,  &catalog->by_size,        &catalog->by_member,
	                      &catalog->by_beginning, &catalog->derived_counts, &catalog->files};
	for (size_t i = 0; i < LENGTH(maps); i++)
		map_free(maps[i]);
	pool_free(&catalog->pool);
}

const struct outline *catalog_build_outline(struct catalog *catalog, struct type *type)
{
	while (catalog->outlines.count <= type->id)
		vector_push(&catalog->outlines, NULL);
	return catalog->outlines.items[type->id] = outline_build(catalog->values, type, &catalog->pool);
}

static void list_add(struct catalog *catalog, struct map *lists, uint64_t key, struct type *outer, uint64_t inset)
{
	struct embedding entry = {.outer = outer, .inset = inset, .next = map_get_pointer(lists, key)};
	map_put_pointer(lists, key, pool_copy(&catalog->pool, &entry, sizeof entry));
}

static void add_members(struct catalog *catalog, struct type *outer, struct type *type, uint64_t offset,
                        unsigned *budget)
{
	members_each(member, catalog->types, type) {
		struct type *inner = member->type;
		for (unsigned depth = 0; depth < MAX_TYPE_DEPTH && inner->kind == TYPE_ARRAY; depth++)
			inner = inner->target;
		if (member->is_virtual_base || !type_is_record(inner) || !*budget)
			continue;
		--*budget;
		list_add(catalog, &catalog->by_member, inner->id, outer, offset + member->offset);
		add_members(catalog, outer, inner, offset + member->offset, budget);
	}
}

/** A hash of the name of its first member; 0 for a type that others would not repeat. */
static uint64_t beginning_of(struct catalog *catalog, struct type *type)
{
	const struct outline *outline = catalog_outline(catalog, type);
	if (!outline->slot_count || outline->has_vtable || type_is_library(type))
		return 0;
	return hash_string(outline->slots->name) | 1;
}

// A standard library's inner workings have reserved names, and have the same layout as the type that they make up.
static bool is_allocated_alone(const struct type *type)
{
	if (!type_is_library(type))
		return true;
	const char *inner = strstr(type->name, "::_"), *arguments = strchr(type->name, '<');
	return type->language == LANGUAGE_CXX && type->name[0] != '_' &&
	       (!inner || (arguments && arguments < inner)) && (!arguments || ends_with(type->name, ">"));
}

/** Makes the type known, if it is one that a program would allocate. */
static void catalog_add(struct catalog *catalog, struct type *type)
{
	if (type->kind != TYPE_STRUCT || !map_claim(&catalog->added, type->id))
		return;
	const struct outline *outline = catalog_outline(catalog, type);
	if (!outline->slot_count)
		return;
	bool may_be_block = outline->is_storage || is_allocated_alone(type);
	if (may_be_block && outline->is_tail_open)
		vector_push(&catalog->tailed, type);
	else if (may_be_block)
		list_add(catalog, &catalog->by_size, type->size / SIZE_STEP, type, 0);
	unsigned budget = MAX_EMBEDDED;
	add_members(catalog, type, type, 0, &budget);
	uint64_t beginning = beginning_of(catalog, type);
	if (beginning)
		list_add(catalog, &catalog->by_beginning, beginning, type, 0);
}

static void add_all(struct catalog *catalog, type_vector *types)
{
	vector_each(type, types)
		catalog_add(catalog, *type);
	vector_free(types);
}

void catalog_begin(struct catalog *catalog, struct values *values)
{
	*catalog = (struct catalog){.values = values, .types = values->types};
	struct program *program = values->types->program;
	program_index(program);
	size_t count = 0;
	vector_each(module, &program->modules)
		count += module->index && !module_is_system(module) ? module->index->records.count : 0;
	catalog->is_complete = count <= MOST_READ_AT_ONCE;
	type_vector found = {0};
	if (catalog->is_complete)
		types_of_size(catalog->types, 1, UINT64_MAX - 1, &found);
	else
		types_with_tail(catalog->types, &found);
	add_all(catalog, &found);
}

// On demand, because libdw reads a unit's whole table of lines to tell.
uint32_t catalog_file(struct catalog *catalog, const struct type *type)
{
	enum { UNKNOWN = 2 }; // hashes are odd
	if (type->kind != TYPE_STRUCT || type->language != LANGUAGE_C)
		return 0;
	uint32_t hash = map_get(&catalog->files, type->id);
	if (!hash) {
		const char *file = type_file(type);
		map_put(&catalog->files, type->id, hash = file ? (uint32_t)hash_string(file) | 1 : UNKNOWN);
	}
	return hash == UNKNOWN ? 0 : hash;
}

void catalog_read(struct catalog *catalog, uint64_t least, uint64_t most)
{
	most = min_u64(most, LARGEST_CANDIDATE);
	for (uint64_t step = least / SIZE_STEP; !catalog->is_complete && step <= most / SIZE_STEP; step++) {
		type_vector found = {0};
		if (map_claim(&catalog->sizes_read, step))
			types_of_size(catalog->types, step * SIZE_STEP, (step + 1) * SIZE_STEP - 1, &found);
		add_all(catalog, &found);
	}
}

void catalog_note_variable(struct catalog *catalog, struct type *type)
{
	if (type_is_record(type) && map_claim(&catalog->noted, type->id))
		vector_push(&catalog->variable, type);
}

void catalog_of_size(struct catalog *catalog, uint64_t least, uint64_t most, type_vector *ret)
{
	catalog_read(catalog, least, most);
	for (uint64_t step = least / SIZE_STEP; step <= min_u64(most, LARGEST_CANDIDATE) / SIZE_STEP; step++)
		for (const struct embedding *entry = map_get_pointer(&catalog->by_size, step); entry;
		     entry = entry->next)
			if (entry->outer->size >= least && entry->outer->size <= most)
				vector_push(ret, entry->outer);
}

const struct embedding *catalog_embeddings(const struct catalog *catalog, const struct type *inner)
{
	return map_get_pointer(&catalog->by_member, inner->id);
}

const struct embedding *catalog_siblings(struct catalog *catalog, struct type *type)
{
	uint64_t beginning = beginning_of(catalog, type);
	return beginning ? map_get_pointer(&catalog->by_beginning, beginning) : NULL;
}

// Whether `outer` begins with the scalars of `inner`. type_contains() asks that of the declared members; this is
// looser, since it looks through nested structs and accepts a single scalar.
static bool repeats_slots(struct catalog *catalog, struct type *outer, struct type *inner)
{
	const struct outline *whole = catalog_outline(catalog, outer), *part = catalog_outline(catalog, inner);
	if (inner->kind != TYPE_STRUCT || inner->language != LANGUAGE_C || !part->slot_count ||
	    whole->slot_count <= part->slot_count || outline_common_slots(whole, part) < part->slot_count)
		return false;
	for (unsigned i = 0; i < part->slot_count; i++)
		if (whole->slots[i].type != part->slots[i].type)
			return false;
	return true;
}

bool catalog_is_base(struct catalog *catalog, struct type *type)
{
	uint64_t known = map_get(&catalog->derived_counts, type->id);
	if (known)
		return known > FEWEST_DERIVED;
	unsigned count = 0;
	for (const struct embedding *entry = catalog_embeddings(catalog, type); entry; entry = entry->next)
		count += !entry->inset && entry->outer->size > type->size;
	for (const struct embedding *entry = count ? NULL : catalog_siblings(catalog, type); entry;
	     entry = entry->next)
		count += repeats_slots(catalog, entry->outer, type);
	count = type_is_library(type) ? 0 : count;
	map_put(&catalog->derived_counts, type->id, count + 1);
	return count >= FEWEST_DERIVED;
}

uint64_t catalog_base_size(struct catalog *catalog, struct type *type)
{
	members_each(member, catalog->types, type)
		if (type->kind == TYPE_STRUCT && !member->offset && !member->is_virtual_base &&
		    type_is_record(member->type) && member->type->size < type->size &&
		    catalog_is_base(catalog, member->type))
			return member->type->size;
	return 0;
}

bool catalog_contains(struct catalog *catalog, struct type *outer, uint64_t offset, struct type *inner)
{
	enum { NO = 1, YES };
	uint64_t key = hash_pair((uint64_t)outer->id << 32 | inner->id, offset);
	uint64_t answer = map_get(&catalog->containment, key);
	if (!answer) {
		bool contains = layout_contains(catalog->values, outer, offset, inner) ||
		                (!offset && repeats_slots(catalog, outer, inner));
		map_put(&catalog->containment, key, answer = contains ? YES : NO);
	}
	return answer == YES;
}

bool catalog_wraps(struct catalog *catalog, struct type *outer, struct type *inner)
{
	for (unsigned depth = 0; depth < MAX_TYPE_DEPTH && outer && outer != inner; depth++) {
		const struct member *first = NULL;
		members_each(member, catalog->types, outer)
			if (!member->offset && !member->is_virtual_base &&
			    layout_contains(catalog->values, member->type, 0, inner))
				first = member;
		if (first && !first->is_base)
			return true;
		outer = first ? first->type : NULL;
	}
	return false;
}

bool catalog_begin_alike(struct catalog *catalog, struct type *one, struct type *other)
{
	return outline_common_slots(catalog_outline(catalog, one), catalog_outline(catalog, other)) >=
	               FEWEST_COMMON_SLOTS ||
	       repeats_slots(catalog, one, other);
}
