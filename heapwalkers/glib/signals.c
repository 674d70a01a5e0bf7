// Signal handlers. GLib keeps those of all instances in one private table, so by pointers alone a handler, its
// closure and all that the callback has captured would belong to that table. But each handler records its instance
// and its signal. So it is recognised by those, named after the signal, and given to the instance.
#include "base/text.h"
#include "heapwalkers/glib/glib.h"

// Byte offsets in a Handler and in a SignalNode of gsignal.c, with 64-bit pointers.
enum {
	HANDLER_SIGNAL = 28,
	HANDLER_REFERENCES = 32,
	HANDLER_CLOSURE = 40,
	HANDLER_INSTANCE = 48,
	HANDLER_SIZE = 56
};
enum { SIGNAL_ID = 0, SIGNAL_NAME = 16 };
enum { WORD = 8, LARGEST_HANDLER_BLOCK = HANDLER_SIZE + 16, MOST_REFERENCES = 1 << 16, LONGEST_NAME = 128 };

struct signal_table {
	struct program *program;
	uint64_t nodes; // by a signal's number
};

static bool read_signal_name(const struct signal_table *table, uint32_t signal, char *ret)
{
	const struct snapshot *snapshot = table->program->snapshot;
	uint64_t node = snapshot_word(snapshot, table->nodes + (uint64_t)signal * WORD);
	return signal && node && read_number(snapshot, node + SIGNAL_ID, sizeof signal) == signal &&
	       program_read_string(table->program, snapshot_word(snapshot, node + SIGNAL_NAME), ret, LONGEST_NAME);
}

// The first signal that any program registers is GObject's own.
static bool is_signal_table(void *context, uint64_t address)
{
	struct signal_table *table = context;
	char name[LONGEST_NAME];
	table->nodes = snapshot_word(table->program->snapshot, address);
	return read_signal_name(table, 1, name) && equal(name, "notify");
}

static void try_handler(struct heap *heap, struct notes *notes, const struct signal_table *table, uint32_t object)
{
	struct gobjects *gobjects = heap->state;
	const struct heaps *heaps = notes->heaps;
	uint64_t handler = block_address(&heaps->objects, object);
	uint64_t address = snapshot_word(heap->snapshot, handler + HANDLER_INSTANCE);
	uint32_t instance = heaps_object_at(heaps, address);
	const struct gtype *type =
		instance == NO_OBJECT ? NULL : map_get_pointer(&gobjects->by_note, notes->type_of[instance]);
	if (!type || address != block_address(&heaps->objects, instance) + type->private_size)
		return;
	uint64_t references = read_number(heap->snapshot, handler + HANDLER_REFERENCES, sizeof(uint32_t));
	uint32_t closure = heaps_object_at(heaps, snapshot_word(heap->snapshot, handler + HANDLER_CLOSURE));
	char signal[LONGEST_NAME];
	if (!references || references > MOST_REFERENCES || closure == NO_OBJECT ||
	    !read_signal_name(table, read_number(heap->snapshot, handler + HANDLER_SIGNAL, sizeof(uint32_t)),
	                      signal))
		return;
	AUTO_FREE char *name = string_format("handler of %s::%s", type->name, signal);
	uint32_t note = notes_builtin_type(notes, name);
	if (!map_get(&gobjects->signal_steps, note))
		map_put_pointer(&gobjects->signal_steps, note, pool_format(&heap->pool, ".<%s>", signal));
	notes_set_type(notes, object, note);
	notes_set_precise(notes, object);
	notes_add_link(notes, object, HANDLER_CLOSURE, closure, LINK_OWNING);
	notes_add_link(notes, instance, gobject_handlers_offset(type), object, LINK_OWNING);
}

void glib_add_signal_handlers(struct heap *heap, struct notes *notes)
{
	const struct heaps *heaps = notes->heaps;
	struct signal_table table = {.program = heap->program};
	const struct module *library = glib_module(heap->program, "libgobject-2.0", "g_signal_connect_data");
	if (heap->snapshot->word_size != WORD || !library || !notes->type_of ||
	    !glib_search_data(heap->snapshot, library, is_signal_table, &table))
		return;
	for (uint32_t object = 0; object < heaps->objects.count; object++) {
		uint64_t span = block_span(&heaps->objects, object);
		if (span >= HANDLER_SIZE && span <= LARGEST_HANDLER_BLOCK && !notes->type_of[object] &&
		    !heaps_is_collected(heaps, object))
			try_handler(heap, notes, &table, object);
	}
}
