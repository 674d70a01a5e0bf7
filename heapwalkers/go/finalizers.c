// The root for finalizers and cleanups. Each has a record outside the heap, in a list of its object's span.
//
// The collector takes the function for a root, and also all that an object with a finalizer points at. So the
// object stays until its finalizer has run, and for good if it is on a cycle.
#include "heapwalkers/common/named_roots.h"
#include "heapwalkers/go/go.h"

enum { MOST_SPECIALS = 1 << 16 };

/** What follows the header of a finalizer's record. A cleanup's has only the first. */
enum { FUNCTION = 0, POINTER_TYPE = 3 * WORD };

static uint32_t finalizers_root(struct go *go)
{
	return named_root(go->notes, &go->roots,
	                  (struct root){.name = "finalizers", .kind = ROOT_RUNTIME, .rank = RANK_RAW});
}

static void add_function(struct go *go, uint64_t slot)
{
	struct go_object closure = go_object_at(go, read_u64(&go->reader, slot));
	if (closure.span)
		go_add_root_word(go, finalizers_root(go), NULL, slot, closure.index);
}

// The numbers for the kinds of record change with the version, but only a finalizer's has a pointer type.
static void add_object(struct go *go, uint64_t body, uint64_t address)
{
	struct go_type *pointer = go_type_at(&go->types, read_u64(&go->reader, body + POINTER_TYPE));
	struct go_object object = go_object_at(go, address);
	if (!pointer || pointer->kind != GO_POINTER || !object.span)
		return;
	go_give_type(go, address, go_complete(&go->types, pointer)->element);
	notes_add_root_link(go->notes, finalizers_root(go), NULL, object.index, LINK_BORROWED);
}

void go_note_finalizers(struct go *go)
{
	struct go_type *special = go_find_struct(&go->types, "runtime.special");
	const struct go_field *offset = special ? go_find_field(&go->types, special, "offset") : NULL;
	if (!offset || !offset->type || offset->type->size > WORD)
		return;
	vector_each(span, &go->spans) {
		uint64_t record = read_u64(&go->reader, span->record + go->layout.span.specials);
		for (struct loop_guard guard = {0};
		     record && guard.steps < MOST_SPECIALS && !loop_guard_trips(&guard, record);
		     record = read_u64(&go->reader, record)) {
			uint64_t body = record + special->size;
			add_function(go, body + FUNCTION);
			add_object(go, body,
			           span->start +
			                   read_unsigned(&go->reader, record + offset->offset, offset->type->size));
		}
	}
}
