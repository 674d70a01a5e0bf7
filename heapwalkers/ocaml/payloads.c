// The runtime's memory outside the OCaml heap: that of Bigarrays, of channels and of its own tables.
#include "base/text.h"
#include "heapwalkers/common/search.h"
#include "heapwalkers/ocaml/ocaml.h"

// Places in words: in a Bigarray's block, in the proxy that its views share, in a channel's block and in its state.
enum { BIGARRAY_DATA = 1, BIGARRAY_FLAGS = 3, BIGARRAY_PROXY };
enum { PROXY_DATA = 1 };
enum { CHANNEL_STATE = 1 };
enum { CHANNEL_BUFFER_END = 2 };

enum { OWNERSHIP_MASK = 0x600, OWNED_BY_C = 0, OWNED_MAPPING = 0x400 };

bool ocaml_is_bigarray(struct ocaml *ocaml, uint64_t custom)
{
	const char *identifier = ocaml_custom_identifier(ocaml, custom);
	return equal(identifier, "_bigarr02") || equal(identifier, "_bigarray"); // the second is Unix.map_file's
}

static unsigned ownership(struct ocaml *ocaml, uint64_t bigarray)
{
	return ocaml_field(ocaml, bigarray, BIGARRAY_FLAGS) & OWNERSHIP_MASK;
}

/** A view's own pointer is into the middle, or past the end. */
static uint64_t data_start(struct ocaml *ocaml, uint64_t bigarray)
{
	uint64_t proxy = ocaml_field(ocaml, bigarray, BIGARRAY_PROXY);
	return proxy ? ocaml_field(ocaml, proxy, PROXY_DATA) : ocaml_field(ocaml, bigarray, BIGARRAY_DATA);
}

void ocaml_find_mapped_files(struct ocaml *ocaml)
{
	struct heap *heap = ocaml->heap;
	if (!program_find_symbol(heap->program, "caml_unix_mapped_alloc") && !ocaml->is_stripped)
		return;
	for (size_t i = 0; i < heap->blocks.count; i++) {
		uint64_t value = block_address(&heap->blocks, i);
		if (header_tag(ocaml_header(ocaml, value)) != TAG_CUSTOM || !ocaml_is_bigarray(ocaml, value) ||
		    ownership(ocaml, value) != OWNED_MAPPING)
			continue;
		const struct mapping *mapping = ranges_find(&heap->snapshot->mappings, data_start(ocaml, value));
		if (mapping)
			vector_push(&heap->mappings, (struct range){mapping->start, mapping->end});
	}
}

/** Makes it live just as long as its custom blocks do, whatever stale words point at it. */
static void adopt(struct ocaml *ocaml, uint32_t payload, const char *type, bool has_pointers)
{
	if (payload == NO_OBJECT)
		return;
	notes_set_type(ocaml->notes, payload, notes_builtin_type(ocaml->notes, type));
	notes_set_collected(ocaml->notes, payload);
	if (!has_pointers)
		notes_set_precise(ocaml->notes, payload);
}

static void add_bigarray(struct ocaml *ocaml, uint32_t object, uint64_t value)
{
	uint64_t start = data_start(ocaml, value);
	uint32_t data = ocaml_foreign_object(ocaml, start),
		 proxy = ocaml_foreign_block(ocaml, ocaml_field(ocaml, value, BIGARRAY_PROXY));
	notes_add_reference(ocaml->notes, object, field_offset(BIGARRAY_DATA), data);
	notes_add_reference(ocaml->notes, object, field_offset(BIGARRAY_PROXY), proxy);
	if (ownership(ocaml, value) != OWNED_BY_C)
		adopt(ocaml, ownership(ocaml, value) == OWNED_MAPPING ? data : ocaml_foreign_block(ocaml, start),
		      "Bigarray data", false);
	adopt(ocaml, proxy, "Bigarray proxy", false);
}

// The runtime links all channels, which would make them share each other. In OCaml 4 the buffer is part of the
// state.
static void add_channel(struct ocaml *ocaml, uint32_t object, uint64_t value)
{
	uint64_t address = ocaml_field(ocaml, value, CHANNEL_STATE);
	uint32_t state = ocaml_foreign_block(ocaml, address),
		 buffer = ocaml_foreign_object(ocaml, ocaml_field(ocaml, address, CHANNEL_BUFFER_END) - 1);
	notes_add_reference(ocaml->notes, object, field_offset(CHANNEL_STATE), state);
	if (state == NO_OBJECT)
		return;
	adopt(ocaml, state, buffer == state ? "channel buffer" : "channel state", true);
	if (buffer != state) {
		adopt(ocaml, buffer, "channel buffer", false);
		notes_add_reference(ocaml->notes, object, field_offset(CHANNEL_STATE), buffer);
	}
}

static void name_runtime_block(struct ocaml *ocaml, uint64_t address, const char *type)
{
	uint32_t object = ocaml_foreign_block(ocaml, address);
	if (object != NO_OBJECT && !heaps_is_mapping(ocaml->heap->all, object))
		notes_set_type(ocaml->notes, object, notes_builtin_type(ocaml->notes, type));
}

// A state keeps the addresses of much that the runtime has freed, the more so once its domain has ended. With a
// type from the runtime's DWARF they would be reported as dangling pointers.
static void add_domain_states(struct ocaml *ocaml)
{
	static const char domain_state[] = "OCaml domain state";
	vector_each(domain, &ocaml->domains)
		name_runtime_block(ocaml, domain->state, domain_state);
	const struct symbol *symbol = program_symbol_at(ocaml->heap->program, ocaml_symbol(ocaml, "all_domains"));
	if (!symbol)
		return;
	const struct blocks *objects = &ocaml->heap->all->objects;
	uint32_t block = ocaml_foreign_block(ocaml, ocaml_word(ocaml, symbol->start)); // from 5.3
	struct range entries = {symbol->start, symbol->end};
	if (block != NO_OBJECT)
		entries = (struct range){block_start(objects, block), block_end(objects, block)};
	for (struct word_cursor word = {.snapshot = ocaml->heap->snapshot, .rest = entries};
	     word_cursor_next(&word);)
		if (word.value == ocaml_word(ocaml, word.address + WORD)) // an entry has it twice
			name_runtime_block(ocaml, word.value, domain_state);
}

// OCaml 4's hash table of the heap's pages grows with the heap. Its record is static, so `strip` removes its name.
static void add_page_table(struct ocaml *ocaml)
{
	enum { SIZE, SHIFT, MASK, OCCUPANCY, ENTRIES };
	for (struct word_cursor word = {.snapshot = ocaml->heap->snapshot, .rest = module_statics(ocaml->runtime)};
	     word_cursor_next(&word);) {
		uint64_t size = word.value;
		if (size >= SMALLEST_PAGE / WORD && !(size & (size - 1)) &&
		    ocaml_field(ocaml, word.address, MASK) == size - 1 &&
		    (uint32_t)ocaml_field(ocaml, word.address, SHIFT) == (uint32_t)__builtin_clzll(size - 1))
			name_runtime_block(ocaml, ocaml_field(ocaml, word.address, ENTRIES), "OCaml page table");
	}
}

void ocaml_add_runtime_blocks(struct ocaml *ocaml)
{
	add_domain_states(ocaml);
	name_runtime_block(ocaml, ocaml_variable(ocaml, "caml_frame_descriptors"), "OCaml frame table");
	if (!ocaml->version->has_domains)
		add_page_table(ocaml);
}

bool ocaml_add_payloads(struct ocaml *ocaml, uint32_t object)
{
	uint64_t value = ocaml_value_of(ocaml, object);
	if (ocaml_is_bigarray(ocaml, value))
		add_bigarray(ocaml, object, value);
	else if (equal(ocaml_custom_identifier(ocaml, value), "_chan"))
		add_channel(ocaml, object, value);
	else
		return false;
	return true;
}
