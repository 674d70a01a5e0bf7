// What an address in a module is. Stripping leaves exported symbols, C++ type information and constant strings. A
// static record without a symbol is often a class in all but name, and then its first words point at one of those.
#include "debuginfo/type_names.h"
#include "debuginfo/vtables.h"
#include "descriptions/describer.h"
#include "typing/bytes.h"

#include <ctype.h>
#include <inttypes.h>

enum {
	SHORTEST_NAME = 3,
	LONGEST_NAME = 60,
	NAME_WORDS = 4,    // a static record's name is among its first words
	METHOD_WORDS = 12, // and these tell whether it is a table of functions
	FEWEST_METHODS = 3,
};

static const char *constant_string(struct describer *describer, uint64_t address)
{
	const Elf64_Phdr *segment = program_segment_at(describer->program, address);
	char text[LONGEST_NAME + 1];
	if (!segment || segment->p_flags & PF_W ||
	    !program_read_string(describer->program, address, text, sizeof text))
		return NULL;
	size_t length = strlen(text), letters = 0;
	for (size_t i = 0; i < length; i++)
		letters += isalpha((unsigned char)text[i]) != 0;
	// Tables of numbers and machine code can pass for a few characters, but seldom for a word.
	bool is_name = length >= SHORTEST_NAME && 2 * letters > length && !strpbrk(text, "\n\r\t") &&
	               text_length((const uint8_t *)text, length) == length;
	return is_name ? pool_format(&describer->pool, "\"%s\"", text) : NULL;
}

static const char *function_name(struct describer *describer, uint64_t address)
{
	const struct symbol *symbol = program_symbol_at(describer->program, address);
	if (!symbol || !symbol->is_function || symbol->start != address)
		return NULL;
	const char *name = program_demangle(describer->program, symbol->name);
	return pool_format(&describer->pool, "%s()", name_abridge(&describer->pool, name));
}

static uint64_t record_word(const struct describer *describer, uint64_t record, unsigned index)
{
	return program_word(describer->program, record + (uint64_t)index * describer->graph->word_size);
}

/** Counts the functions that the record begins with, and sets *ret to the first that has a telling name. */
static unsigned count_methods(struct describer *describer, uint64_t record, const char **ret)
{
	unsigned count = 0;
	for (unsigned i = 0; i < METHOD_WORDS; i++) {
		uint64_t word = record_word(describer, record, i);
		const Elf64_Phdr *segment = program_segment_at(describer->program, word);
		if (!segment || !(segment->p_flags & PF_X) || constant_string(describer, word))
			continue;
		count++;
		if (!*ret && !module_is_system(program_module_at(describer->program, word)))
			*ret = function_name(describer, word);
	}
	return count;
}

static struct referent examine_data(struct describer *describer, uint64_t address, const struct module *module)
{
	const struct symbol *symbol = program_symbol_at(describer->program, address);
	const char *method = NULL;
	bool has_methods = count_methods(describer, address, &method) >= FEWEST_METHODS;
	if (symbol && symbol->start == address) {
		const char *name =
			pool_intern(&describer->pool, program_demangle(describer->program, symbol->name));
		return (struct referent){.kind = has_methods ? REFERENT_METHODS : REFERENT_VARIABLE, .name = name};
	}
	// Without functions, a record that begins with a string may be any entry of any table.
	for (unsigned i = 0; i < (has_methods ? NAME_WORDS : 1); i++) {
		const char *name = constant_string(describer, record_word(describer, address, i));
		if (name)
			return (struct referent){.kind = REFERENT_STRING, .name = name, .is_indirect = true};
	}
	if (has_methods && method)
		return (struct referent){.kind = REFERENT_METHODS, .name = method, .is_indirect = true};
	return (struct referent){.kind = REFERENT_MODULE, .name = module->name};
}

static struct referent examine(struct describer *describer, uint64_t address, const struct module *module)
{
	const char *name = function_name(describer, address);
	if (name)
		return (struct referent){.kind = REFERENT_FUNCTION, .name = name};
	name = program_vtable_class(describer->program, address);
	if (name)
		return (struct referent){
			.kind = REFERENT_CLASS,
			.name = pool_intern(&describer->pool, name_abridge(&describer->pool, name))};
	name = constant_string(describer, address);
	if (name)
		return (struct referent){.kind = REFERENT_STRING, .name = name};
	if (module->is_executable && module_segment_at(module, address)->p_flags & PF_X &&
	    !program_symbol_at(describer->program, address))
		return (struct referent){.kind = REFERENT_CODE,
		                         .name = pool_format(&describer->pool, "%s+0x%" PRIx64, module->name,
		                                             address - module->bias)};
	if (address % describer->graph->word_size == 0)
		return examine_data(describer, address, module);
	return (struct referent){.kind = REFERENT_MODULE, .name = module->name};
}

const struct referent *referent_at(struct describer *describer, uint64_t address)
{
	static const struct referent none;
	const struct module *module = program_module_at(describer->program, address);
	if (!module || !module_segment_at(module, address))
		return &none;
	struct referent *referent = map_get_pointer(&describer->referents, address);
	if (!referent) {
		referent = POOL_NEW(&describer->pool, struct referent);
		*referent = examine(describer, address, module);
		referent->module = module;
		map_put_pointer(&describer->referents, address, referent);
	}
	return referent;
}

const char *describe_address(struct describer *describer, uint64_t address)
{
	const struct referent *referent = referent_at(describer, address);
	if (referent->kind == REFERENT_NONE)
		return NULL;
	if (referent->kind == REFERENT_CLASS)
		return pool_format(&describer->pool, "vtable of %s", referent->name);
	if (referent->kind != REFERENT_MODULE && !referent->is_indirect)
		return referent->name;
	const struct symbol *symbol = program_symbol_at(describer->program, address);
	const char *place =
		pool_format(&describer->pool, "%s+0x%" PRIx64,
	                    symbol ? program_demangle(describer->program, symbol->name) : referent->module->name,
	                    address - (symbol ? symbol->start : referent->module->bias));
	return referent->is_indirect ? pool_format(&describer->pool, "%s -> %s", place, referent->name) : place;
}
