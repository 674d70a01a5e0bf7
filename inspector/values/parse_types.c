// The grammar of types in a description.
#include "debuginfo/type_names.h"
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

static struct type *parse_type_function(struct parser *parser)
{
	struct type *type = NULL;
	if (parser_accept_call(parser, "typeof"))
		type = parse_term(parser).type;
	else if (parser_accept_call(parser, "argument"))
		type = parse_argument(parser);
	else if (parser_accept_call(parser, "pair"))
		type = parse_pair(parser);
	else if (parser_accept_call(parser, "either"))
		type = parser_either(parser, type_as_term).type;
	if (type)
		parser_expect(parser, ")");
	return type;
}

struct type *parse_type(struct parser *parser)
{
	struct type *type = parser_descend(parser) ? parse_type_function(parser) : parser->types->word_type;
	type = type ? type : built_in_type(parser);
	type = type ? type : parse_named_type(parser);
	for (unsigned count = 0; count < MAX_TYPE_DEPTH; count++) {
		if (parser_accept(parser, "*")) {
			type = type_pointer_to(parser->types, type);
		} else if (parser_accept(parser, "[")) {
			type = type_array_of(parser->types, type, term_constant(parser, parse_term(parser)));
			parser_expect(parser, "]");
		} else {
			break;
		}
	}
	parser->depth--;
	return type;
}
