// Just before a vtable's address point lie the distance to the top of the object and a pointer to the class's type
// information, which holds its mangled name.
#include "debuginfo/vtables.h"

#include "base/text.h"

#include <ctype.h>

enum { LONGEST_NAME = 4096 };

static const char *after_prefix(const char *text, const char *prefix)
{
	return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static const char *name_from_type_information(struct program *program, uint64_t information)
{
	char mangled[LONGEST_NAME] = "_ZTS";
	char *name = mangled + strlen(mangled);
	uint64_t text = program_word(program, information + program->snapshot->word_size);
	if (!program_segment_at(program, information) ||
	    !program_segment_at(program, program_word(program, information)) ||
	    !program_read_string(program, text, name, sizeof mangled - strlen(mangled)))
		return NULL;
	if (*name == '*') // the class is private to its file
		memmove(name, name + 1, strlen(name));
	if (!isdigit((unsigned char)*name) && (!*name || !strchr("NSZ", *name)))
		return NULL;
	return after_prefix(program_demangle(program, mangled), "typeinfo name for ");
}

const char *program_vtable_class(struct program *program, uint64_t vtable)
{
	uint64_t word = program->snapshot->word_size, to_top = 1;
	if (vtable % word || !program_read(program, vtable - 2 * word, &to_top, word) || to_top)
		return NULL;
	uint64_t information = program_word(program, vtable - word);
	if (information)
		return name_from_type_information(program, information);
	const struct symbol *symbol = program_symbol_at(program, vtable - word); // built with -fno-rtti
	return symbol && starts_with(symbol->name, "_ZTV")
	               ? after_prefix(program_demangle(program, symbol->name), "vtable for ")
	               : NULL;
}
