#include "heap/notes.h"

#include "base/bitmap.h"
#include "heap/heaps.h"

static const char *copy(struct notes *notes, const char *text)
{
	return text ? pool_intern(&notes->pool, text) : NULL;
}

static uint32_t find_type(struct notes *notes, const char *name, bool is_inferred)
{
	struct runtime_type type = {.name = copy(notes, name),
	                            .author = notes->author,
	                            .is_unknown = name && *name == '?',
	                            .is_inferred = is_inferred};
	uint64_t key = hash_pair((uintptr_t)type.name, (uintptr_t)type.author + is_inferred);
	if (!notes->types.count)
		vector_push(&notes->types, (struct runtime_type){0});
	if (!map_get(&notes->type_ids, key)) {
		map_put(&notes->type_ids, key, notes->types.count);
		vector_push(&notes->types, type);
	}
	return map_get(&notes->type_ids, key);
}

uint32_t notes_type(struct notes *notes, const char *name)
{
	return find_type(notes, name, false);
}

uint32_t notes_inferred_type(struct notes *notes, const char *name)
{
	return find_type(notes, name, true);
}

uint32_t notes_builtin_type(struct notes *notes, const char *name)
{
	uint32_t type = notes_type(notes, name);
	notes->types.items[type].is_builtin = true;
	return type;
}

void notes_add_type_part(struct notes *notes, uint32_t type, uint64_t offset, struct type *part)
{
	struct type_part **parts = &notes->types.items[type].parts;
	*parts = pool_copy(&notes->pool, &(struct type_part){.type = part, .offset = offset, .next = *parts},
	                   sizeof **parts);
}

void notes_set_type(struct notes *notes, uint32_t object, uint32_t type)
{
	if (!notes->type_of)
		notes->type_of = NEW_ARRAY(uint32_t, notes->heaps->objects.count);
	notes->type_of[object] = type;
}

uint32_t notes_site(struct notes *notes, struct site site)
{
	site = (struct site){.function = copy(notes, site.function),
	                     .module = copy(notes, site.module),
	                     .source = copy(notes, site.source)};
	uint64_t key = hash_bytes(&site, sizeof site);
	if (!notes->sites.count)
		vector_push(&notes->sites, (struct site){0});
	if (!map_get(&notes->site_ids, key)) {
		map_put(&notes->site_ids, key, notes->sites.count);
		vector_push(&notes->sites, site);
	}
	return map_get(&notes->site_ids, key);
}

void notes_set_site(struct notes *notes, uint32_t object, uint32_t site)
{
	if (!notes->site_of)
		notes->site_of = NEW_ARRAY(uint32_t, notes->heaps->objects.count);
	notes->site_of[object] = site;
}

void notes_set_precise(struct notes *notes, uint32_t object)
{
	if (!notes->is_precise)
		notes->is_precise = bitmap_new(notes->heaps->objects.count);
	bitmap_set(notes->is_precise, object);
}

void notes_set_collected(struct notes *notes, uint32_t object)
{
	if (!notes->is_collected)
		notes->is_collected = bitmap_new(notes->heaps->objects.count);
	bitmap_set(notes->is_collected, object);
}

void notes_add_link(struct notes *notes, uint32_t holder, uint64_t offset, uint32_t target, enum link_kind link)
{
	uint32_t slot = min_u64(offset >> notes->heaps->index.word_shift, UINT32_MAX);
	if (holder != NO_OBJECT && target != NO_OBJECT && holder != target)
		vector_push(&notes->references,
		            (struct reference){.holder = holder, .target = target, .slot = slot, .link = link});
}

void notes_add_reference(struct notes *notes, uint32_t holder, uint64_t offset, uint32_t target)
{
	notes_add_link(notes, holder, offset, target, LINK_COUNTED);
}

void notes_add_weak_reference(struct notes *notes, uint32_t holder, uint64_t offset, uint32_t target)
{
	notes_add_link(notes, holder, offset, target, LINK_BORROWED);
}

uint32_t notes_add_root(struct notes *notes, struct root root)
{
	root.name = copy(notes, root.name);
	root.module = copy(notes, root.module);
	root.type_name = copy(notes, root.type_name);
	vector_push(&notes->roots, root);
	return notes->roots.count - 1;
}

void notes_add_root_link(struct notes *notes, uint32_t root, const char *via, uint32_t target, enum link_kind link)
{
	if (target == NO_OBJECT)
		return;
	const char *name = copy(notes, via ? via : "");
	if (!map_get(&notes->via_ids, (uintptr_t)name)) {
		vector_push(&notes->via_names, name);
		map_put(&notes->via_ids, (uintptr_t)name, notes->via_names.count);
	}
	uint32_t slot = map_get(&notes->via_ids, (uintptr_t)name) - 1;
	vector_push(&notes->root_references,
	            (struct reference){.holder = root, .target = target, .slot = slot, .link = link});
}

void notes_add_root_reference(struct notes *notes, uint32_t root, const char *via, uint32_t target)
{
	notes_add_root_link(notes, root, via, target, LINK_COUNTED);
}

void notes_free(struct notes *notes)
{
	vector_free(&notes->types);
	free(notes->type_of);
	vector_free(&notes->sites);
	vector_free(&notes->heap_remarks);
	free(notes->site_of);
	free(notes->is_precise);
	free(notes->is_collected);
	vector_free(&notes->references);
	vector_free(&notes->root_references);
	vector_free(&notes->roots);
	vector_free(&notes->via_names);
	map_free(&notes->type_ids);
	map_free(&notes->site_ids);
	map_free(&notes->via_ids);
	pool_free(&notes->pool);
}

const char *root_kind_name(enum root_kind kind)
{
	static const char *const names[] = {"global", "tls", "stack", "register", "mapping", "runtime", "shared"};
	return names[kind];
}
