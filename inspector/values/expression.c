#include "values/expression.h"

/** No process has memory here. */
#define ADDRESS_OF_REGISTERS (UINT64_C(1) << 62)

enum { LONGEST_SEARCH = 256 };

static inline uint64_t combine(enum operation operation, uint64_t left, uint64_t right)
{
	switch (operation) {
	case OP_ADD:
		return left + right;
	case OP_SUBTRACT:
		return left - right;
	case OP_MULTIPLY:
		return left * right;
	case OP_DIVIDE:
		return (int64_t)right > 0 ? (uint64_t)((int64_t)left / (int64_t)right) : 0;
	case OP_SHIFT_LEFT:
		return right < 64 ? left << right : 0;
	case OP_SHIFT_RIGHT:
		return right < 64 ? left >> right : 0;
	case OP_BIT_AND:
		return left & right;
	case OP_BIT_OR:
		return left | right;
	case OP_EQUAL:
		return left == right;
	case OP_UNEQUAL:
		return left != right;
	case OP_LESS:
		return (int64_t)left < (int64_t)right;
	case OP_AT_MOST:
		return (int64_t)left <= (int64_t)right;
	case OP_GREATER:
		return (int64_t)left > (int64_t)right;
	case OP_AT_LEAST:
		return (int64_t)left >= (int64_t)right;
	case OP_AND:
		return left && right;
	default:
		return left || right;
	}
}

const struct expression *expression_make(struct pool *pool, struct expression model)
{
	const struct expression *left = model.operands[0], *right = model.operands[1];
	if (model.operation == OP_CHOOSE && left->operation == OP_NUMBER)
		return model.operands[left->number ? 1 : 2];
	if (model.operation >= OP_ADD && right->operation == OP_NUMBER) {
		bool moves_this = left->operation == OP_THIS && model.operation <= OP_SUBTRACT;
		if (left->operation == OP_NUMBER || moves_this)
			model = (struct expression){.operation = left->operation,
			                            .number =
			                                    combine(model.operation, left->number, right->number)};
		else if (model.operation <= OP_DIVIDE && right->number == (model.operation >= OP_MULTIPLY))
			return left; // plus 0, or times 1
	}
	if (model.operation == OP_LOAD && left->operation == OP_THIS && left->number <= UINT32_MAX &&
	    model.member.size == sizeof(uint64_t) && !model.member.bit_size) {
		model.operation = OP_LOAD_64;
		model.number = left->number;
	}
	model.cost = 1;
	for (size_t i = 0; i < LENGTH(model.operands) && model.operands[i]; i++)
		model.cost += model.operands[i]->cost;
	return pool_copy(pool, &model, sizeof model);
}

struct evaluation evaluation_begin(const struct graph *graph, uint32_t node, uint64_t offset)
{
	struct evaluation evaluation = {.graph = graph};
	evaluation_move(&evaluation, node);
	evaluation_choose(&evaluation, offset);
	return evaluation;
}

static void move_to_root(struct evaluation *evaluation, const struct root *root)
{
	uint64_t start = root->address ?: ADDRESS_OF_REGISTERS;
	evaluation->bounds = (struct range){start, start + root->size};
	evaluation->extent = (struct extent){
		.start = start, .end = root->bytes ? start + root->size : start, .bytes = root->bytes};
}

void evaluation_move(struct evaluation *evaluation, uint32_t node)
{
	const struct graph *graph = evaluation->graph;
	bool was_root = evaluation->node >= graph->object_count;
	evaluation->node = node;
	if (node >= graph->object_count) {
		move_to_root(evaluation, graph_root(graph, node));
		return;
	}
	uint64_t start = block_start(graph->objects, node);
	evaluation->bounds = (struct range){start, start + block_span(graph->objects, node)};
	if (was_root || start < evaluation->extent.start || start >= evaluation->extent.end) {
		const struct extent *extent = ranges_find(&graph->heaps->snapshot->extents, start);
		evaluation->extent = extent ? *extent : (struct extent){0};
	}
}

bool evaluation_read(struct evaluation *evaluation, uint64_t address, void *ret, size_t size)
{
	const struct graph *graph = evaluation->graph;
	const uint8_t *bytes = evaluation_bytes(evaluation, address, size);
	if (!bytes && evaluation->node < graph->object_count) { // a root keeps its own bytes at hand
		const struct extent *extent = ranges_find(&graph->heaps->snapshot->extents, address);
		evaluation->extent = extent ? *extent : evaluation->extent;
		bytes = evaluation_bytes(evaluation, address, size);
	}
	if (bytes)
		memcpy(ret, bytes, size);
	else if (!program_read(graph->heaps->program, address, ret, size))
		return !(evaluation->has_failed = true);
	return true;
}

static uint64_t load_slowly(struct evaluation *evaluation, uint64_t address, unsigned size)
{
	uint64_t value = 0;
	return evaluation_read(evaluation, address, &value, size) ? value : 0;
}

static __attribute__((noinline)) uint64_t load(struct evaluation *evaluation, const struct expression *expression)
{
	uint64_t address = evaluate(evaluation, expression->operands[0]);
	unsigned size = expression->member.size, bits = expression->member.bit_size;
	const uint8_t *bytes = evaluation_bytes(evaluation, address, size);
	uint64_t value = bytes ? load_number(bytes, size) : load_slowly(evaluation, address, size);
	if (bits)
		value = low_bits(value >> expression->member.bit_offset, bits);
	return expression->member.is_signed ? (uint64_t)sign_extend(value, bits ? bits : 8 * size) : value;
}

static __attribute__((noinline)) bool contains(struct evaluation *evaluation, const struct expression *expression)
{
	uint8_t bytes[LONGEST_SEARCH];
	size_t count = min_u64(expression->number, sizeof bytes);
	return evaluation_read(evaluation, evaluate(evaluation, expression->operands[0]), bytes, count) &&
	       memchr(bytes, (uint8_t)evaluate(evaluation, expression->operands[1]), count);
}

uint64_t evaluate_slowly(struct evaluation *evaluation, const struct expression *expression)
{
	const struct expression *const *operands = expression->operands;
	switch (expression->operation) {
	case OP_INDEX:
		return evaluation->index;
	case OP_ROOM:
		return evaluation->bounds.end - min_u64(evaluation->self, evaluation->bounds.end);
	case OP_LOAD:
	case OP_LOAD_64:
		return load(evaluation, expression);
	case OP_CHOOSE:
		return evaluate(evaluation, operands[evaluate(evaluation, operands[0]) ? 1 : 2]);
	case OP_CONTAINS:
		return contains(evaluation, expression);
	case OP_AND: // the second operand may read through a pointer that the first has tested
		return evaluate(evaluation, operands[0]) && evaluate(evaluation, operands[1]);
	case OP_OR:
		return evaluate(evaluation, operands[0]) || evaluate(evaluation, operands[1]);
	default:
		return combine(expression->operation, evaluate(evaluation, operands[0]),
		               evaluate(evaluation, operands[1]));
	}
}
