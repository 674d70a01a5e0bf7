// The statements of a description. It is read anew for each type, and what it declares is made for that type.
#include "values/description.h"

#include "debuginfo/type_names.h"
#include "values/clauses.h"
#include "values/members.h"

/** The type that statements are about: the described one, or a struct that its description declares. */
struct subject {
	struct parser *parser;
	struct container_set *set;
	struct container *container;
	uint64_t identity;       // of what is made for it
	uint64_t end, alignment; // of the members declared so far
};

static struct container *container_new(struct container_set *set, struct container model)
{
	return *vector_push(&set->all, pool_copy(&set->pool, &model, sizeof model));
}

static void add_clause(struct subject *subject, struct term term)
{
	struct clause clause;
	if (!parse_clause(subject->parser, term, &clause)) {
		parser_error(subject->parser, "a verb such as owns, borrows or holds");
		return;
	}
	const struct expression *condition = clause.condition;
	if (condition && condition->operation == OP_NUMBER)
		clause.condition = NULL;
	if (clause.condition || !condition || condition->number)
		vector_push(&subject->container->clauses, clause);
}

// Where the debug information has the members, it is believed.
static void declare_member(struct subject *subject, const char *name)
{
	struct parser *parser = subject->parser;
	struct type *self = parser->self, *type = parse_type(parser);
	uint64_t alignment = type_alignof(parser->types, type);
	uint64_t offset = parser_accept(parser, "at") ? term_constant(parser, parse_term(parser))
	                                              : align_up(subject->end, alignment);
	if (subject->container->is_made) {
		if (type->kind <= TYPE_OPAQUE || type == self)
			parser_misfit(parser, "the size of %s is not known", type->name);
		else
			vector_push(&self->composition.members,
			            (struct member){.name = name, .type = type, .offset = offset});
		self->kind = TYPE_STRUCT;
		subject->end = max_u64(subject->end, offset + type->size);
		subject->alignment = max_u64(subject->alignment, alignment);
		self->size = align_up(subject->end, subject->alignment);
		self->alignment = subject->alignment;
	}
	if (!parser_is_at_end(parser))
		add_clause(subject, term_member(parser, term_variable(parser, OP_THIS), name));
}

static void parse_statements(struct subject *subject);

static void declare_struct(struct subject *outer)
{
	struct parser *parser = outer->parser;
	const char *word = parser_name(parser);
	const char *name = parser_accept(parser, "named")
	                           ? parse_format(parser)
	                           : pool_format(parser->pool, "%s %s", parser->self_name, word);
	struct type *self = parser->self;
	struct type *type = made_type(parser->types, name, self->language,
	                              hash_pair(outer->identity, (uint64_t)parser->bindings.count));
	vector_free(&type->composition.members);
	vector_push(&parser->bindings, (struct binding){.name = word, .term.type = type, .is_type = true});
	struct subject inner = *outer;
	inner.end = inner.alignment = 0;
	inner.container = container_new(
		outer->set, (struct container){.reads_rest = true, .is_made = true, .is_storage = true});
	map_put_pointer(&outer->set->by_type, type->id, inner.container);
	size_t binding_count = parser->bindings.count;
	parser->self = type;
	parser_expect(parser, "{");
	if (parser_descend(parser))
		parse_statements(&inner);
	parser->depth--;
	parser_expect(parser, "}");
	parser->self = self;
	parser->bindings.count = binding_count;
}

static void bind(struct parser *parser, bool is_type)
{
	struct binding binding = {.name = parser_name(parser), .is_type = is_type};
	parser_expect(parser, "=");
	binding.term = is_type ? (struct term){.type = parse_type(parser)} : parse_term(parser);
	vector_push(&parser->bindings, binding);
}

/** A member may be called as a statement is, as in `entry owns` or `type.name borrows`. */
static bool accept_keyword(struct parser *parser, const char *keyword)
{
	static const char *const after_subject[] = {":",      ".",       "->",      "[",     "is",    "owns",
	                                            "shares", "borrows", "dangles", "holds", "spells"};
	const char *start = parser->at;
	bool is_keyword = parser_accept(parser, keyword);
	for (size_t i = 0; is_keyword && i < LENGTH(after_subject); i++)
		is_keyword = !parser_accept(parser, after_subject[i]);
	parser->at = is_keyword ? parser->at : start;
	return is_keyword;
}

static bool parse_property(struct subject *subject)
{
	struct parser *parser = subject->parser;
	struct container *container = subject->container;
	if (accept_keyword(parser, "length"))
		container->length = parse_value(parser);
	else if (accept_keyword(parser, "owners"))
		container->owners = parse_value(parser);
	else if (accept_keyword(parser, "entry"))
		container->entry = parse_type(parser);
	else if (accept_keyword(parser, "named"))
		container->name = parse_format(parser);
	else if (accept_keyword(parser, "becomes"))
		container->stand_in = parse_type(parser);
	else if (accept_keyword(parser, "extra"))
		container->most_extra = term_constant(parser, parse_term(parser));
	else if (accept_keyword(parser, "storage"))
		container->is_storage = true;
	else if (accept_keyword(parser, "rest"))
		container->reads_rest = true;
	else
		return false;
	return true;
}

static void parse_statement(struct subject *subject)
{
	struct parser *parser = subject->parser;
	if (accept_keyword(parser, "let")) {
		bind(parser, false);
	} else if (accept_keyword(parser, "type")) {
		bind(parser, true);
	} else if (accept_keyword(parser, "struct")) {
		declare_struct(subject);
	} else if (accept_keyword(parser, "needs")) {
		if (!term_constant(parser, parse_term(parser)))
			parser_misfit(parser, "what it needs does not hold");
	} else if (!parse_property(subject)) {
		const char *start = parser->at, *name = parser_word(parser);
		if (name && parser_accept(parser, ":")) {
			declare_member(subject, name);
		} else {
			parser->at = start;
			add_clause(subject, parse_term(parser));
		}
	}
}

static bool accept_end(struct parser *parser)
{
	if (parser_accept(parser, "#"))
		parser->at += strcspn(parser->at, "\n");
	return parser_accept(parser, ";") || parser_accept(parser, "\n");
}

static void parse_statements(struct subject *subject)
{
	struct parser *parser = subject->parser;
	for (bool is_separated = true;; is_separated = false) {
		while (accept_end(parser))
			is_separated = true;
		if (!*parser->at || *parser->at == '}')
			return;
		if (!is_separated)
			parser_error(parser, "';' or a new line");
		else
			parse_statement(subject);
	}
}

/** Binds the heading's template arguments, and gives the type's name with those that the heading asks for. */
static const char *read_heading(struct parser *parser, const char *heading)
{
	struct type *type = parser->self;
	const char *own_arguments = name_arguments(type->name);
	if (!*name_arguments(heading) || !*own_arguments)
		return type->name;
	AUTO_TEXT arguments = {0};
	bool wants_all = false;
	for (unsigned index = 0; !wants_all; index++) {
		AUTO_TEXT word = {0};
		if (!name_argument(heading, index, &word))
			break;
		wants_all = !word.count || equal(word.items, "...");
		if (wants_all)
			break;
		struct type *argument = template_argument(parser->types, type, index);
		vector_push(&parser->bindings, (struct binding){.name = pool_intern(parser->pool, word.items),
		                                                .term.type = argument,
		                                                .is_type = true});
		text_add(&arguments, index ? ", " : "<");
		name_argument(type->name, index, &arguments);
	}
	text_add(&arguments, ">");
	return pool_format(parser->pool, "%.*s%s", (int)(name_arguments(heading) - heading), heading,
	                   wants_all ? own_arguments : arguments.items);
}

static struct container *read_description(const struct description *description, struct parser *parser,
                                          struct container_set *set)
{
	struct type *type = parser->self;
	struct subject subject = {
		.parser = parser,
		.set = set,
		.container = container_new(set, (struct container){.is_closed = description->is_container,
	                                                           .reads_rest = !description->is_container,
	                                                           .is_made = type->kind == TYPE_OPAQUE}),
		.identity = hash_pair(hash_string(description->body), type->id)};
	parser->self_name = read_heading(parser, description->heading);
	type->is_composed |= subject.container->is_made;
	parse_statements(&subject);
	if (*parser->at)
		parser_error(parser, "a statement");
	vector_free(&parser->bindings);
	return subject.container;
}

const char *description_apply(const struct description *description, struct type *type, struct container_set *set)
{
	// The names of the members that it makes stay in the types, which outlive the set.
	struct parser parser = {
		.types = set->types, .pool = &set->types->pool, .at = description->body, .self = type};
	struct container *container = read_description(description, &parser, set);
	if (type->kind == TYPE_OPAQUE && !container->stand_in)
		parser_misfit(&parser, "the members of %s are not known", type->name);
	const char *failure = parser.error ? parser.error : parser.misfit;
	if (!failure) {
		map_put_pointer(&set->by_type, type->id, container);
	} else if (container->is_made) {
		vector_free(&type->composition.members);
		type->kind = TYPE_OPAQUE;
		type->size = 0;
	}
	return failure;
}

char *description_check(const char *body)
{
	struct type_table types;
	type_table_init(&types, NULL, sizeof(uint64_t));
	struct container_set set = {.types = &types};
	struct parser parser = {.types = &types, .pool = &set.pool, .at = body, .self = type_opaque(&types, "")};
	read_description(&(struct description){.heading = "", .body = body}, &parser, &set);
	char *error = parser.error ? string_copy(parser.error) : NULL;
	container_set_free(&set);
	type_table_free(&types);
	return error;
}

// With a niche, one arm has no tag of its own: it is the one in use when the value is no other's tag.
void description_apply_variants(struct type *type, struct container_set *set)
{
	const struct composition *composition = type_composition(set->types, type);
	const struct member *tag = &composition->discriminant;
	struct clause clause = {.form = CLAUSE_CHOICE,
	                        .subject = expression_make(&set->pool, (struct expression){.operation = OP_THIS}),
	                        .subject_size = type->size,
	                        .link = LINK_PLAIN,
	                        .arms = composition->members.items,
	                        .arm_count = composition->members.count};
	if (tag->type) {
		struct expression place = {.operation = OP_THIS, .number = tag->offset};
		clause.selector = expression_make(
			&set->pool, (struct expression){.operation = OP_LOAD,
		                                        .operands = {expression_make(&set->pool, place)},
		                                        .member.size = min_u64(tag->type->size, sizeof(uint64_t))});
	}
	struct container *container = container_new(set, (struct container){.is_closed = true});
	vector_push(&container->clauses, clause);
	map_put_pointer(&set->by_type, type->id, container);
}

void container_set_free(struct container_set *set)
{
	vector_each(container, &set->all)
		vector_free(&(*container)->clauses);
	vector_free(&set->all);
	map_free(&set->by_type);
	pool_free(&set->pool);
}
