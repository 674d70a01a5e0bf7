// Putting expressions together by the rules of C: a pointer counts in elements, and an array stands for its
// address.
#include "debuginfo/type_names.h"
#include "values/parser.h"

enum { MAX_COST = 1000, MAX_SEARCHED_MEMBERS = 1024 };

static struct term make(struct parser *parser, struct expression model, struct type *type)
{
	const struct expression *expression = expression_make(parser->pool, model);
	if (expression->cost > MAX_COST) {
		parser_error(parser, "a shorter expression");
		expression = expression_make(parser->pool, (struct expression){.operation = OP_NUMBER});
	}
	return (struct term){.expression = expression, .type = type};
}

struct term term_number(struct parser *parser, uint64_t number)
{
	return make(parser, (struct expression){.operation = OP_NUMBER, .number = number},
	            parser->types->word_type);
}

struct term term_variable(struct parser *parser, enum operation operation)
{
	return (struct term){.expression =
	                             expression_make(parser->pool, (struct expression){.operation = operation}),
	                     .type = operation == OP_THIS ? parser->self : parser->types->word_type,
	                     .is_place = operation == OP_THIS};
}

static struct term plain_operation(struct parser *parser, enum operation operation, struct term left,
                                   struct term right)
{
	return make(parser,
	            (struct expression){.operation = operation, .operands = {left.expression, right.expression}},
	            parser->types->word_type);
}

static struct term stride_of(struct parser *parser, struct term pointer)
{
	return term_number(parser, max_u64(pointer.type->target->size, 1));
}

struct term term_operation(struct parser *parser, enum operation operation, struct term left, struct term right)
{
	left = term_value(parser, left);
	right = term_value(parser, right);
	if (left.type->kind != TYPE_POINTER || operation > OP_SUBTRACT)
		return plain_operation(parser, operation, left, right);
	if (right.type->kind == TYPE_POINTER)
		return plain_operation(parser, OP_DIVIDE, plain_operation(parser, operation, left, right),
		                       stride_of(parser, left));
	struct term moved = plain_operation(parser, operation, left,
	                                    plain_operation(parser, OP_MULTIPLY, right, stride_of(parser, left)));
	moved.type = left.type;
	return moved;
}

static struct term place_of(struct parser *parser, struct term record, const struct member *member)
{
	return (struct term){
		.expression =
			plain_operation(parser, OP_ADD, record, term_number(parser, member->offset)).expression,
		.type = member->type,
		.is_place = true,
		.bit_offset = member->bit_offset,
		.bit_size = member->bit_size};
}

struct term term_member(struct parser *parser, struct term place, const char *name)
{
	struct member member;
	if (!place.is_place || !type_find_member(parser->types, place.type, name, &member)) {
		parser_misfit(parser, "%s has no member %s", place.type->name, name);
		member = (struct member){.type = parser->types->word_type};
	}
	return place_of(parser, place, &member);
}

struct term term_member_of_type(struct parser *parser, struct term place, const char *pattern)
{
	VECTOR(struct member) queue = {0};
	vector_push(&queue, (struct member){.type = place.type});
	size_t next = 0;
	for (; next < min_u64(queue.count, MAX_SEARCHED_MEMBERS); next++) {
		struct member outer = queue.items[next];
		if (next && name_is_like(outer.type->name, pattern))
			break;
		members_each(member, parser->types, outer.type)
			if (!member->is_virtual_base)
				vector_push(&queue, *member)->offset += outer.offset;
	}
	bool is_found = place.is_place && next < min_u64(queue.count, MAX_SEARCHED_MEMBERS);
	if (!is_found)
		parser_misfit(parser, "%s has no member of a type %s", place.type->name, pattern);
	place = place_of(parser, place, &queue.items[is_found ? next : 0]);
	vector_free(&queue);
	return place;
}

struct term term_dereference(struct parser *parser, struct term pointer)
{
	pointer = term_value(parser, pointer);
	bool is_pointer = pointer.type->kind == TYPE_POINTER;
	if (!is_pointer)
		parser_misfit(parser, "%s is no pointer", pointer.type->name);
	return (struct term){.expression = pointer.expression,
	                     .type = is_pointer ? pointer.type->target : parser->types->word_type,
	                     .is_place = true};
}

/** The first number or pointer in the type, with its offset added to ret->offset. */
static bool find_scalar(struct type_table *types, struct type *type, unsigned *budget, struct member *ret)
{
	if (!type_is_record(type)) {
		ret->type = type;
		return type->size && type->kind != TYPE_ARRAY;
	}
	uint64_t start = ret->offset;
	members_each(member, types, type) {
		if (!*budget)
			break;
		--*budget;
		*ret = *member;
		ret->offset += start;
		if (!member->is_virtual_base && find_scalar(types, member->type, budget, ret))
			return true;
	}
	return false;
}

struct term term_unwrap(struct parser *parser, struct term term)
{
	struct member scalar = {0};
	unsigned budget = MAX_TYPE_DEPTH;
	bool is_wrapper = term.is_place && type_is_record(term.type) && term.type->size <= sizeof(uint64_t) &&
	                  find_scalar(parser->types, term.type, &budget, &scalar) &&
	                  scalar.type->size == term.type->size;
	return is_wrapper ? place_of(parser, term, &scalar) : term;
}

struct term term_value(struct parser *parser, struct term term)
{
	if (!term.is_place)
		return term;
	term = term_unwrap(parser, term);
	if (term.type->kind == TYPE_ARRAY)
		return (struct term){.expression = term.expression,
		                     .type = type_pointer_to(parser->types, term.type->target)};
	if (type_is_record(term.type) || !term.type->size)
		parser_misfit(parser, "%s is no number or pointer", term.type->name);
	uint64_t size = term.bit_size ? (term.bit_offset + term.bit_size + 7U) / 8 : term.type->size;
	struct expression load = {.operation = OP_LOAD,
	                          .operands = {term.expression},
	                          .member = {.size = min_u64(size, sizeof(uint64_t)),
	                                     .bit_offset = term.bit_offset,
	                                     .bit_size = term.bit_size,
	                                     .is_signed = term.type->is_signed && term.type->kind != TYPE_ENUM}};
	return make(parser, load, term.type);
}

uint64_t term_constant(struct parser *parser, struct term term)
{
	const struct expression *expression = term_value(parser, term).expression;
	if (expression->operation == OP_NUMBER)
		return expression->number;
	parser_misfit(parser, "a size or an offset depends on what the value holds");
	return 0;
}
