// The scopes that are open at an instruction: their functions, inlined or not, and their variables.
#include "base/text.h"
#include "debuginfo/dwarf_index.h"
#include "debuginfo/stacks.h"
#include "debuginfo/variables.h"

struct open_scopes {
	struct module *module;
	Dwarf_Die dies[2 * MAX_TYPE_DEPTH]; // the function first
	size_t count;
};

static bool find_inner_scope(Dwarf_Die *outer, uint64_t pc, Dwarf_Die *ret)
{
	die_children_each(child, outer) {
		int tag = dwarf_tag(&child);
		if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
		    dwarf_haspc(&child, pc) == 1) {
			*ret = child;
			return true;
		}
	}
	return false;
}

static void find_scopes(struct program *program, uint64_t pc, struct open_scopes *ret)
{
	const struct module *module = ret->module = program_function_at(program, pc, &ret->dies[0]);
	ret->count = module != NULL;
	while (module && ret->count < LENGTH(ret->dies) &&
	       find_inner_scope(&ret->dies[ret->count - 1], pc - module->bias, &ret->dies[ret->count]))
		ret->count++;
}

static bool is_static(Dwarf_Die *variable)
{
	fixed_piece_vector pieces = {0};
	location_fixed_pieces(variable, &pieces);
	size_t count = pieces.count;
	vector_free(&pieces);
	return count;
}

static void add_variables(struct program *program, const struct location_context *context, Dwarf_Die *scope,
                          Dwarf_Die *function, local_vector *ret)
{
	struct module *module = (struct module *)context->module;
	piece_vector pieces = {0};
	die_children_each(die, scope) {
		int tag = dwarf_tag(&die);
		if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) || !dwarf_diename(&die) ||
		    is_static(&die))
			continue;
		pieces.count = 0;
		location_evaluate(context, &die, DW_AT_location, &pieces);
		vector_each(piece, &pieces) {
			struct local local = {.function = die_qualified_name(&program->types, module, function),
			                      .name = dwarf_diename(&die),
			                      .type = die_type(&program->types, module, &die),
			                      .piece = *piece};
			local.piece.size = piece->size ? piece->size : local.type->size;
			if (local.piece.size >= program->snapshot->word_size)
				vector_push(ret, local);
		}
	}
	vector_free(&pieces);
}

void frame_locals(struct program *program, const struct frame *frame, local_vector *ret)
{
	struct open_scopes scopes;
	find_scopes(program, frame->pc, &scopes);
	if (!scopes.count)
		return;
	struct location_context context = {.program = program,
	                                   .module = scopes.module,
	                                   .registers = &frame->registers,
	                                   .pc = frame->pc,
	                                   .cfa = frame->cfa};
	piece_vector base = {0};
	location_evaluate(&context, &scopes.dies[0], DW_AT_frame_base, &base);
	context.frame_base = base.count ? base.items[0].value : 0;
	vector_free(&base);
	Dwarf_Die *function = NULL;
	for (size_t i = 0; i < scopes.count; i++) {
		if (!function || dwarf_tag(&scopes.dies[i]) != DW_TAG_lexical_block)
			function = &scopes.dies[i];
		add_variables(program, &context, &scopes.dies[i], function, ret);
	}
}

static const char *call_site(struct program *program, Dwarf_Die *inlined)
{
	const char *file = die_file(inlined, DW_AT_call_file);
	return file ? pool_format(&program->pool, "%s:%u", file, (unsigned)die_number(inlined, DW_AT_call_line, 0))
	            : NULL;
}

static struct origin scope_origin(const struct open_scopes *scopes, size_t index)
{
	if (index >= scopes->count)
		return (struct origin){0};
	return (struct origin){
		.module = scopes->module, .entry = scopes->dies[index].addr, .unit = scopes->dies[index].cu};
}

void program_calls_at(struct program *program, uint64_t address, call_vector *ret)
{
	struct open_scopes scopes;
	find_scopes(program, address, &scopes);
	const char *source = program_source_line(program, address);
	for (size_t i = scopes.count; i-- > 1;) {
		if (dwarf_tag(&scopes.dies[i]) != DW_TAG_inlined_subroutine)
			continue;
		vector_push(ret, (struct call){.function = die_qualified_name(&program->types, scopes.module,
		                                                              &scopes.dies[i]),
		                               .source = source,
		                               .origin = scope_origin(&scopes, i)});
		source = call_site(program, &scopes.dies[i]);
	}
	vector_push(ret, (struct call){.function = program_function_name(program, address),
	                               .source = source,
	                               .origin = scope_origin(&scopes, 0)});
}
