// Frame descriptors and the names of functions. A symbol often says no more than `fun_123`, but in code that was
// built with -g the descriptors of a function's calls have its name in the source.
#include "base/text.h"
#include "heapwalkers/common/module_bytes.h"
#include "heapwalkers/ocaml/ocaml.h"

#include <ctype.h>
#include <inttypes.h>

enum { MAX_DESCRIPTORS = 1 << 24, MAX_INLINING = 100, MAX_PARTIAL_APPLICATIONS = 200, MAX_NAME = 256 };

static uint64_t read_number(const struct ocaml *ocaml, uint64_t address, size_t size)
{
	uint64_t number = 0;
	return program_read(ocaml->heap->program, address, &number, size) ? number : 0;
}

struct extent ocaml_unit_code(const struct ocaml *ocaml, const struct linked_unit *linked)
{
	struct extent code =
		module_file_bytes(program_module_at(ocaml->heap->program, linked->start), linked->start);
	code.end = min_u64(code.end, linked->end);
	return code;
}

/** The descriptor's offsets to debug entries, 32 bits each, which are the last of it. Empty if it is none. */
static struct range debug_offsets(const struct ocaml *ocaml, uint64_t descriptor)
{
	struct descriptor_head head;
	if (!program_read(ocaml->heap->program, descriptor, &head, sizeof head) || !head.return_address)
		return (struct range){0};
	unsigned flags = head.size_and_flags == FRAME_RETURNS_TO_C ? 0 : head.size_and_flags;
	uint64_t at = descriptor + sizeof head + head.live_count * sizeof(uint16_t), count = 1;
	if (flags & FRAME_HAS_ALLOCATIONS) {
		count = read_number(ocaml, at, 1);
		at += count + 1;
	}
	at = align_up(at, sizeof(uint32_t));
	return (struct range){at, at + (flags & FRAME_HAS_DEBUG ? count * sizeof(uint32_t) : 0)};
}

void ocaml_read_frame_table(struct ocaml *ocaml, uint64_t table)
{
	uint64_t at = table + WORD;
	for (uint64_t left = ocaml_word(ocaml, table); left && at && ocaml->descriptors.count < MAX_DESCRIPTORS;
	     left--) {
		uint64_t return_address = ocaml_word(ocaml, at);
		vector_push(&ocaml->descriptors,
		            (struct descriptor){.start = return_address, .end = return_address + 1, .address = at});
		at = align_up(debug_offsets(ocaml, at).end, WORD);
	}
}

// An entry is two 32-bit words. Inlined calls come first, so the last entry is the function's own.
static bool read_debug_name(const struct ocaml *ocaml, uint64_t entry, char *ret)
{
	for (int i = 0; i < MAX_INLINING && read_number(ocaml, entry, 4) & 1; i++)
		entry += WORD;
	uint64_t words = read_number(ocaml, entry, WORD);
	bool has_long_location = ocaml->version->has_long_locations && words >> 63;
	uint64_t name = entry + (words & 0x3fffffc) + (has_long_location ? 12 : 4);
	return program_read_string(ocaml->heap->program, name, ret, MAX_NAME) && strchr(ret, '.');
}

// A unit that was built without -g still has entries, for what it inlined from those that were built with it.
static bool is_of_other_unit(struct ocaml *ocaml, const char *name, const struct linked_unit *linked)
{
	AUTO_FREE char *module = string_format("%.*s", (int)strcspn(name, "."), name);
	const struct ocaml_unit *unit = catalog_unit(&ocaml->catalog, module);
	return unit && unit != linked->unit && !ends_with(linked->symbol, module);
}

static const char *name_in_source(struct ocaml *ocaml, const struct symbol *symbol, const struct linked_unit *unit)
{
	for (size_t i = ranges_index(&ocaml->descriptors, symbol->start + 1);
	     i < ocaml->descriptors.count && ocaml->descriptors.items[i].start <= symbol->end; i++) {
		struct range offsets = debug_offsets(ocaml, ocaml->descriptors.items[i].address);
		for (uint64_t at = offsets.start; at < offsets.end; at += sizeof(uint32_t)) {
			char name[MAX_NAME];
			uint64_t offset = read_number(ocaml, at, sizeof(uint32_t));
			if (offset && read_debug_name(ocaml, at + offset, name) &&
			    !is_of_other_unit(ocaml, name, unit))
				return catalog_shown_name(&ocaml->catalog, name);
		}
	}
	return NULL;
}

/** From `camlCache__make_558` or `camlCache.make_558`. An operator is spelled in hexadecimal, as `$2b`. */
static const char *name_in_symbol(struct ocaml *ocaml, const struct symbol *symbol, const struct linked_unit *unit)
{
	AUTO_FREE char *prefix = string_format("caml%s", unit->symbol);
	if (!starts_with(symbol->name, prefix))
		return symbol->name;
	const char *at = symbol->name + strlen(prefix);
	at += starts_with(at, "__") ? 2 : *at == '.';
	const char *end = strrchr(at, '_');
	if (!end || !isdigit((unsigned char)end[1]) || starts_with(at, "fun_"))
		end = at + strlen(at);
	AUTO_TEXT name = {0};
	text_format(&name, "%s.", unit->unit->shown_name);
	while (at < end) {
		bool is_escape = *at == '$' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
		text_format(&name, "%c", is_escape ? (int)strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at);
		at += is_escape ? 3 : 1;
	}
	return pool_intern(&ocaml->heap->pool, text_string(&name));
}

static struct ocaml_function name_function(struct ocaml *ocaml, const struct symbol *symbol)
{
	const struct linked_unit *unit = ranges_find(&ocaml->by_code, symbol->start);
	if (!unit || unit->symbol[0] == '_')
		return (struct ocaml_function){.name = symbol->name, .module = NULL, .start = symbol->start};
	bool is_top_level = ends_with(symbol->name, "__entry") || ends_with(symbol->name, ".entry");
	const char *name = is_top_level ? pool_format(&ocaml->heap->pool, "%s.<top level>", unit->unit->shown_name)
	                                : name_in_source(ocaml, symbol, unit);
	return (struct ocaml_function){.name = name ? name : name_in_symbol(ocaml, symbol, unit),
	                               .module = unit->unit->shown_name,
	                               .start = symbol->start,
	                               .unit = unit->unit,
	                               .is_top_level = is_top_level};
}

/** Makes up the symbol that the function would have had, as far as its place tells. */
static const struct symbol *invent_symbol(struct ocaml *ocaml, uint64_t address)
{
	enum { FUNCTION_ALIGNMENT = 16 };
	const struct range *bounds = ranges_find(&ocaml->function_bounds, address);
	const struct linked_unit *unit = bounds ? ranges_find(&ocaml->by_code, address) : NULL;
	if (!unit)
		return NULL;
	struct symbol symbol = {.start = bounds->start, .end = bounds->end, .is_function = true};
	if (unit->symbol[0] == '_') // all that closures have of `_startup` are its stubs
		symbol.name = "caml_curry";
	else if (unit->end - bounds->end < FUNCTION_ALIGNMENT)
		symbol.name = pool_format(&ocaml->heap->pool, "caml%s.entry", unit->symbol);
	else
		symbol.name = pool_format(&ocaml->heap->pool, "caml%s.fun_%#" PRIx64, unit->symbol,
		                          bounds->start - ocaml->runtime->bias);
	return pool_copy(&ocaml->heap->pool, &symbol, sizeof symbol);
}

const struct ocaml_function *ocaml_function_at(struct ocaml *ocaml, uint64_t address)
{
	const struct ocaml_function *known = map_get_pointer(&ocaml->functions, address);
	if (known)
		return known;
	const struct symbol *symbol = ocaml->is_stripped ? invent_symbol(ocaml, address)
	                                                 : program_symbol_at(ocaml->heap->program, address);
	if (!symbol || !symbol->is_function)
		return NULL;
	known = map_get_pointer(&ocaml->functions, symbol->start);
	if (!known) {
		struct ocaml_function function = name_function(ocaml, symbol);
		known = pool_copy(&ocaml->heap->pool, &function, sizeof function);
		map_put_pointer(&ocaml->functions, symbol->start, known);
	}
	map_put_pointer(&ocaml->functions, address, known);
	return known;
}

// An anonymous function that calls nothing, or was built without -g, has only a number. The function that makes its
// closures must take its address, and lends it a name in the form that -g would give.
static const struct ocaml_function *name_after_maker(struct ocaml *ocaml, const struct ocaml_function *function)
{
	uint64_t key = ~function->start;
	const struct ocaml_function *known = map_get_pointer(&ocaml->functions, key);
	if (known)
		return known;
	const struct linked_unit *unit =
		strstr(function->name, ".fun_") ? ranges_find(&ocaml->by_code, function->start) : NULL;
	uint64_t mention =
		unit ? find_mention_of_code(ocaml_unit_code(ocaml, unit), unit->end, function->start) : 0;
	const struct ocaml_function *maker = mention ? ocaml_function_at(ocaml, mention) : NULL;
	if (maker && ocaml_function_is_named(maker)) {
		struct ocaml_function named = *function;
		named.name = pool_format(&ocaml->heap->pool, "%s.(fun)", maker->name);
		function = pool_copy(&ocaml->heap->pool, &named, sizeof named);
	}
	map_put_pointer(&ocaml->functions, key, function);
	return function;
}

// A function of several arguments starts with a stub that collects them one by one. A partial application is a
// closure of such stubs, whose last field is the closure that was applied.
const struct ocaml_function *ocaml_closure_function(struct ocaml *ocaml, uint64_t closure, bool *is_partial)
{
	*is_partial = false;
	if (ocaml->global_data || header_tag(ocaml_header(ocaml, closure)) != TAG_CLOSURE)
		return NULL;
	for (int i = 0; i < MAX_PARTIAL_APPLICATIONS; i++) {
		int arity = closure_arity(ocaml_field(ocaml, closure, 1));
		const struct ocaml_function *function =
			ocaml_function_at(ocaml, ocaml_field(ocaml, closure, arity == 0 || arity == 1 ? 0 : 2));
		if (function && function->module)
			return name_after_maker(ocaml, function);
		if (!function || !starts_with(function->name, "caml_curry"))
			return function;
		*is_partial = true;
		closure = ocaml_field(ocaml, closure, header_fields(ocaml_header(ocaml, closure)) - 1);
	}
	return NULL;
}
