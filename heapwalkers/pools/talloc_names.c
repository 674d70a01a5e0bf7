// What a block's name tells of its type. talloc's macros name a block after its type, as in "struct request", or
// after the place in the source that made it, as in "server.c:120". A string is its own name, and a program may
// give any other.
#include "heapwalkers/pools/talloc.h"

#include "base/text.h"

enum { REFERENCE_NAME = 1 }; // in place of a pointer to a name

/** What all blocks of one name have in common. */
struct naming {
	// The runtime's types for a block of `size` bytes, and for one of none. 0 leaves it to the pointers to the
	// block.
	uint32_t one, empty;
	uint64_t size; // 0 if any size is one value
};

const char *talloc_name(struct heap *heap, uint64_t header)
{
	uint64_t name = word_at(heap, header, NAME);
	if (name == header + heap->header_size)
		return "char[]";
	return name == REFERENCE_NAME ? "reference" : read_pool_name(heap, name);
}

/** Whether it has the form of the name of a type of C. */
static bool is_type_name(const char *name)
{
	static const char *const first_words[] = {"struct ",  "union ", "enum ", "const ",
	                                          "unsigned", "char",   "int"};
	for (size_t i = 0; i < LENGTH(first_words); i++)
		if (starts_with(name, first_words[i]))
			return true;
	return ends_with(name, "_t") || ends_with(name, " *");
}

static struct naming interpret(struct heap *heap, struct notes *notes, const char *name, struct module *module)
{
	AUTO_FREE char *quoted = string_format("talloc \"%s\"", name);
	uint32_t plain = notes_type(notes, module && is_type_name(name) ? name : quoted);
	struct type *type = module ? types_find(&heap->program->types, name) : NULL;
	if (type && type_is_record(type) && type->size) {
		uint32_t one = notes_type(notes, type->name);
		if (!notes->types.items[one].parts)
			notes_add_type_part(notes, one, 0, type);
		return (struct naming){.one = one, .size = type->size};
	}
	// Where there is DWARF, the pointers to a block say more than that it has `char`s, or where it was made.
	bool yields = module && module->dwarf && (is_type_name(name) || strchr(name, ':'));
	return (struct naming){.one = yields ? 0 : plain, .empty = plain};
}

// The program points at an empty block with the address behind its header. Where malloc has left no room there,
// that is the start of the next block, and so nothing can be seen to hold it.
static void hold_unseen(struct notes *notes, uint32_t object)
{
	struct root root = {.name = "empty talloc context", .kind = ROOT_RUNTIME, .rank = RANK_RAW};
	notes_add_root_reference(notes, notes_add_root(notes, root), NULL, object);
}

void talloc_annotate(struct heap *heap, struct notes *notes)
{
	const struct blocks *objects = &notes->heaps->objects;
	program_index(heap->program);
	VECTOR(struct naming) namings = {0};
	AUTO_MAP by_name = {0}; // by its address: one more than the index
	uint32_t text = notes_builtin_type(notes, "char[]");
	for (uint32_t object = 0; object < objects->count; object++) {
		if (block_heap(objects, object) != heap->id)
			continue;
		uint64_t address = block_address(objects, object), header = address - heap->header_size;
		uint64_t name = word_at(heap, header, NAME), size = word_at(heap, header, SIZE);
		if (address != block_start(objects, object) && !word_at(heap, header, PARENT) &&
		    !word_at(heap, header, PREVIOUS))
			hold_unseen(notes, object);
		if (name == address) {
			notes_set_type(notes, object, text);
			continue;
		}
		if (!map_get(&by_name, name)) {
			const char *spelling = talloc_name(heap, header);
			struct module *module = program_module_at(heap->program, name);
			vector_push(&namings,
			            spelling ? interpret(heap, notes, spelling, module) : (struct naming){0});
			map_put(&by_name, name, namings.count);
		}
		const struct naming *naming = &namings.items[map_get(&by_name, name) - 1];
		uint32_t type = !size ? naming->empty : !naming->size || size == naming->size ? naming->one : 0;
		if (type)
			notes_set_type(notes, object, type);
	}
	vector_free(&namings);
}
