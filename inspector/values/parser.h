// Reading the types and expressions of a description, against the one type that it is being applied to.
//
// Two things can go wrong. A syntax error is the text's fault, and ends the reading. A misfit, such as a member
// that this type lacks, only means that the description is for another version of the library. The reading then
// goes on with a stand-in, so that a text can be checked with no type at hand.
#pragma once

#include "base/text.h"
#include "values/expression.h"

/** What an expression stands for. */
struct term {
	const struct expression *expression; // of a place, its address
	struct type *type;
	bool is_place;
	uint8_t bit_offset, bit_size;
};

/** A name from `let`, from `type`, or from the template arguments in a description's heading. */
struct binding {
	const char *name;
	struct term term; // of a type, only the type: NULL if the debug information leaves it out
	bool is_type;
};

struct parser {
	struct type_table *types;
	struct pool *pool;
	const char *at;
	struct type *self;
	const char *self_name;           // of the described type, as a person writes it
	VECTOR(struct binding) bindings; // later ones hide earlier ones
	unsigned depth;
	const char *error, *misfit; // the first of each
};

// tokens.c
/** Takes the mark or the whole word, if it comes next on the line. */
bool parser_accept(struct parser *parser, const char *token);
/** Whether the statement ends here. */
bool parser_is_at_end(struct parser *parser);
void parser_expect(struct parser *parser, const char *token);
/** Takes a word; NULL if none comes next. */
const char *parser_word(struct parser *parser);
/** The same, but it is an error if none does. */
const char *parser_name(struct parser *parser);
/** Takes "text", and gives it without the quotes. */
const char *parser_string(struct parser *parser);
/** Takes the word and its opening bracket, or neither. */
bool parser_accept_call(struct parser *parser, const char *function);
/** Takes alternatives with commas between them, and gives the first that fits. */
struct term parser_either(struct parser *parser, struct term (*parse)(struct parser *));
void parser_error(struct parser *parser, const char *expected);
void parser_misfit(struct parser *parser, const char *format, ...) PRINTF(2, 3);
const struct binding *parser_binding(const struct parser *parser, const char *name, bool is_type);
/** Counts a level of nesting, which the caller takes back. False, and an error, if that is too many. */
bool parser_descend(struct parser *parser);

// terms.c
struct term term_number(struct parser *parser, uint64_t number);
/** OP_THIS, OP_INDEX or OP_ROOM. */
struct term term_variable(struct parser *parser, enum operation operation);
struct term term_operation(struct parser *parser, enum operation operation, struct term left, struct term right);
/** The member of that name, at any depth of the place. */
struct term term_member(struct parser *parser, struct term place, const char *name);
/** Likewise the member, or the base class, whose type's name is like the pattern. */
struct term term_member_of_type(struct parser *parser, struct term place, const char *pattern);
struct term term_dereference(struct parser *parser, struct term pointer);
/** A place that only wraps a number or a pointer, as an atomic does, becomes that. Any other stays as it is. */
struct term term_unwrap(struct parser *parser, struct term term);
/** What a place holds. An array stands for its address. */
struct term term_value(struct parser *parser, struct term term);
/** The number, which the type alone must decide. */
uint64_t term_constant(struct parser *parser, struct term term);

// parse_terms.c and parse_types.c, which need each other as `typeof` and `sizeof` do
struct term parse_term(struct parser *parser);
struct type *parse_type(struct parser *parser);
/** The index-th template argument, also of a type of which only the name is known; or NULL. */
struct type *template_argument(struct type_table *types, struct type *type, unsigned index);
/** A struct without members, told from its namesakes by `identity`. */
struct type *made_type(struct type_table *types, const char *name, enum language language, uint64_t identity);

static inline const struct expression *parse_value(struct parser *parser)
{
	return term_value(parser, parse_term(parser)).expression;
}
