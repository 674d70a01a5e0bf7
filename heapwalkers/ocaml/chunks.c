// OCaml 4's major heap: a list of chunks from malloc, each with a head just before it, and tiled by blocks.
#include "heapwalkers/ocaml/ocaml.h"

enum { HEAD_SIZE = 2, HEAD_NEXT };
enum { COLOUR_FREE = 2 };

static void walk_chunk(struct ocaml *ocaml, uint64_t at, uint64_t end)
{
	while (at < end) {
		uint64_t header;
		if (!reader_word(&ocaml->reader, at, &header) || header_fields(header) >= (end - at) / WORD) {
			ocaml_report_damage(ocaml, PROBLEM_DAMAGED_HEADER, at,
			                    "a block of OCaml's major heap is missing or overruns its chunk");
			return;
		}
		if (header_colour(header) == COLOUR_FREE)
			heap_add_free(ocaml->heap, at, header_bytes(header), 1);
		else if (header_fields(header)) // else a word that was left over
			heap_add_block(ocaml->heap, at, header_bytes(header), WORD);
		at += header_bytes(header);
	}
}

/** Whether the chunks from this one on add up to the whole heap. */
static bool is_first_chunk(struct ocaml *ocaml, uint64_t chunk)
{
	uint64_t total = 0;
	for (uint64_t last = 0; chunk > last && chunk % SMALLEST_PAGE == 0;) {
		uint64_t head = chunk - ocaml->version->chunk_head_size;
		total += ocaml_field(ocaml, head, HEAD_SIZE);
		last = chunk;
		chunk = ocaml_field(ocaml, head, HEAD_NEXT);
	}
	return total && total == ocaml_field(ocaml, ocaml->domains.items[0].state, STATE4_HEAP_WORDS) * WORD;
}

void ocaml_walk_chunks(struct ocaml *ocaml)
{
	struct heap *heap = ocaml->heap;
	uint64_t state = ocaml->domains.items[0].state, total = 0, last_end = 0;
	unsigned arena = heap_add_arena(
		heap, (struct arena){.name = "major",
	                             .system_bytes = ocaml_field(ocaml, state, STATE4_HEAP_WORDS) * WORD,
	                             .peak_bytes = ocaml_field(ocaml, state, STATE4_TOP_HEAP_WORDS) * WORD});
	// The list is in address order, so it cannot lead round.
	for (uint64_t chunk = ocaml_search_variable(ocaml, "caml_heap_start", is_first_chunk); chunk > last_end;) {
		uint64_t head = chunk - ocaml->version->chunk_head_size,
			 end = chunk + ocaml_field(ocaml, head, HEAD_SIZE);
		if (end <= chunk || (chunk | end) % SMALLEST_PAGE || !snapshot_is_mapped(heap->snapshot, head, end))
			break;
		heap_add_space(heap, arena, head, end);
		walk_chunk(ocaml, chunk, end);
		total += end - chunk;
		last_end = end;
		chunk = ocaml_field(ocaml, head, HEAD_NEXT);
	}
	if (total != heap->arenas.items[arena].system_bytes) {
		ocaml_report_damage(ocaml, PROBLEM_WRONG_TOTAL, last_end,
		                    "the chunks of OCaml's major heap do not add up to the runtime's count");
		heap->arenas.items[arena] = (struct arena){.name = heap->arenas.items[arena].name};
	}
}
