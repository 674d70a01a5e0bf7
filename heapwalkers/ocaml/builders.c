// Which code builds the blocks of a shape. OCaml records no allocation sites, but native code allocates by storing
// a block's header as a constant, in an instruction that is easy to find. If only one function or one module has
// that instruction for a header, it made all such blocks, bar those from C code or from Marshal.
#include "heapwalkers/common/module_bytes.h"
#include "heapwalkers/ocaml/ocaml.h"

/** Where a header is stored. With more than one place, as much as they have in common. */
struct builder {
	const struct ocaml_function *function;
	const struct ocaml_unit *unit;
};

/** A library cannot build the program's own types, and the standard library builds nobody's. */
enum circle { CIRCLE_ALL, CIRCLE_NOT_STANDARD, CIRCLE_OWN };

static void add_builder(struct ocaml *ocaml, uint64_t header, enum circle circle, struct builder found)
{
	uint64_t key = hash_pair(header, circle);
	struct builder *known = map_get_pointer(&ocaml->builders, key);
	if (!known) {
		map_put_pointer(&ocaml->builders, key, pool_copy(&ocaml->heap->pool, &found, sizeof found));
		return;
	}
	known->function = known->function == found.function ? found.function : NULL;
	known->unit = known->unit == found.unit ? found.unit : NULL;
}

/** The constant, if the code is `movq $constant, -8(%register)`; else 0. */
static uint64_t stored_header(const uint8_t *code)
{
	enum {
		WIDE_PREFIX = 0x48,
		MOVE_CONSTANT = 0xc7,
		WITH_SHORT_OFFSET = 0x40,
		NEEDS_INDEX_BYTE = 4,
		MINUS_WORD = 0xf8
	};
	if ((code[0] & ~1) != WIDE_PREFIX || code[1] != MOVE_CONSTANT || (code[2] & ~7) != WITH_SHORT_OFFSET)
		return 0;
	code += (code[2] & 7) == NEEDS_INDEX_BYTE;
	return code[3] == MINUS_WORD ? load_number(code + 4, sizeof(uint32_t)) : 0;
}

static void search_unit(struct ocaml *ocaml, const struct linked_unit *linked)
{
	enum { LONGEST_INSTRUCTION = 9 };
	struct extent code =
		module_file_bytes(program_module_at(ocaml->heap->program, linked->start), linked->start);
	uint64_t size = min_u64(linked->end, code.end) - code.start;
	enum circle innermost = ocaml_unit_is_standard(linked->unit) ? CIRCLE_ALL
	                        : linked->unit->is_installed         ? CIRCLE_NOT_STANDARD
	                                                             : CIRCLE_OWN;
	for (uint64_t i = 0; i + LONGEST_INSTRUCTION <= size; i++) {
		uint64_t header = stored_header(code.bytes + i);
		for (enum circle circle = CIRCLE_ALL; header_fields(header) && circle <= innermost; circle++)
			add_builder(ocaml, header, circle,
			            (struct builder){.function = ocaml_function_at(ocaml, linked->start + i),
			                             .unit = linked->unit});
	}
}

void ocaml_find_builders(struct ocaml *ocaml)
{
	vector_each(linked, &ocaml->by_code)
		search_unit(ocaml, linked);
}

const struct ocaml_function *ocaml_builder(struct ocaml *ocaml, uint64_t header, const struct ocaml_type *type,
                                           const struct ocaml_unit **unit)
{
	enum circle circle = !type || !type->unit || type->is_standard ? CIRCLE_ALL
	                     : type->unit->is_installed                ? CIRCLE_NOT_STANDARD
	                                                               : CIRCLE_OWN;
	const struct builder *builder =
		map_get_pointer(&ocaml->builders, hash_pair(header_without_colour(header), circle));
	*unit = builder ? builder->unit : NULL;
	return builder ? builder->function : NULL;
}
