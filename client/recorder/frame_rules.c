// Reduces the .eh_frame entry of one x86-64 instruction to a frame_rule. The compiler's library finds the entry
// (the FDE). We run its program, after that of its common part (the CIE), as far as the instruction, and follow
// only the CFA, the frame pointer and the return address. See "Call Frame Information" in the DWARF standard.
#include "recorder.h"

#ifdef __x86_64__

#include <dwarf.h>
#include <string.h>

enum { FP_REGISTER = 6, SP_REGISTER = 7, RETURN_COLUMN = 16, MAX_REMEMBERED = 8, ELSEWHERE = INT32_MAX };

struct bases {
	void *text, *data, *function;
};

const uint8_t *find_fde(uintptr_t pc, struct bases *ret) __asm__("_Unwind_Find_FDE");

struct row {
	uint64_t cfa_register;
	int64_t cfa_offset, saved_fp, saved_return; // a place is 0 for "unchanged", or ELSEWHERE
};

struct interpreter {
	const uint8_t *at, *end;
	uintptr_t location;
	uint64_t code_factor;
	int64_t data_factor;
	struct row row, initial, remembered[MAX_REMEMBERED];
	unsigned remembered_count;
};

static uint64_t take_fixed(struct interpreter *in, unsigned size)
{
	uint64_t value = 0;
	memcpy(&value, in->at, size);
	in->at += size;
	return value;
}

static int64_t take_leb128(struct interpreter *in, bool is_signed)
{
	uint64_t value = 0;
	unsigned shift = 0, byte;
	do {
		byte = *in->at++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80 && shift < 64);
	return (int64_t)(is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value);
}

static int64_t take_number(struct interpreter *in)
{
	return take_leb128(in, false);
}

static void skip_block(struct interpreter *in)
{
	int64_t size = take_number(in);
	in->at += size;
}

static void set_place(struct interpreter *in, int64_t column, int64_t place)
{
	if (column == FP_REGISTER)
		in->row.saved_fp = place;
	if (column == RETURN_COLUMN)
		in->row.saved_return = place;
}

static void restore_place(struct interpreter *in, int64_t column)
{
	set_place(in, column, column == FP_REGISTER ? in->initial.saved_fp : in->initial.saved_return);
}

// The instructions that say where a register is kept.
static bool step_register(struct interpreter *in, unsigned operation)
{
	int64_t column = take_number(in), place = ELSEWHERE;
	switch (operation) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		place = take_leb128(in, operation == DW_CFA_offset_extended_sf) * in->data_factor;
		break;
	case DW_CFA_restore_extended:
		restore_place(in, column);
		return true;
	case DW_CFA_same_value:
		place = 0;
		break;
	case DW_CFA_undefined:
		break;
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		take_number(in);
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		skip_block(in);
		break;
	default:
		return false;
	}
	set_place(in, column, place);
	return true;
}

static bool step_extended(struct interpreter *in, unsigned operation)
{
	switch (operation) {
	case DW_CFA_nop:
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		in->location += take_fixed(in, 1 << (operation - DW_CFA_advance_loc1)) * in->code_factor;
		return true;
	case DW_CFA_remember_state:
		if (in->remembered_count == MAX_REMEMBERED)
			return false;
		in->remembered[in->remembered_count++] = in->row;
		return true;
	case DW_CFA_restore_state:
		if (!in->remembered_count)
			return false;
		in->row = in->remembered[--in->remembered_count];
		return true;
	case DW_CFA_def_cfa:
		in->row.cfa_register = take_number(in);
		in->row.cfa_offset = take_number(in);
		return true;
	case DW_CFA_def_cfa_register:
		in->row.cfa_register = take_number(in);
		return true;
	case DW_CFA_def_cfa_offset:
		in->row.cfa_offset = take_number(in);
		return true;
	case DW_CFA_def_cfa_expression:
		in->row.cfa_register = ELSEWHERE;
		skip_block(in);
		return true;
	case DW_CFA_GNU_args_size:
		take_number(in);
		return true;
	default:
		return step_register(in, operation);
	}
}

static bool run_to(struct interpreter *in, uintptr_t pc)
{
	while (in->at < in->end && in->location <= pc) {
		unsigned operation = *in->at & 0xc0, operand = *in->at & 0x3f;
		in->at++;
		if (operation == DW_CFA_advance_loc)
			in->location += operand * in->code_factor;
		else if (operation == DW_CFA_offset)
			set_place(in, operand, take_number(in) * in->data_factor);
		else if (operation == DW_CFA_restore)
			restore_place(in, operand);
		else if (!step_extended(in, operand))
			return false;
	}
	return true;
}

// Returns the field that follows the length: in an FDE, how far back from itself its CIE lies.
static uint32_t open_entry(struct interpreter *in, const uint8_t *entry)
{
	in->at = entry;
	in->end = entry + 4 + take_fixed(in, 4);
	return take_fixed(in, 4);
}

static unsigned encoded_size(unsigned encoding)
{
	static const uint8_t sizes[8] = {
		[DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
	return sizes[encoding & 7];
}

// Leaves the interpreter at the CIE's program. Returns the size of an address in its FDEs; 0 if it is unusual.
static unsigned open_cie(struct interpreter *in, const uint8_t *cie)
{
	open_entry(in, cie);
	const char *letters = (const char *)in->at + 1;
	in->at += strlen(letters) + 2;
	in->code_factor = take_number(in);
	in->data_factor = take_leb128(in, true);
	if (take_number(in) != RETURN_COLUMN || letters[0] != 'z')
		return 0;
	const uint8_t *data = in->at + 1;
	unsigned address_size = 8;
	skip_block(in);
	for (letters++; *letters; letters++) {
		unsigned size = encoded_size(*data++);
		if (*letters == 'R')
			address_size = size;
		else if (*letters == 'P' && size)
			data += size;
		else if (*letters != 'L')
			return 0;
	}
	return address_size;
}

static bool find_row(uintptr_t pc, struct row *ret)
{
	struct bases bases;
	const uint8_t *fde = find_fde(pc, &bases);
	if (!fde)
		return false;
	struct interpreter in = {.location = (uintptr_t)bases.function};
	size_t address_size = open_cie(&in, fde + 4 - open_entry(&in, fde));
	if (!address_size || !run_to(&in, pc))
		return false;
	in.initial = in.row;
	open_entry(&in, fde);
	in.at += 2 * address_size;
	skip_block(&in);
	if (!run_to(&in, pc))
		return false;
	*ret = in.row;
	return true;
}

struct frame_rule frame_rule_at(uintptr_t pc)
{
	struct row row;
	if (!find_row(pc, &row) || (row.cfa_register != SP_REGISTER && row.cfa_register != FP_REGISTER) ||
	    row.saved_return != -8 || row.saved_fp != (int16_t)row.saved_fp ||
	    row.cfa_offset != (int32_t)row.cfa_offset)
		return (struct frame_rule){.base = BASE_NONE, .is_known = true};
	return (struct frame_rule){.cfa_offset = (int32_t)row.cfa_offset,
	                           .saved_fp = (int16_t)row.saved_fp,
	                           .base = row.cfa_register == FP_REGISTER ? BASE_FP : BASE_SP,
	                           .is_known = true};
}

#endif
