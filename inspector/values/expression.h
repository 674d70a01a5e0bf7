// Arithmetic on what a value holds, such as `_M_finish - _M_start`. parser.h makes an expression for one type, so
// its members are offsets by now, and whatever the type alone decides is a number.
#pragma once

#include "scan/graph.h"

enum operation {
	OP_NUMBER,
	OP_THIS,    // the value's address, plus `number`
	OP_INDEX,   // of the slot of a table that is being looked at
	OP_ROOM,    // the bytes from the value to the end of its block
	OP_LOAD,    // `member` of what lies at the first operand
	OP_LOAD_64, // the same, where that is simply the 8 bytes at `number` in the value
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
	const uint8_t *bytes; // from `self` on
	uint64_t byte_count;  // that are at hand there
	uint64_t index;
	bool has_failed;      // some memory was not there, so the results mean nothing
	struct extent extent; // that was last read
};

/** NULL unless that many bytes, and at least one, are at hand. */
static inline const uint8_t *evaluation_bytes(const struct evaluation *evaluation, uint64_t address, size_t size)
{
	const struct extent *extent = &evaluation->extent;
	bool is_within = address >= extent->start && address < extent->end && extent->end - address >= size;
	return is_within && extent->bytes ? extent->bytes + (address - extent->start) : NULL;
}

struct evaluation evaluation_begin(const struct graph *graph, uint32_t node, uint64_t offset);

/** Turns an evaluation to another node, whose memory it finds sooner if that is near. A value must be chosen next.
 */
void evaluation_move(struct evaluation *evaluation, uint32_t node);

/** Turns it to a value in its node. */
static inline void evaluation_choose(struct evaluation *evaluation, uint64_t offset)
{
	evaluation->self = evaluation->bounds.start + offset;
	evaluation->bytes = evaluation_bytes(evaluation, evaluation->self, 0);
	evaluation->byte_count = evaluation->bytes ? evaluation->extent.end - evaluation->self : 0;
	evaluation->index = 0;
	evaluation->has_failed = false;
}

/** Asks for the memory of a value that is soon to be evaluated, if it is near the last one. */
PREFETCHER evaluation_prefetch(const struct evaluation *last, uint32_t node, uint64_t offset)
{
	if (node >= last->graph->object_count)
		return;
	const uint8_t *bytes = evaluation_bytes(last, block_start(last->graph->objects, node) + offset, 0);
	if (bytes) {
		__builtin_prefetch(bytes);
		__builtin_prefetch((const void *)((uintptr_t)bytes + CACHE_LINE));
	}
}

uint64_t evaluate_slowly(struct evaluation *evaluation, const struct expression *expression);

// Most expressions are a member or a number, which are not worth a call.
static inline __attribute__((always_inline)) uint64_t evaluate(struct evaluation *evaluation,
                                                               const struct expression *expression)
{
	if (expression->operation == OP_LOAD_64 && expression->number + sizeof(uint64_t) <= evaluation->byte_count)
		return load_number(evaluation->bytes + expression->number, sizeof(uint64_t));
	if (expression->operation <= OP_THIS)
		return expression->number + (expression->operation == OP_THIS ? evaluation->self : 0);
	return evaluate_slowly(evaluation, expression);
}

/** False, and a failure of the evaluation, unless all bytes are there. */
bool evaluation_read(struct evaluation *evaluation, uint64_t address, void *ret, size_t size);

static inline __attribute__((always_inline)) uint64_t
evaluate_or(struct evaluation *evaluation, const struct expression *expression, uint64_t otherwise)
{
	return expression ? evaluate(evaluation, expression) : otherwise;
}
