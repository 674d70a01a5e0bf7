#include "values/expression.h"

/** No process has memory here. */
#define ADDRESS_OF_REGISTERS (UINT64_C(1) << 62)

enum { LONGEST_SEARCH = 256, USUAL_VALUE = 96 };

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
	model.cost = 1;
	for (size_t i = 0; i < LENGTH(model.operands) && model.operands[i]; i++)
		model.cost += model.operands[i]->cost;
	return pool_copy(pool, &model, sizeof model);
}

struct evaluation evaluation_begin(const struct graph *graph, uint32_t node, uint64_t offset)
{
	if (node < graph->object_count) {
		struct range bounds = {block_start(graph->objects, node), block_end(graph->objects, node)};
		const struct extent *extent = ranges_find(&graph->heaps->snapshot->extents, bounds.start);
		return (struct evaluation){.graph = graph,
		                           .node = node,
		                           .bounds = bounds,
		                           .self = bounds.start + offset,
		                           .extent = extent ? *extent : (struct extent){0}};
	}
	const struct root *root = graph_root(graph, node);
	uint64_t start = root->address ?: ADDRESS_OF_REGISTERS;
	struct range bounds = {start, start + root->size};
	struct evaluation evaluation = {.graph = graph, .node = node, .bounds = bounds, .self = start + offset};
	if (root->bytes)
		evaluation.extent = (struct extent){.start = bounds.start, .end = bounds.end, .bytes = root->bytes};
	return evaluation;
}

static inline const uint8_t *bytes_in(const struct extent *extent, uint64_t address, size_t size)
{
	bool is_within = address >= extent->start && address < extent->end && extent->end - address >= size;
	return is_within && extent->bytes ? extent->bytes + (address - extent->start) : NULL;
}

void evaluation_prefetch(const struct graph *graph, uint32_t node, uint64_t offset)
{
	if (node < graph->object_count)
		snapshot_prefetch(graph->heaps->snapshot, block_start(graph->objects, node) + offset, USUAL_VALUE);
}

bool evaluation_read(struct evaluation *evaluation, uint64_t address, void *ret, size_t size)
{
	const struct graph *graph = evaluation->graph;
	const uint8_t *bytes = bytes_in(&evaluation->extent, address, size);
	if (!bytes && evaluation->node < graph->object_count) { // a root keeps its own bytes at hand
		const struct extent *extent = ranges_find(&graph->heaps->snapshot->extents, address);
		evaluation->extent = extent ? *extent : evaluation->extent;
		bytes = bytes_in(&evaluation->extent, address, size);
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

static inline uint64_t load(struct evaluation *evaluation, const struct expression *expression)
{
	const struct expression *place = expression->operands[0];
	uint64_t address =
		place->operation == OP_THIS ? evaluation->self + place->number : evaluate(evaluation, place);
	unsigned size = expression->member.size, bits = expression->member.bit_size;
	const uint8_t *bytes = bytes_in(&evaluation->extent, address, size);
	uint64_t value = bytes ? load_number(bytes, size) : load_slowly(evaluation, address, size);
	if (bits)
		value = low_bits(value >> expression->member.bit_offset, bits);
	return expression->member.is_signed ? (uint64_t)sign_extend(value, bits ? bits : 8 * size) : value;
}

static bool contains(struct evaluation *evaluation, const struct expression *expression)
{
	uint8_t bytes[LONGEST_SEARCH];
	size_t count = min_u64(expression->number, sizeof bytes);
	return evaluation_read(evaluation, evaluate(evaluation, expression->operands[0]), bytes, count) &&
	       memchr(bytes, (uint8_t)evaluate(evaluation, expression->operands[1]), count);
}

// Most operands are a number or a member, which are not worth a call.
static inline uint64_t operand(struct evaluation *evaluation, const struct expression *expression)
{
	return expression->operation == OP_NUMBER ? expression->number
	       : expression->operation == OP_LOAD ? load(evaluation, expression)
	                                          : evaluate(evaluation, expression);
}

uint64_t evaluate(struct evaluation *evaluation, const struct expression *expression)
{
	const struct expression *const *operands = expression->operands;
	switch (expression->operation) {
	case OP_NUMBER:
		return expression->number;
	case OP_THIS:
		return evaluation->self + expression->number;
	case OP_INDEX:
		return evaluation->index;
	case OP_ROOM:
		return evaluation->bounds.end - min_u64(evaluation->self, evaluation->bounds.end);
	case OP_LOAD:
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
		return combine(expression->operation, operand(evaluation, operands[0]),
		               operand(evaluation, operands[1]));
	}
}
