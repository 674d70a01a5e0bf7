#include "debuginfo/variables.h"

#include "base/text.h"
#include "debuginfo/dwarf_index.h"
#include "debuginfo/location.h"

// The variable of the entry, at `start`. Where its type has no size, `symbol` may know where it ends.
static struct variable from_entry(struct program *program, struct module *module, const struct placed *entry,
                                  uint64_t start, const struct symbol *symbol)
{
	Dwarf_Die die = die_at(entry->entry, entry->unit);
	struct type *type = die_type(&program->types, module, &die);
	return (struct variable){
		.start = start,
		.end = !type->size && symbol && symbol->start == start ? symbol->end : start + type->size,
		.name = die_qualified_name(&program->types, module, &die),
		.type = type->kind == TYPE_VOID ? NULL : type,
		.origin = {.module = module, .entry = die.addr, .unit = die.cu},
	};
}

// Another module's DWARF may describe a global symbol. A library's variable moves into the executable if that names
// it (a copy relocation), and a stripped library's is declared in the headers of its users.
static bool describe_external(struct program *program, const struct symbol *symbol, struct variable *ret)
{
	uint64_t key = hash_bytes(symbol->name, strcspn(symbol->name, "@"));
	bool is_found = false;
	vector_each(module, &program->modules) {
		uint64_t number = module->index ? map_get(&module->index->externals_by_name, key) : 0;
		if (!number)
			continue;
		const struct placed *entry = &module->index->externals.items[number - 1];
		struct variable variable = from_entry(program, module, entry, symbol->start, symbol);
		if (!variable.type || variable.end != symbol->end)
			continue;
		*ret = variable;
		is_found = true;
		Dwarf_Die die = die_at(entry->entry, entry->unit);
		if (!dwarf_hasattr(&die, DW_AT_declaration))
			break;
	}
	return is_found;
}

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
		*ret = from_entry(program, module, placed, placed->start, symbol);
		ret->is_piece = placed->is_piece && ret->type;
		ret->end = ret->is_piece ? placed->end : min_u64(ret->end, placed->end);
		if (address < ret->end)
			return true;
	}
	if (!symbol || symbol->is_function)
		return false;
	if (!symbol->is_global || !describe_external(program, symbol, ret))
		*ret = (struct variable){.start = symbol->start,
		                         .end = symbol->end,
		                         .name = program_demangle(program, symbol->name)};
	return true;
}

void variable_assemble(const struct program *program, const struct variable *variable, uint64_t tls_block,
                       uint8_t *ret)
{
	Dwarf_Die die = die_at(variable->origin.entry, variable->origin.unit);
	fixed_piece_vector pieces = {0};
	location_fixed_pieces(&die, &pieces);
	uint64_t size = variable->type->size;
	vector_each(piece, &pieces)
		if (piece->offset < size && (piece->is_tls ? tls_block : piece->address))
			program_read(program,
			             piece->address + (piece->is_tls ? tls_block : variable->origin.module->bias),
			             ret + piece->offset, min_u64(piece->size, size - piece->offset));
	vector_free(&pieces);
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

bool program_is_code(struct program *program, uint64_t address)
{
	const Elf64_Phdr *segment = program_segment_at(program, address);
	return segment && segment->p_flags & PF_X;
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

static void add_pointees(struct module *module, struct type_table *types, Dwarf_Die *scope, unsigned depth,
                         type_vector *ret)
{
	enum { DEEPEST_SCOPE = 3 };
	die_children_each(child, scope) {
		int tag = dwarf_tag(&child);
		Dwarf_Die declared;
		if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) && depth < DEEPEST_SCOPE) {
			add_pointees(module, types, &child, depth + 1, ret);
		} else if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) &&
		           die_follow(&child, DW_AT_type, &declared)) {
			struct type *type = die_as_type(types, module, &declared);
			if (type && type->kind == TYPE_POINTER)
				vector_push(ret, type->target);
		}
	}
}

bool program_function_pointees(struct program *program, uint64_t address, type_vector *ret)
{
	Dwarf_Die die;
	struct module *module = program_function_at(program, address, &die);
	if (module)
		add_pointees(module, &program->types, &die, 0, ret);
	return module;
}

const char *program_source_line(struct program *program, uint64_t address)
{
	Dwarf_Die die, unit;
	const struct module *module = program_function_at(program, address, &die);
	if (!module || !dwarf_diecu(&die, &unit, NULL, NULL))
		return NULL;
	const struct indexed_unit *indexed = dwarf_index_unit(module->index, &die);
	if (indexed && indexed->skeleton)
		unit = die_at(indexed->skeleton, indexed->skeleton_unit);
	Dwarf_Line *line = dwarf_getsrc_die(&unit, address - module->bias);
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
