// Arithmetic on what a value holds, such as `_M_finish - _M_start`. parser.h makes an expression for one type, so
// its members are offsets by now, and whatever the type alone decides is a number.
#pragma once

#include "scan/graph.h"

enum operation {
	OP_NUMBER,
	OP_THIS,  // the value's address, plus `number`
	OP_INDEX, // of the slot of a table that is being looked at
	OP_ROOM,  // the bytes from the value to the end of its block
	OP_LOAD,  // `member` of what lies at the first operand
	OP_CHOOSE,
	OP_CONTAINS, // whether the `number` bytes at the first operand have one that equals the second

	// These have two operands, which are taken as signed.
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_BIT_AND,
	OP_BIT_OR,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_LESS,
	OP_AT_MOST,
	OP_GREATER,
	OP_AT_LEAST,
	OP_AND,
	OP_OR,
};

struct expression {
	enum operation operation;
	unsigned cost; // the operations in it
	uint64_t number;
	const struct expression *operands[3];
	struct {
		uint8_t size, bit_offset, bit_size;
		bool is_signed;
	} member;
};

/** A copy in the pool, with what is constant worked out. */
const struct expression *expression_make(struct pool *pool, struct expression model);

/** The value that expressions are evaluated on. */
struct evaluation {
	const struct graph *graph;
	uint32_t node;
	struct range bounds; // the node's addresses. One that lies in registers is given some
	uint64_t self;
	uint64_t index;
	bool has_failed;      // some memory was not there, so the results mean nothing
	struct extent extent; // that was last read
};

struct evaluation evaluation_begin(const struct graph *graph, uint32_t node, uint64_t offset);
/** Asks for the memory of a value that is soon to be evaluated. */
void evaluation_prefetch(const struct graph *graph, uint32_t node, uint64_t offset);
uint64_t evaluate(struct evaluation *evaluation, const struct expression *expression);
/** False, and a failure of the evaluation, unless all bytes are there. */
bool evaluation_read(struct evaluation *evaluation, uint64_t address, void *ret, size_t size);

static inline uint64_t evaluate_or(struct evaluation *evaluation, const struct expression *expression,
                                   uint64_t otherwise)
{
	return expression ? evaluate(evaluation, expression) : otherwise;
}
