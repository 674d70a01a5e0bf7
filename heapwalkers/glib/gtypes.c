// Reads GObject's registry of types. Each type has a node (TypeNode in gtype.c), which ends in these fields:
//
//     n_children, bit-fields, children, data, qname, global_gdata, _prot, prerequisites, supers[]
//
// What comes before them differs between builds, so all is counted back from `supers`, whose first item is the
// type itself. A derived type is the address of its node. A fundamental one is a small fixed number, and its node
// is listed in a private array, which we know by the nodes of GParam and GObject standing side by side. A name is
// an index into GLib's private array of quarks, which we know by its giving those two their names.
#include "heapwalkers/glib/glib.h"

#include "base/text.h"

enum {
	FUNDAMENTAL_COUNT = 256,
	BOXED_INDEX = 18,
	PARAM_INDEX = 19,
	OBJECT_INDEX = 20,
	FUNDAMENTAL_SHIFT = 2,
	INSTANTIATABLE = 2, // among the flags that lie before a fundamental node
	MAX_TYPES = 1 << 20,

	// Words before `supers`.
	CHILDREN_BACK = 6,
	DATA_BACK = 5,
	NAME_BACK = 4,
};

struct registry {
	struct heap *heap;
	const struct snapshot *snapshot;
	uint64_t word;
	uint64_t supers; // its offset in a node
	uint64_t fundamentals, quarks;
};

struct pending_node {
	uint64_t node;
	uint32_t parent;
};

static uint64_t node_field(const struct registry *registry, uint64_t node, unsigned words_back)
{
	return node + registry->supers - words_back * registry->word;
}

static uint64_t fundamental_node(const struct registry *registry, unsigned index)
{
	return snapshot_word(registry->snapshot, registry->fundamentals + index * registry->word);
}

static bool is_fundamental(const struct registry *registry, unsigned index)
{
	uint64_t node = fundamental_node(registry, index);
	return node && snapshot_word(registry->snapshot, node + registry->supers) == index << FUNDAMENTAL_SHIFT;
}

static bool are_fundamentals(void *context, uint64_t address)
{
	struct registry *registry = context;
	uint64_t least = (CHILDREN_BACK + 1) * registry->word + 8;
	registry->fundamentals = address - OBJECT_INDEX * registry->word;
	for (registry->supers = least; registry->supers <= least + 8; registry->supers += registry->word)
		if (is_fundamental(registry, OBJECT_INDEX) && is_fundamental(registry, PARAM_INDEX))
			return true;
	return false;
}

static const char *name_of(const struct registry *registry, uint64_t node)
{
	uint64_t quark = read_number(registry->snapshot, node_field(registry, node, NAME_BACK), 4);
	uint64_t text = snapshot_word(registry->snapshot, registry->quarks + quark * registry->word);
	char name[256];
	if (!text || !program_read_string(registry->heap->program, text, name, sizeof name) || !name[0])
		return NULL;
	return pool_intern(&registry->heap->pool, name);
}

static bool leads_to_quarks(void *context, uint64_t address)
{
	struct registry *registry = context;
	registry->quarks = snapshot_word(registry->snapshot, address);
	return registry->quarks && !snapshot_word(registry->snapshot, registry->quarks) &&
	       equal(name_of(registry, fundamental_node(registry, OBJECT_INDEX)), "GObject") &&
	       equal(name_of(registry, fundamental_node(registry, PARAM_INDEX)), "GParam");
}

// The node's data is a pointer, 8 bytes, five pointers, the class, and the two sizes.
// Returns the type's index plus one, or 0.
static uint32_t add_type(const struct registry *registry, uint64_t node, uint32_t parent, bool is_object,
                         struct gtypes *ret)
{
	const struct snapshot *snapshot = registry->snapshot;
	uint64_t data = snapshot_word(snapshot, node_field(registry, node, DATA_BACK));
	uint64_t class_field = data + 6 * registry->word + 8, sizes = class_field + registry->word;
	struct gtype type = {.name = name_of(registry, node),
	                     .class = snapshot_word(snapshot, class_field),
	                     .private_size = read_number(snapshot, sizes + 2, 2),
	                     .instance_size = read_number(snapshot, sizes, 2),
	                     .parent = parent,
	                     .is_object = is_object};
	if (!data || !type.name || !type.class || type.instance_size < registry->word ||
	    snapshot_word(snapshot, type.class) != snapshot_word(snapshot, node + registry->supers))
		return 0;
	vector_push(&ret->list, type);
	map_put(&ret->by_class, type.class, ret->list.count);
	return ret->list.count;
}

static void add_family(const struct registry *registry, unsigned index, struct map *seen, struct gtypes *ret)
{
	const struct snapshot *snapshot = registry->snapshot;
	VECTOR(struct pending_node) pending = {0};
	vector_push(&pending, (struct pending_node){.node = fundamental_node(registry, index)});
	while (pending.count && seen->count < MAX_TYPES) {
		struct pending_node next = vector_pop(&pending);
		uint64_t field = node_field(registry, next.node, CHILDREN_BACK);
		uint64_t children = snapshot_word(snapshot, field), count = read_number(snapshot, field - 8, 4);
		uint32_t number = 0;
		if (index == BOXED_INDEX)
			vector_push(&ret->boxed,
			            (struct boxed_type){.name = name_of(registry, next.node), .node = next.node});
		else
			number = add_type(registry, next.node, next.parent, index == OBJECT_INDEX, ret);
		for (uint64_t i = 0; i < count; i++) {
			uint64_t child = snapshot_word(snapshot, children + i * registry->word);
			if (!child || snapshot_word(snapshot, child + registry->supers) != child ||
			    !map_claim(seen, child))
				break;
			vector_push(&pending, (struct pending_node){.node = child, .parent = number});
		}
	}
	vector_free(&pending);
}

bool gtypes_read(struct heap *heap, struct gtypes *ret)
{
	const struct snapshot *snapshot = heap->snapshot;
	const struct module *libglib = glib_module(heap->program, "libglib-2.0.so", "g_quark_to_string");
	const struct module *libgobject = glib_module(heap->program, "libgobject-2.0.so", "g_type_create_instance");
	struct registry registry = {.heap = heap, .snapshot = snapshot, .word = snapshot->word_size};
	if (!libglib || !libgobject)
		return true;
	if (!glib_search_data(snapshot, libgobject, are_fundamentals, &registry) ||
	    !glib_search_data(snapshot, libglib, leads_to_quarks, &registry))
		return false;
	struct map seen = {0};
	for (unsigned index = 0; index < FUNDAMENTAL_COUNT; index++)
		if (is_fundamental(&registry, index) &&
		    (index == BOXED_INDEX ||
		     read_number(snapshot, fundamental_node(&registry, index) - registry.word, 4) & INSTANTIATABLE))
			add_family(&registry, index, &seen, ret);
	map_free(&seen);
	return true;
}

void gtypes_free(struct gtypes *types)
{
	vector_free(&types->list);
	vector_free(&types->boxed);
	map_free(&types->by_class);
}
