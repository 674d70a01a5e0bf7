#include "values/clauses.h"

#include "debuginfo/type_names.h"
#include "values/erased.h"

enum { MAX_ALTERNATIVES = 255 };

// Compilers name a coroutine's frame `f()::__coro_frame_ty`, or after the function's mangled name.
static const char *function_of(struct parser *parser, const struct type *type)
{
	size_t length;
	const char *stem = name_stem(type->name, &length);
	if (starts_with(stem, "_Z") && parser->types->program)
		return program_demangle(parser->types->program,
		                        pool_intern_part(parser->pool, stem, strcspn(stem, ".")));
	return pool_intern_part(parser->pool, type->name,
	                        max_u64(stem - type->name, strlen("()::")) - strlen("()::"));
}

static const char *fill_in(struct parser *parser, const char *word)
{
	if (!*word)
		return parser->self_name;
	if (equal(word, "$function"))
		return function_of(parser, parser->self);
	const struct binding *binding = parser_binding(parser, word, true);
	return binding && binding->term.type ? binding->term.type->name : "?";
}

const char *parse_format(struct parser *parser)
{
	AUTO_TEXT name = {0};
	for (const char *at = parser_string(parser); *at; at++) {
		const char *end = *at == '{' ? strchr(at, '}') : NULL;
		if (end)
			text_add(&name, fill_in(parser, pool_intern_part(parser->pool, at + 1, end - at - 1)));
		else
			text_add_part(&name, at, 1);
		at = end ? end : at;
	}
	return pool_intern(parser->pool, text_string(&name));
}

static bool accept_link(struct parser *parser, enum link_kind *ret)
{
	static const char *const verbs[] = {[LINK_OWNING] = "owns",
	                                    [LINK_COUNTED] = "shares",
	                                    [LINK_PLAIN] = "points",
	                                    [LINK_BORROWED] = "borrows"};
	for (size_t link = 0; link < LENGTH(verbs); link++) {
		if (parser_accept(parser, verbs[link])) {
			*ret = link;
			return true;
		}
	}
	return false;
}

static bool ends_here(struct parser *parser)
{
	const char *start = parser->at;
	bool ends = parser_is_at_end(parser) || parser_accept(parser, "if");
	parser->at = start;
	return ends;
}

static void parse_pointer(struct parser *parser, struct term subject, struct clause *clause)
{
	clause->type = subject.type;
	if (ends_here(parser))
		return;
	clause->type = type_pointer_to(parser->types, parse_type(parser));
	if (subject.type->size != parser->types->word_size)
		parser_misfit(parser, "%s is no pointer", subject.type->name);
}

static void let_dangle(struct clause *clause)
{
	clause->link = LINK_BORROWED;
	clause->may_dangle = true;
}

static void parse_dangling(struct parser *parser, struct clause *clause)
{
	struct type *pointer = type_pointer_to(parser->types, parser->types->void_type);
	uint64_t count = clause->subject_size / pointer->size;
	clause->type = count == 1 ? pointer : type_array_of(parser->types, pointer, count);
	let_dangle(clause);
}

// The alternatives of a variant are a chain of unions, each of the first and the rest.
static void parse_choice(struct parser *parser, struct type *rest, struct clause *clause)
{
	clause->form = CLAUSE_CHOICE;
	clause->selector = parse_value(parser);
	parser_expect(parser, "by");
	const char *first_name = parser_name(parser);
	parser_expect(parser, ",");
	const char *rest_name = parser_name(parser);
	VECTOR(struct member) arms = {0};
	for (struct member first, next; arms.count < MAX_ALTERNATIVES; rest = next.type) {
		if (!type_find_member(parser->types, rest, first_name, &first) ||
		    !type_find_member(parser->types, rest, rest_name, &next))
			break;
		struct type *type = template_argument(parser->types, first.type, 0);
		type = type ? type : parser->types->void_type;
		vector_push(&arms,
		            (struct member){.name = type->name, .type = type, .has_tag = true, .tag = arms.count});
	}
	if (!arms.count)
		parser_misfit(parser, "%s has no alternatives", rest->name);
	clause->arm_count = arms.count;
	clause->arms = pool_adopt(parser->pool, &arms);
}

static void parse_erased(struct parser *parser, struct term subject, struct clause *clause)
{
	clause->form = CLAUSE_ERASED;
	clause->link = LINK_OWNING;
	clause->type = subject.type->kind == TYPE_POINTER ? subject.type->target : parser->types->void_type;
	clause->eraser = eraser_named(parser_name(parser));
	if (!clause->eraser)
		parser_error(parser, "a known way to erase a type");
	parser_expect(parser, "(");
	clause->selector = parse_value(parser);
	parser_expect(parser, ")");
}

static void parse_array(struct parser *parser, struct term subject, struct clause *clause)
{
	struct term unwrapped = term_unwrap(parser, subject);
	if (subject.type != parser->self && unwrapped.type->size == parser->types->word_size)
		subject = unwrapped;
	clause->form = CLAUSE_ARRAY;
	clause->subject = subject.expression;
	clause->is_pointer = subject.type->kind != TYPE_ARRAY && !type_is_record(subject.type);
	clause->reaches_beyond =
		!clause->is_pointer &&
		(subject.type == parser->self || (subject.type->kind == TYPE_ARRAY && subject.type->count <= 1));
	clause->link = LINK_OWNING;
	clause->type = subject.type->target;
	if (clause->is_pointer && subject.type->size != parser->types->word_size)
		parser_misfit(parser, "%s is no pointer", subject.type->name);
	clause->length = parser_accept(parser, "some") ? NULL : parse_value(parser);
}

static bool parse_verb(struct parser *parser, struct term subject, struct clause *clause)
{
	if (accept_link(parser, &clause->link)) {
		parse_pointer(parser, subject, clause);
	} else if (parser_accept(parser, "dangles")) {
		parse_dangling(parser, clause);
	} else if (parser_accept(parser, "is")) {
		clause->type = parser_accept(parser, "used") ? subject.type : parse_type(parser);
	} else if (parser_accept(parser, "chooses")) {
		parse_choice(parser, subject.type, clause);
	} else if (parser_accept(parser, "erases")) {
		parse_erased(parser, subject, clause);
	} else if (parser_accept(parser, "chains")) {
		clause->form = CLAUSE_CHAIN;
		clause->type = parse_type(parser);
	} else {
		clause->is_text = parser_accept(parser, "spells");
		clause->is_index = !clause->is_text && parser_accept(parser, "indexes");
		if (!clause->is_text && !clause->is_index && !parser_accept(parser, "holds"))
			return false;
		parse_array(parser, subject, clause);
	}
	return true;
}

static bool parse_array_option(struct parser *parser, struct clause *clause)
{
	const struct {
		const char *word;
		const struct expression **slot;
	} numbers[] = {{"of", &clause->capacity},
	               {"at", &clause->at},
	               {"from", &clause->from},
	               {"where", &clause->where},
	               {"per", &clause->per}};
	for (size_t i = 0; i < LENGTH(numbers); i++)
		if (parser_accept(parser, numbers[i].word))
			return (*numbers[i].slot = parse_value(parser)) != NULL;
	if (parser_accept(parser, "as"))
		clause->type = parse_type(parser);
	else if (parser_accept(parser, "named"))
		clause->name = parse_format(parser);
	else if (parser_accept(parser, "terminated"))
		clause->is_terminated = true;
	else if (parser_accept(parser, "dangling"))
		let_dangle(clause);
	else if (!parser_accept(parser, "each"))
		return false;
	else if (!accept_link(parser, &clause->each_link))
		parser_error(parser, "owns, shares or borrows");
	return true;
}

static bool parse_option(struct parser *parser, struct clause *clause)
{
	if (parser_accept(parser, "if"))
		return (clause->condition = parse_value(parser)) != NULL;
	for (unsigned link = 0; clause->form >= CLAUSE_ERASED && link < LINK_STALE; link++) {
		if (parser_accept(parser, link_name(link))) {
			clause->link = link;
			return true;
		}
	}
	return clause->form >= CLAUSE_ARRAY && parse_array_option(parser, clause);
}

static void check_array(struct parser *parser, struct clause *clause)
{
	if (clause->form == CLAUSE_ARRAY && clause->per)
		clause->form = CLAUSE_BLOCKS;
	bool has_length = clause->length || (clause->form == CLAUSE_ARRAY && clause->where && clause->capacity);
	if (clause->form == CLAUSE_CHAIN ? !clause->capacity : !has_length)
		parser_error(parser, clause->form == CLAUSE_CHAIN ? "'of'" : "'of' and 'where' after 'some'");
	if (!clause->type || clause->type->kind == TYPE_VOID)
		parser_misfit(parser, "the elements have no type; name one after 'as'");
	clause->is_simple_buffer = clause->form == CLAUSE_ARRAY && clause->is_pointer &&
	                           clause_is_on_member(clause) && clause->link < LINK_PLAIN && clause->length &&
	                           !clause->at && !clause->from && !clause->where && !clause->is_index &&
	                           clause->type && clause->type->size;
}

bool parse_clause(struct parser *parser, struct term subject, struct clause *ret)
{
	*ret = (struct clause){.form = CLAUSE_VALUE,
	                       .subject = subject.expression,
	                       .subject_size = subject.type->size,
	                       .link = LINK_PLAIN,
	                       .each_link = LINK_PLAIN};
	if (!parse_verb(parser, subject, ret))
		return false;
	if (!subject.is_place)
		parser_misfit(parser, "a clause is about a number, and not a member");
	while (parse_option(parser, ret))
		continue;
	if (ret->form >= CLAUSE_ARRAY)
		check_array(parser, ret);
	return true;
}
