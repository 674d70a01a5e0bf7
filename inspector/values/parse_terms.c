// The grammar of expressions, which is C's, and of types. docs/containers.md lists the functions.
#include "debuginfo/type_names.h"
#include "values/members.h"
#include "values/parser.h"

#include <ctype.h>

struct type *made_type(struct type_table *types, const char *name, enum language language, uint64_t identity)
{
	struct type *type = type_intern(
		types, &(struct type){.kind = TYPE_STRUCT, .language = language, .name = name}, identity);
	type->is_composed = true;
	return type;
}

static struct type *find_named(struct type_table *types, const char *name)
{
	size_t length = strlen(name);
	unsigned stars = 0;
	for (; length && strchr("* ", name[length - 1]); length--)
		stars += name[length - 1] == '*';
	AUTO_FREE char *plain = string_format("%.*s", (int)length, name);
	const char *unqualified = plain + (starts_with(plain, "const ") ? strlen("const ") : 0);
	struct type *type = types->program ? types_find(types, unqualified) : NULL;
	for (; type && stars; stars--)
		type = type_pointer_to(types, type);
	return type;
}

struct type *template_argument(struct type_table *types, struct type *type, unsigned index)
{
	struct type *argument = type_argument(types, type, index);
	AUTO_TEXT name = {0};
	return !argument && name_argument(type->name, index, &name) ? find_named(types, text_string(&name))
	                                                            : argument;
}

static struct type *or_misfit(struct parser *parser, struct type *type, const char *what)
{
	if (!type)
		parser_misfit(parser, "there is no type %s", what);
	return type ? type : parser->types->word_type;
}

static struct type *built_in_type(struct parser *parser)
{
	static const struct {
		const char *word, *name;
		unsigned size; // 0 for that of a word
		bool is_signed;
	} integers[] = {{"$u16", "unsigned short", 2},     {"$u32", "unsigned int", 4},
	                {"$u64", "unsigned long long", 8}, {"$i32", "int", 4, true},
	                {"$iword", "long", 0, true},       {"$word", "unsigned long"}};
	struct type_table *types = parser->types;
	for (size_t i = 0; i < LENGTH(integers); i++)
		if (parser_accept(parser, integers[i].word))
			return type_intern(
				types,
				&(struct type){.kind = TYPE_INTEGER,
			                       .name = integers[i].name,
			                       .size = integers[i].size ? integers[i].size : types->word_size,
			                       .is_signed = integers[i].is_signed},
				0);
	if (parser_accept(parser, "$u8"))
		return types->byte_type;
	if (parser_accept(parser, "$self"))
		return parser->self;
	return parser_accept(parser, "void")   ? types->void_type
	       : parser_accept(parser, "char") ? types->char_type
	                                       : NULL;
}

// A name runs on through `::` and template arguments, and after the words that cannot end one.
static struct type *parse_named_type(struct parser *parser)
{
	static const char *const leading[] = {"struct",   "union",  "enum", "const",
	                                      "unsigned", "signed", "long", "short"};
	static const char *const trailing[] = {"int", "char", "double"};
	const char *start = parser->at += strspn(parser->at, " \t");
	bool is_number = false, is_tag = false;
	for (size_t i = 0; i < LENGTH(leading); i++) {
		while (parser_accept(parser, leading[i])) {
			is_tag |= i < 3;
			is_number |= i > 3;
		}
	}
	for (size_t i = 0; is_number && i < LENGTH(trailing); i++)
		parser_accept(parser, trailing[i]);
	for (bool goes_on = is_tag || !is_number; goes_on; goes_on = parser_accept(parser, "::")) {
		parser_name(parser);
		if (*parser->at == '<')
			parser->at = name_after_arguments(parser->at);
	}
	if (parser->error)
		return parser->types->word_type;
	const char *end = parser->at;
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	const char *name = pool_intern_part(parser->pool, start, end - start);
	const struct binding *binding = parser_binding(parser, name, true);
	return or_misfit(parser, binding ? binding->term.type : find_named(parser->types, name), name);
}

static struct type *parse_argument(struct parser *parser)
{
	struct type *template = parse_type(parser);
	parser_expect(parser, ",");
	struct type *argument =
		template_argument(parser->types, template, term_constant(parser, parse_term(parser)));
	return or_misfit(parser, argument && argument->kind != TYPE_OPAQUE ? argument : NULL,
	                 "for a template argument");
}

// For where the compiler has left out the library's own.
static struct type *parse_pair(struct parser *parser)
{
	struct type *first = parse_type(parser);
	parser_expect(parser, ",");
	struct type *second = parse_type(parser);
	if (!first->size || !second->size)
		return or_misfit(parser, NULL, "for a pair");
	struct type *pair =
		made_type(parser->types, pool_format(parser->pool, "std::pair<%s, %s>", first->name, second->name),
	                  LANGUAGE_CXX, hash_pair(first->id, second->id));
	if (pair->size)
		return pair;
	uint64_t alignment = type_alignof(parser->types, second), offset = align_up(first->size, alignment);
	vector_push(&pair->composition.members, (struct member){.name = "first", .type = first});
	vector_push(&pair->composition.members,
	            (struct member){.name = "second", .type = second, .offset = offset});
	pair->size = align_up(offset + second->size, max_u64(alignment, type_alignof(parser->types, first)));
	return pair;
}

static struct term type_as_term(struct parser *parser)
{
	return (struct term){.type = parse_type(parser)};
}

/** The first of several alternatives that fits. */
static struct term parse_either(struct parser *parser, struct term (*parse)(struct parser *))
{
	const char *earlier = parser->misfit, *misfit = NULL;
	struct term chosen = {0};
	do {
		parser->misfit = NULL;
		struct term term = parse(parser);
		if (!chosen.type || misfit) {
			chosen = term;
			misfit = parser->misfit;
		}
	} while (parser_accept(parser, ","));
	parser->misfit = earlier ? earlier : misfit;
	return chosen;
}

static bool accept_call(struct parser *parser, const char *function)
{
	const char *start = parser->at;
	if (parser_accept(parser, function) && parser_accept(parser, "("))
		return true;
	parser->at = start;
	return false;
}

static struct type *parse_type_function(struct parser *parser)
{
	struct type *type = NULL;
	if (accept_call(parser, "typeof"))
		type = parse_term(parser).type;
	else if (accept_call(parser, "argument"))
		type = parse_argument(parser);
	else if (accept_call(parser, "pair"))
		type = parse_pair(parser);
	else if (accept_call(parser, "either"))
		type = parse_either(parser, type_as_term).type;
	if (type)
		parser_expect(parser, ")");
	return type;
}

struct type *parse_type(struct parser *parser)
{
	struct type *type = parser_descend(parser) ? parse_type_function(parser) : parser->types->word_type;
	type = type ? type : built_in_type(parser);
	type = type ? type : parse_named_type(parser);
	for (unsigned stars = 0; stars < MAX_TYPE_DEPTH && parser_accept(parser, "*"); stars++)
		type = type_pointer_to(parser->types, type);
	if (parser_accept(parser, "[")) {
		type = type_array_of(parser->types, type, term_constant(parser, parse_term(parser)));
		parser_expect(parser, "]");
	}
	parser->depth--;
	return type;
}

static struct term variable(struct parser *parser, enum operation operation)
{
	return (struct term){.expression =
	                             expression_make(parser->pool, (struct expression){.operation = operation}),
	                     .type = operation == OP_THIS ? parser->self : parser->types->word_type,
	                     .is_place = operation == OP_THIS};
}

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

static struct term parse_number_argument(struct parser *parser)
{
	const struct type *template = parse_type(parser);
	parser_expect(parser, ",");
	AUTO_TEXT text = {0};
	name_argument(template->name, term_constant(parser, parse_term(parser)), &text);
	if (!isdigit((unsigned char)*text_string(&text)))
		parser_misfit(parser, "%s has no number for that argument", template->name);
	return term_number(parser, strtoull(text_string(&text), NULL, 0));
}

static struct term parse_loaded(struct parser *parser)
{
	const char *name = parser_string(parser);
	return term_number(parser, parser->types->program && program_module_named(parser->types->program, name));
}

static struct term parse_is_pointer(struct parser *parser)
{
	return term_number(parser, parse_type(parser)->kind == TYPE_POINTER);
}

static struct term parse_is_named(struct parser *parser)
{
	const struct type *type = parse_type(parser);
	parser_expect(parser, ",");
	return term_number(parser, starts_with(type->name, parser_string(parser)));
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
	return parse_either(parser, parse_term);
}

static const struct {
	const char *name;
	struct term (*parse)(struct parser *parser);
} functions[] = {
	{"either", parse_either_term}, {"cast", parse_cast},       {"sizeof", parse_size},
	{"alignof", parse_alignment},  {"offsetof", parse_offset}, {"argument", parse_number_argument},
	{"contains", parse_contains},  {"loaded", parse_loaded},   {"is_pointer", parse_is_pointer},
	{"is_named", parse_is_named},  {"member", parse_member},   {"", parse_term},
};

/** `expected` is the type of what the term is compared with, whose enumerators it may name; or NULL. */
static struct term parse_primary(struct parser *parser, struct type *expected)
{
	for (size_t i = 0; i < LENGTH(functions); i++) {
		if (accept_call(parser, functions[i].name)) {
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
		return variable(parser, equal(word, "$this")    ? OP_THIS
		                        : equal(word, "$index") ? OP_INDEX
		                                                : OP_ROOM);
	if (expected)
		vector_each(enumerator, &type_composition(parser->types, expected)->enumerators)
			if (equal(enumerator->name, word))
				return term_number(parser, enumerator->value);
	return term_member(parser, variable(parser, OP_THIS), word);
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
