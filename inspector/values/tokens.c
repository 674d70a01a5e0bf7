// The words and marks of a description.
#include "values/parser.h"

#include <ctype.h>

enum { MAX_NESTING = 64, QUOTED_LENGTH = 24 };

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$';
}

bool parser_accept(struct parser *parser, const char *token)
{
	static const char *const long_marks[] = {"->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "::"};
	parser->at += strspn(parser->at, " \t");
	size_t length = strlen(token);
	if (!starts_with(parser->at, token) || (is_word_character(*token) && is_word_character(parser->at[length])))
		return false;
	for (size_t i = 0; length == 1 && i < LENGTH(long_marks); i++)
		if (starts_with(parser->at, long_marks[i]))
			return false;
	parser->at += length;
	return true;
}

bool parser_is_at_end(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t");
	return !*parser->at || strchr("\n;}#", *parser->at);
}

void parser_error(struct parser *parser, const char *expected)
{
	parser->at += strspn(parser->at, " \t");
	int length = (int)min_u64(strcspn(parser->at, "\n"), QUOTED_LENGTH);
	if (!parser->error)
		parser->error =
			length ? pool_format(parser->pool, "expected %s at '%.*s'", expected, length, parser->at)
			       : pool_format(parser->pool, "expected %s at the end of a line", expected);
	parser->at = "";
}

void parser_expect(struct parser *parser, const char *token)
{
	if (!parser_accept(parser, token))
		parser_error(parser, pool_format(parser->pool, "'%s'", token));
}

const char *parser_word(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t");
	const char *start = parser->at;
	while (is_word_character(*parser->at))
		parser->at++;
	return parser->at > start ? pool_intern_part(parser->pool, start, parser->at - start) : NULL;
}

const char *parser_name(struct parser *parser)
{
	const char *word = parser_word(parser);
	if (!word)
		parser_error(parser, "a name");
	return word ? word : "";
}

const char *parser_string(struct parser *parser)
{
	parser_expect(parser, "\"");
	size_t length = strcspn(parser->at, "\"\n");
	const char *text = pool_intern_part(parser->pool, parser->at, length);
	parser->at += length;
	parser_expect(parser, "\"");
	return text;
}

void parser_misfit(struct parser *parser, const char *format, ...)
{
	if (parser->misfit)
		return;
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = string_vformat(format, arguments);
	va_end(arguments);
	parser->misfit = pool_intern(parser->pool, text);
}

const struct binding *parser_binding(const struct parser *parser, const char *name, bool is_type)
{
	for (size_t i = parser->bindings.count; i--;)
		if (parser->bindings.items[i].is_type == is_type && equal(parser->bindings.items[i].name, name))
			return &parser->bindings.items[i];
	return NULL;
}

bool parser_descend(struct parser *parser)
{
	if (++parser->depth > MAX_NESTING)
		parser_error(parser, "less nesting");
	return !parser->error;
}

struct term parser_either(struct parser *parser, struct term (*parse)(struct parser *))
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

bool parser_accept_call(struct parser *parser, const char *function)
{
	const char *start = parser->at;
	if (parser_accept(parser, function) && parser_accept(parser, "("))
		return true;
	parser->at = start;
	return false;
}
