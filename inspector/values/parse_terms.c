// The grammar of expressions, which is C's. docs/containers.md lists the functions.
#include "debuginfo/type_names.h"
#include "values/parser.h"

#include <ctype.h>

static struct term parse_cast(struct parser *parser)
{
	struct type *type = parse_type(parser);
	parser_expect(parser, ",");
	return (struct term){.expression = parse_value(parser), .type = type};
}

static struct term parse_contains(struct parser *parser)
{
	struct term bytes = parse_term(parser);
	parser_expect(parser, ",");
	struct expression model = {.operation = OP_CONTAINS,
	                           .number = bytes.type->size,
	                           .operands = {bytes.expression, parse_value(parser)}};
	return (struct term){.expression = expression_make(parser->pool, model), .type = parser->types->word_type};
}

static struct term parse_offset(struct parser *parser)
{
	struct term place = parse_term(parser);
	if (!place.is_place || place.expression->operation != OP_THIS)
		parser_misfit(parser, "offsetof() is given no member");
	return term_number(parser, place.expression->number);
}

static struct term parse_loaded(struct parser *parser)
{
	const char *name = parser_string(parser);
	return term_number(parser, parser->types->program && program_module_named(parser->types->program, name));
}

static struct term parse_symbol(struct parser *parser)
{
	const char *name = parser_string(parser);
	return term_number(parser, parser->types->program ? program_find_symbol(parser->types->program, name) : 0);
}

static struct term parse_is_pointer(struct parser *parser)
{
	return term_number(parser, parse_type(parser)->kind == TYPE_POINTER);
}

static struct term parse_is_record(struct parser *parser)
{
	return term_number(parser, type_is_record(parse_type(parser)));
}

// Of a template with an argument such as `&Job::by_age`, that member of a value of the given type at $this.
static struct term parse_named_member(struct parser *parser)
{
	struct term value = term_variable(parser, OP_THIS);
	value.type = parse_type(parser);
	const char *start = strchr(parser->self->name, '&');
	size_t length = 0;
	const char *name =
		start ? name_stem(pool_intern_part(parser->pool, start, strcspn(start, ",>")), &length) : "?";
	return term_member(parser, value, name);
}

static struct term parse_is_named(struct parser *parser)
{
	const struct type *type = parse_type(parser);
	parser_expect(parser, ",");
	const char *name = type == parser->self ? parser->self_name : type->name;
	return term_number(parser, name_is_like(name, parser_string(parser)));
}

static struct term parse_member(struct parser *parser)
{
	struct term place = parse_term(parser);
	parser_expect(parser, ",");
	return term_member_of_type(parser, place, parser_string(parser));
}

static struct term parse_size(struct parser *parser)
{
	return term_number(parser, parse_type(parser)->size);
}

static struct term parse_alignment(struct parser *parser)
{
	return term_number(parser, type_alignof(parser->types, parse_type(parser)));
}

static struct term parse_either_term(struct parser *parser)
{
	return parser_either(parser, parse_term);
}

static const struct {
	const char *name;
	struct term (*parse)(struct parser *parser);
} functions[] = {
	{"either", parse_either_term},        {"cast", parse_cast},       {"sizeof", parse_size},
	{"alignof", parse_alignment},         {"offsetof", parse_offset}, {"symbol", parse_symbol},
	{"contains", parse_contains},         {"loaded", parse_loaded},   {"is_pointer", parse_is_pointer},
	{"is_named", parse_is_named},         {"member", parse_member},   {"is_record", parse_is_record},
	{"named_member", parse_named_member}, {"", parse_term},
};

/** `expected` is the type of what the term is compared with, whose enumerators it may name; or NULL. */
static struct term parse_primary(struct parser *parser, struct type *expected)
{
	for (size_t i = 0; i < LENGTH(functions); i++) {
		if (parser_accept_call(parser, functions[i].name)) {
			struct term term = functions[i].parse(parser);
			parser_expect(parser, ")");
			return term;
		}
	}
	const char *word = parser_name(parser);
	const struct binding *binding = parser_binding(parser, word, false);
	if (binding)
		return binding->term;
	if (isdigit((unsigned char)*word))
		return term_number(parser, strtoull(word, NULL, 0));
	if (equal(word, "$this") || equal(word, "$index") || equal(word, "$room"))
		return term_variable(parser, equal(word, "$this")    ? OP_THIS
		                             : equal(word, "$index") ? OP_INDEX
		                                                     : OP_ROOM);
	if (expected)
		vector_each(enumerator, &type_composition(parser->types, expected)->enumerators)
			if (equal(enumerator->name, word))
				return term_number(parser, enumerator->value);
	return term_member(parser, term_variable(parser, OP_THIS), word);
}

static struct term parse_postfix(struct parser *parser, struct type *expected)
{
	for (struct term term = parse_primary(parser, expected);;) {
		if (parser_accept(parser, ".")) {
			term = term_member(parser, term, parser_name(parser));
		} else if (parser_accept(parser, "->")) {
			term = term_member(parser, term_dereference(parser, term), parser_name(parser));
		} else if (parser_accept(parser, "[")) {
			term = term_dereference(parser, term_operation(parser, OP_ADD, term, parse_term(parser)));
			parser_expect(parser, "]");
		} else {
			return term;
		}
	}
}

static struct term parse_unary(struct parser *parser, struct type *expected)
{
	struct term term;
	if (!parser_descend(parser)) {
		term = term_number(parser, 0);
	} else if (parser_accept(parser, "*")) {
		term = term_dereference(parser, parse_unary(parser, NULL));
	} else if (parser_accept(parser, "&")) {
		term = parse_unary(parser, NULL);
		term = (struct term){.expression = term.expression,
		                     .type = type_pointer_to(parser->types, term.type)};
	} else if (parser_accept(parser, "!")) {
		term = term_operation(parser, OP_EQUAL, parse_unary(parser, NULL), term_number(parser, 0));
	} else if (parser_accept(parser, "-")) {
		term = term_operation(parser, OP_SUBTRACT, term_number(parser, 0), parse_unary(parser, NULL));
	} else if (parser_accept(parser, "~")) {
		term = term_operation(parser, OP_SUBTRACT, term_number(parser, UINT64_MAX),
		                      parse_unary(parser, NULL));
	} else {
		term = parse_postfix(parser, expected);
	}
	parser->depth--;
	return term;
}

static const struct {
	const char *mark;
	enum operation operation;
	unsigned precedence;
} operators[] = {
	{"||", OP_OR, 1},     {"&&", OP_AND, 2},      {"|", OP_BIT_OR, 3},      {"&", OP_BIT_AND, 4},
	{"==", OP_EQUAL, 5},  {"!=", OP_UNEQUAL, 5},  {"<", OP_LESS, 6},        {"<=", OP_AT_MOST, 6},
	{">", OP_GREATER, 6}, {">=", OP_AT_LEAST, 6}, {"<<", OP_SHIFT_LEFT, 7}, {">>", OP_SHIFT_RIGHT, 7},
	{"+", OP_ADD, 8},     {"-", OP_SUBTRACT, 8},  {"*", OP_MULTIPLY, 9},    {"/", OP_DIVIDE, 9},
};

/** Takes the operators that bind tighter than `precedence`. */
static struct term parse_binary(struct parser *parser, unsigned precedence, struct type *expected)
{
	struct term left = parse_unary(parser, expected);
	for (size_t i = 0; i < LENGTH(operators);) {
		if (operators[i].precedence <= precedence || !parser_accept(parser, operators[i].mark)) {
			i++;
			continue;
		}
		struct term right = parse_binary(parser, operators[i].precedence, left.type);
		left = term_operation(parser, operators[i].operation, left, right);
		i = 0;
	}
	return left;
}

struct term parse_term(struct parser *parser)
{
	struct term condition = parse_binary(parser, 0, NULL);
	if (!parser_accept(parser, "?"))
		return condition;
	parser_descend(parser);
	struct term first = term_value(parser, parse_term(parser));
	parser_expect(parser, ":");
	const struct expression *second = parse_value(parser);
	parser->depth--;
	struct expression choice = {
		.operation = OP_CHOOSE,
		.operands = {term_value(parser, condition).expression, first.expression, second}};
	return (struct term){.expression = expression_make(parser->pool, choice), .type = first.type};
}
