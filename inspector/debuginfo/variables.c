#include "debuginfo/variables.h"

#include "base/text.h"
#include "debuginfo/dwarf_index.h"

static bool describe(struct program *program, struct module *module, bool is_tls, uint64_t address,
                     struct variable *ret)
{
	program_index(program);
	module_symbols(module);
	const struct symbol *symbol = ranges_find(is_tls ? &module->tls_symbols : &module->symbols, address);
	const struct dwarf_index *index = module->index;
	const struct placed *placed =
		index ? ranges_find(is_tls ? &index->tls_variables : &index->variables, address) : NULL;
	if (placed) {
		Dwarf_Die die = die_at(placed->entry, placed->unit);
		struct type *type = die_type(&program->types, module, &die);
		uint64_t end = !type->size && symbol && symbol->start == placed->start ? symbol->end
		                                                                       : placed->start + type->size;
		if (address < end) {
			*ret = (struct variable){placed->start,
			                         min_u64(end, placed->end),
			                         die_qualified_name(&program->types, module, &die),
			                         type,
			                         {module, die.addr, die.cu}};
			return true;
		}
	}
	if (!symbol || symbol->is_function)
		return false;
	*ret = (struct variable){symbol->start, symbol->end, program_demangle(program, symbol->name)};
	return true;
}

bool program_variable_at(struct program *program, uint64_t address, struct variable *ret)
{
	struct module *module = program_module_at(program, address);
	return module && describe(program, module, false, address, ret);
}

bool program_tls_variable_at(struct program *program, struct module *module, uint64_t offset, struct variable *ret)
{
	return describe(program, module, true, offset, ret);
}

struct module *program_function_at(struct program *program, uint64_t address, Dwarf_Die *ret)
{
	program_index(program);
	struct module *module = program_module_at(program, address);
	const struct placed *placed =
		module && module->index ? ranges_find(&module->index->functions, address) : NULL;
	if (!placed)
		return NULL;
	*ret = die_at(placed->entry, placed->unit);
	return module;
}

const char *program_function_name(struct program *program, uint64_t address)
{
	Dwarf_Die die;
	struct module *module = program_function_at(program, address, &die);
	if (module && dwarf_diename(&die))
		return die_qualified_name(&program->types, module, &die);
	const struct symbol *symbol = program_symbol_at(program, address);
	return symbol && symbol->is_function ? program_demangle(program, symbol->name) : NULL;
}

struct type *program_function_type(struct program *program, uint64_t address)
{
	Dwarf_Die die;
	struct module *module = program_function_at(program, address, &die);
	return module ? die_as_type(&program->types, module, &die) : NULL;
}

struct type *program_function_class(struct program *program, uint64_t address)
{
	Dwarf_Die die;
	struct module *module = program_function_at(program, address, &die);
	if (!module)
		return NULL;
	die = die_declaration(&die);
	const struct scope *scopes = module->index->scopes.items;
	const struct scope *scope = &scopes[dwarf_index_scope_at(module->index, &die)];
	if (scope->entry == die.addr)
		scope = &scopes[scope->parent];
	die = scope_die(scope);
	struct type *type = scope->entry ? die_as_type(&program->types, module, &die) : NULL;
	return type && type_is_record(type) ? type : NULL;
}

const char *program_source_line(struct program *program, uint64_t address)
{
	Dwarf_Die die, unit;
	const struct module *module = program_function_at(program, address, &die);
	Dwarf_Line *line = module && dwarf_diecu(&die, &unit, NULL, NULL)
	                           ? dwarf_getsrc_die(&unit, address - module->bias)
	                           : NULL;
	const char *path = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
	int number;
	return path && dwarf_lineno(line, &number) == 0
	               ? pool_format(&program->pool, "%s:%d", path_base(path), number)
	               : NULL;
}

struct type *program_trait_implementer(struct program *program, uint64_t vtable)
{
	struct variable variable;
	if (!program_variable_at(program, vtable, &variable) || variable.start != vtable || !variable.type)
		return NULL;
	Dwarf_Die die = die_at(variable.origin.entry, variable.origin.unit);
	return die_follow(&die, DW_AT_type, &die) && die_follow(&die, DW_AT_containing_type, &die)
	               ? die_as_type(&program->types, variable.origin.module, &die)
	               : NULL;
}
