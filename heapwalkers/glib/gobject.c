// Names GObjects, and the instances of GLib's other classes, by their GType. It has no heap of its own: they lie
// in blocks from malloc or GSlice. Such a block is the private parts of the type and its ancestors, and then the
// instance, which begins with a pointer to its class. Freeing clears that pointer. So a block is an instance if
// it has the size that a type needs, and that type's class at the offset where the type's instance begins.
#include "heapwalkers/glib/glib.h"

#include "base/text.h"

/** For each kind of block, the offsets at which an instance that fits it could begin. */
struct offset_table {
	struct map lists; // hash of heap and size -> where its list begins, plus one
	u32_vector offsets;
};

enum { END_OF_LIST = -1 };

static bool walk(struct heap *heap)
{
	struct gobjects *gobjects = heap->state = NEW(struct gobjects);
	if (!gtypes_read(heap, &gobjects->types))
		journal_warn(heap->journal,
		             "cannot read the types of this GLib, so GObjects are not named by them; "
		             "check that its libraries are at hand, or name their root with --sysroot");
	return gobjects->types.list.count;
}

// An allocator may add to a block a remainder that is too small to be one.
static bool fits(const struct heaps *heaps, uint32_t object, const struct gtype *type)
{
	uint64_t size = type->private_size + type->instance_size;
	return size <= block_span(&heaps->objects, object) && size + 16 >= heaps_smallest_request(heaps, object);
}

static const uint32_t *offsets_for(struct offset_table *table, const struct gtypes *types,
                                   const struct heaps *heaps, uint32_t object)
{
	uint64_t key = hash_pair(block_heap(&heaps->objects, object), block_span(&heaps->objects, object));
	if (!map_get(&table->lists, key)) {
		struct map listed = {0};
		map_put(&table->lists, key, table->offsets.count + 1);
		vector_each(type, &types->list)
			if (fits(heaps, object, type) && map_claim(&listed, type->private_size))
				vector_push(&table->offsets, type->private_size);
		vector_push(&table->offsets, (uint32_t)END_OF_LIST);
		map_free(&listed);
	}
	return &table->offsets.items[map_get(&table->lists, key) - 1];
}

// A list node or a small struct can hold a class too. But then nothing or a pointer follows, not a count.
static bool has_references(const struct snapshot *snapshot, uint64_t instance)
{
	uint64_t word = snapshot_word(snapshot, instance + snapshot->word_size);
	return (uint32_t)word && !ranges_find(&snapshot->mappings, word);
}

static const struct gtype *type_of(const struct gtypes *types, const struct heaps *heaps, struct reader *reader,
                                   uint32_t object, const uint32_t *offset)
{
	for (; *offset != (uint32_t)END_OF_LIST; offset++) {
		uint64_t instance = block_address(&heaps->objects, object) + *offset, class;
		const struct gtype *type =
			reader_word(reader, instance, &class) ? gtype_of_class(types, class) : NULL;
		if (type && type->private_size == *offset && fits(heaps, object, type) &&
		    (!type->is_object || has_references(heaps->snapshot, instance)))
			return type;
	}
	return NULL;
}

static void name_class(struct notes *notes, const struct gtype *type)
{
	uint32_t object = heaps_object_at(notes->heaps, type->class);
	AUTO_FREE char *name = string_format("%sClass", type->name);
	if (object != NO_OBJECT && block_address(&notes->heaps->objects, object) == type->class)
		notes_set_type(notes, object, notes_type(notes, name));
}

// Some boxed structs begin with their GType, as GStreamer's buffers do, and can then be described by it.
static void name_boxed_type(struct notes *notes, const struct boxed_type *type)
{
	uint32_t object = heaps_object_at(notes->heaps, type->node);
	if (!type->name || object == NO_OBJECT || block_address(&notes->heaps->objects, object) != type->node)
		return;
	AUTO_FREE char *name = string_format("GType of %s", type->name);
	notes_set_type(notes, object, notes_type(notes, name));
}

static struct type *struct_named(struct program *program, const struct gtype *type, const char *suffix)
{
	AUTO_FREE char *name = string_format("%s%s", type->name, suffix), *tag = string_format("struct _%s", name);
	struct type *found = types_find(&program->types, name);
	found = found && found->kind == TYPE_STRUCT ? found : types_find(&program->types, tag);
	return found && found->kind == TYPE_STRUCT ? found : NULL;
}

// By custom the C structs are named after the GType. Each ancestor's private part lies before its parent's.
static void add_structs(struct notes *notes, uint32_t number, const struct gtypes *types, const struct gtype *type)
{
	struct program *program = notes->heaps->program;
	bool has_instance = false;
	for (const struct gtype *level = type, *parent; level; level = parent) {
		parent = level->parent ? &types->list.items[level->parent - 1] : NULL;
		struct type *instance = has_instance ? NULL : struct_named(program, level, "");
		if (instance && instance->size == level->instance_size && instance->size <= type->instance_size) {
			notes_add_type_part(notes, number, type->private_size, instance);
			has_instance = true;
		}
		uint64_t own_private_size = level->private_size - (parent ? parent->private_size : 0);
		struct type *private = own_private_size ? struct_named(program, level, "Private") : NULL;
		if (private && level->private_size <= type->private_size &&
		    align_up(private->size, 2 * (uint64_t)program->snapshot->word_size) == own_private_size)
			notes_add_type_part(notes, number, type->private_size - level->private_size, private);
	}
}

static void annotate(struct heap *heap, struct notes *notes)
{
	struct gobjects *gobjects = heap->state;
	const struct gtypes *types = &gobjects->types;
	const struct heaps *heaps = notes->heaps;
	struct offset_table table = {0};
	struct reader reader = {.snapshot = heap->snapshot};
	AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, types->list.count);
	vector_each(type, &types->list) {
		uint32_t number = numbers[type - types->list.items] = notes_type(notes, type->name);
		map_put_pointer(&gobjects->by_note, number, type);
		name_class(notes, type);
		add_structs(notes, number, types, type);
	}
	vector_each(type, &types->boxed)
		name_boxed_type(notes, type);
	for (uint32_t object = 0; object < heaps->objects.count; object++) {
		const struct heap_walker *walker = heaps_heap_of(heaps, object)->walker;
		if (!walker->is_malloc && walker != &gslice_walker)
			continue;
		const struct gtype *type =
			type_of(types, heaps, &reader, object, offsets_for(&table, types, heaps, object));
		if (type)
			notes_set_type(notes, object, numbers[type - types->list.items]);
	}
	map_free(&table.lists);
	vector_free(&table.offsets);
	glib_add_signal_handlers(heap, notes);
}

static const char *name_reference(struct heap *heap, uint32_t object, uint64_t offset)
{
	const struct gobjects *gobjects = heap->state;
	const struct gtype *type = map_get_pointer(&gobjects->by_note, heap->all->notes.type_of[object]);
	if (type && offset == type->private_size)
		return ".g_class";
	if (type && type->is_object && offset == type->private_size + 2 * (uint64_t)heap->snapshot->word_size)
		return ".qdata";
	if (type && offset == gobject_handlers_offset(type))
		return ".<handlers>";
	return map_get_pointer(&gobjects->signal_steps, heap->all->notes.type_of[object]);
}

static void destroy(struct heap *heap)
{
	struct gobjects *gobjects = heap->state;
	gtypes_free(&gobjects->types);
	map_free(&gobjects->by_note);
	map_free(&gobjects->signal_steps);
	free(gobjects);
}

const struct heap_walker gobject_walker = {
	.name = "gobject",
	.walk = walk,
	.annotate = annotate,
	.destroy = destroy,
	.name_reference = name_reference,
};
