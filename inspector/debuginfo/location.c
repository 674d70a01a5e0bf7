// The part of DWARF's stack machine that can yield an address or a pointer. It has no branches, so it always
// ends; an operation that we do not know makes its piece unknown and no more.
#include "debuginfo/location.h"

#include <dwarf.h>

enum { STACK_DEPTH = 16 };

struct evaluation {
	const struct location_context *context;
	Dwarf_Attribute *attribute;
	uint64_t stack[STACK_DEPTH];
	unsigned depth;
	bool failed, is_value;
};

static void push(struct evaluation *evaluation, uint64_t value, bool is_known)
{
	if (is_known && evaluation->depth < STACK_DEPTH)
		evaluation->stack[evaluation->depth++] = value;
	else
		evaluation->failed = true;
}

static uint64_t pop(struct evaluation *evaluation)
{
	evaluation->failed |= !evaluation->depth;
	return evaluation->depth ? evaluation->stack[--evaluation->depth] : 0;
}

static void push_register(struct evaluation *evaluation, uint64_t number, uint64_t addend)
{
	const struct registers *registers = evaluation->context->registers;
	bool is_known = registers_has(registers, number);
	push(evaluation, is_known ? registers->values[number] + addend : 0, is_known);
}

// The operand of DW_OP_addr or DW_OP_const*, or of their forms that index a table.
static bool operand_of(Dwarf_Attribute *attribute, const Dwarf_Op *operation, uint64_t *ret)
{
	Dwarf_Attribute entry;
	*ret = operation->number;
	switch (operation->atom) {
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return dwarf_getlocation_attr(attribute, operation, &entry) == 0 &&
		       dwarf_formaddr(&entry, ret) == 0;
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		return dwarf_getlocation_attr(attribute, operation, &entry) == 0 &&
		       dwarf_formudata(&entry, ret) == 0;
	default:
		return operation->atom == DW_OP_addr ||
		       (operation->atom >= DW_OP_const1u && operation->atom <= DW_OP_consts);
	}
}

static bool is_address(const Dwarf_Op *operation)
{
	return operation->atom == DW_OP_addr || operation->atom == DW_OP_addrx ||
	       operation->atom == DW_OP_GNU_addr_index;
}

static void combine(struct evaluation *evaluation, unsigned atom)
{
	uint64_t right = pop(evaluation), left = pop(evaluation);
	switch (atom) {
	case DW_OP_plus:
		return push(evaluation, left + right, true);
	case DW_OP_minus:
		return push(evaluation, left - right, true);
	case DW_OP_mul:
		return push(evaluation, left * right, true);
	case DW_OP_and:
		return push(evaluation, left & right, true);
	case DW_OP_or:
		return push(evaluation, left | right, true);
	case DW_OP_shl:
		return push(evaluation, left << (right & 63), right < 64);
	default:
		evaluation->failed = true;
	}
}

static void step(struct evaluation *evaluation, const Dwarf_Op *operation)
{
	const struct location_context *context = evaluation->context;
	unsigned atom = operation->atom;
	uint64_t value = 0;
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
		push(evaluation, atom - DW_OP_lit0, true);
	} else if ((atom >= DW_OP_reg0 && atom <= DW_OP_reg31) || atom == DW_OP_regx) {
		push_register(evaluation, atom == DW_OP_regx ? operation->number : atom - DW_OP_reg0, 0);
		evaluation->is_value = true;
	} else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
		push_register(evaluation, atom - DW_OP_breg0, operation->number);
	} else if (atom == DW_OP_bregx) {
		push_register(evaluation, operation->number, operation->number2);
	} else if (atom == DW_OP_fbreg) {
		push(evaluation, context->frame_base + operation->number, context->frame_base != 0);
	} else if (atom == DW_OP_call_frame_cfa) {
		push(evaluation, context->cfa, context->cfa != 0);
	} else if (atom == DW_OP_plus_uconst) {
		push(evaluation, pop(evaluation) + operation->number, true);
	} else if (atom == DW_OP_deref) {
		bool is_known = program_read(context->program, pop(evaluation), &value,
		                             context->program->snapshot->word_size);
		push(evaluation, value, is_known);
	} else if (atom == DW_OP_stack_value) {
		evaluation->is_value = true;
	} else if (operand_of(evaluation->attribute, operation, &value)) {
		push(evaluation, value + (is_address(operation) ? context->module->bias : 0), true);
	} else if (atom != DW_OP_GNU_uninit) {
		combine(evaluation, atom);
	}
}

static void finish_piece(struct evaluation *evaluation, uint64_t offset, uint64_t size, piece_vector *ret)
{
	uint64_t value = low_bits(pop(evaluation), 8 * evaluation->context->program->snapshot->word_size);
	if (!evaluation->failed)
		vector_push(ret, (struct piece){.offset = offset,
		                                .size = size,
		                                .in_memory = !evaluation->is_value,
		                                .value = value});
	*evaluation = (struct evaluation){.context = evaluation->context, .attribute = evaluation->attribute};
}

void location_evaluate(const struct location_context *context, Dwarf_Die *die, unsigned attribute,
                       piece_vector *ret)
{
	Dwarf_Attribute location;
	Dwarf_Op *operations;
	size_t count;
	if (!dwarf_attr(die, attribute, &location) ||
	    dwarf_getlocation_addr(&location, context->pc - context->module->bias, &operations, &count, 1) != 1)
		return;
	struct evaluation evaluation = {.context = context, .attribute = &location};
	uint64_t offset = 0;
	for (size_t i = 0; i < count; i++) {
		if (operations[i].atom == DW_OP_bit_piece)
			return;
		if (operations[i].atom != DW_OP_piece) {
			step(&evaluation, &operations[i]);
			continue;
		}
		finish_piece(&evaluation, offset, operations[i].number, ret);
		offset += operations[i].number;
	}
	if (!offset)
		finish_piece(&evaluation, 0, 0, ret);
}

static bool read_fixed_place(Dwarf_Attribute *location, const Dwarf_Op *operations, size_t count,
                             struct fixed_piece *ret)
{
	if (!count || count > 2 || !operand_of(location, &operations[0], &ret->address))
		return false;
	unsigned second = count == 2 ? operations[1].atom : 0;
	ret->is_tls = second == DW_OP_form_tls_address || second == DW_OP_GNU_push_tls_address;
	if (second == DW_OP_plus_uconst) // the compiler merged several statics
		ret->address += operations[1].number;
	return ret->is_tls || (is_address(&operations[0]) && (!second || second == DW_OP_plus_uconst));
}

void location_fixed_pieces(Dwarf_Die *variable, fixed_piece_vector *ret)
{
	Dwarf_Attribute location;
	Dwarf_Block block;
	Dwarf_Op *operations;
	size_t count, first = 0;
	// Most variables are locals, and a look at the first byte spares libdw from decoding and caching theirs.
	if (!dwarf_attr(variable, DW_AT_location, &location) || dwarf_formblock(&location, &block) != 0 ||
	    !block.length || (block.data[0] >= DW_OP_lit0 && block.data[0] <= DW_OP_bregx) ||
	    dwarf_getlocation(&location, &operations, &count) != 0)
		return;
	struct fixed_piece piece = {0};
	for (size_t i = 0; i < count && operations[i].atom != DW_OP_bit_piece; i++) {
		if (operations[i].atom != DW_OP_piece)
			continue;
		piece.size = operations[i].number;
		if (piece.size && read_fixed_place(&location, operations + first, i - first, &piece))
			vector_push(ret, piece);
		piece.offset += piece.size;
		first = i + 1;
	}
	if (!first && read_fixed_place(&location, operations, count, &piece))
		vector_push(ret, piece);
}
