// Which code builds the blocks of a shape. OCaml records no allocation sites, but native code allocates by storing
// a block's header as a constant, in an instruction that is easy to find. If only one function or one module has
// that instruction for a header, it made all such blocks, bar those from C code or from Marshal.
#include "base/numbers.h"
#include "heapwalkers/ocaml/ocaml.h"

enum { MOST_NAMED_UNITS = 4 };

/** One of the units that store a header. */
struct building_unit {
	struct builder builder;
	unsigned places;
	struct building_unit *next;
};

// Units are searched one after another, so the present one can only be the first of the list.
static void add_builder(struct ocaml *ocaml, uint64_t header, struct builder found)
{
	struct building_unit *first = map_get_pointer(&ocaml->builders, header);
	if (!first || first->builder.unit != found.unit) {
		first = pool_copy(&ocaml->heap->pool, &(struct building_unit){.builder = found, .next = first},
		                  sizeof *first);
		map_put_pointer(&ocaml->builders, header, first);
	}
	first->places++;
	if (first->builder.function != found.function)
		first->builder.function = NULL;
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

void ocaml_find_builders(struct ocaml *ocaml)
{
	enum { LONGEST_INSTRUCTION = 9 };
	vector_each(linked, &ocaml->by_code) {
		struct extent code = ocaml_unit_code(ocaml, linked);
		for (uint64_t at = code.start; at + LONGEST_INSTRUCTION <= code.end; at++) {
			uint64_t header = stored_header(code.bytes + (at - code.start));
			if (!header_fields(header))
				continue;
			const struct ocaml_function *function = ocaml_function_at(ocaml, at);
			// The standard library's top level builds only its own few values.
			if (!function || !function->is_top_level || !ocaml_unit_is_standard(linked->unit))
				add_builder(ocaml, header,
				            (struct builder){.function = function, .unit = linked->unit});
		}
	}
}

// A library cannot build the program's own types, and the standard library builds nobody's.
static bool can_build(const struct ocaml_unit *unit, const struct ocaml_unit *declarer)
{
	return !declarer || (!ocaml_unit_is_standard(unit) && (declarer->is_installed || !unit->is_installed));
}

struct builder ocaml_sole_builder(struct ocaml *ocaml, uint64_t header, const struct ocaml_type *type)
{
	struct builder sole = {0};
	for (const struct building_unit *next = map_get_pointer(&ocaml->builders, header_without_colour(header));
	     next; next = next->next) {
		if (!can_build(next->builder.unit, type && !type->is_standard ? type->unit : NULL))
			continue;
		if (sole.unit)
			return (struct builder){0};
		sole = next->builder;
	}
	return sole;
}

const char *ocaml_name_builders(struct ocaml *ocaml, uint64_t header)
{
	if (header_tag(header) == 0 && header_fields(header) <= 2)
		return NULL; // pairs, cells and options say nothing about a program
	const struct building_unit *own[MOST_NAMED_UNITS];
	size_t count = 0;
	bool is_standard_too = false;
	for (const struct building_unit *next = map_get_pointer(&ocaml->builders, header_without_colour(header));
	     next; next = next->next) {
		if (ocaml_unit_is_standard(next->builder.unit)) {
			is_standard_too = true;
			continue;
		}
		if (count == MOST_NAMED_UNITS)
			return NULL;
		size_t i = count++;
		for (; i && own[i - 1]->places < next->places; i--)
			own[i] = own[i - 1];
		own[i] = next;
	}
	AUTO_TEXT names = {0};
	for (size_t i = 0; i < count; i++) {
		struct builder builder = own[i]->builder;
		bool is_named = builder.function && ocaml_function_is_named(builder.function);
		text_format(&names, "%s%s",
		            !i                                   ? ""
		            : i + 1 == count && !is_standard_too ? " or "
		                                                 : ", ",
		            is_named ? builder.function->name : builder.unit->shown_name);
	}
	return count ? pool_format(&ocaml->heap->pool, "%s%s", text_string(&names),
	                           is_standard_too ? " or Stdlib" : "")
	             : NULL;
}
