// gcc writes `map<long int, X const*, less<long int>, ...>`, clang `map<long, const X *, ...>` and the
// demangler something else again. A name is rewritten from the inside out: each argument of a template or of a
// function is itself a name, and what lies between the brackets is a run of words and marks.
#include "debuginfo/type_names.h"

#include <ctype.h>

enum { MAX_NAME_DEPTH = 40, LONGEST_UNABRIDGED = 60 };

struct spelling {
	const char *from, *to;
};

// Longest first, as one may hold another.
static const struct spelling SPELLINGS[] = {
	{"long long unsigned int", "unsigned long long"},
	{"long unsigned int", "unsigned long"},
	{"short unsigned int", "unsigned short"},
	{"__int128 unsigned", "unsigned __int128"},
	{"long int", "long"},
	{"short int", "short"},
	{"__cxx11::", ""},
	{"__1::", ""},
	{"_V2::", ""},
	{"[abi:cxx11]", ""},
	{"{anonymous}", "(anonymous namespace)"},
	{"std::basic_string<char>", "std::string"},
	{"std::basic_string<wchar_t>", "std::wstring"},
	{"std::basic_string_view<char>", "std::string_view"},
};

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static int nesting_change(const char *text, const char *at)
{
	static const signed char changes[256] = {
		['<'] = 1, ['('] = 1, ['['] = 1, ['{'] = 1, ['>'] = -1, [')'] = -1, [']'] = -1, ['}'] = -1};
	if (*at == '>' && at > text && at[-1] == '-') // Rust's arrow
		return 0;
	return changes[(unsigned char)*at];
}

// Where the argument that begins at `text` ends: at a comma or the closing bracket of its own level.
static const char *argument_end(const char *text)
{
	const char *at = text;
	for (int depth = 0; *at && (depth || *at != ','); at++) {
		depth += nesting_change(text, at);
		if (depth < 0)
			break;
	}
	return at;
}

static bool is_instance_of(const char *argument, const char *template, const char *parameter)
{
	size_t length = strlen(template);
	return starts_with(argument, template) && starts_with(argument + length, parameter) &&
	       equal(argument + length + strlen(parameter), ">");
}

static bool is_default_argument(const char *template, const char *argument, const char *first)
{
	static const char *const fixed[] = {"alloc::alloc::Global", "std::collections::hash::map::RandomState",
	                                    "std::hash::random::RandomState", "(__gnu_cxx::_Lock_policy)2",
	                                    "__gnu_cxx::_S_atomic"};
	static const char *const of_first[] = {"std::less<", "std::hash<", "std::equal_to<", "std::char_traits<",
	                                       "std::default_delete<"};
	for (size_t i = 0; i < LENGTH(fixed); i++)
		if (equal(argument, fixed[i]))
			return true;
	if (!starts_with(template, "std::"))
		return false;
	for (size_t i = 0; i < LENGTH(of_first); i++)
		if (is_instance_of(argument, of_first[i], first))
			return true;
	if (equal(template, "std::stack") || equal(template, "std::queue"))
		return is_instance_of(argument, "std::deque<", first);
	if (equal(template, "std::priority_queue"))
		return is_instance_of(argument, "std::vector<", first);
	return starts_with(argument, "std::allocator<");
}

static void respell(struct text *text)
{
	for (const struct spelling *spelling = SPELLINGS; spelling < SPELLINGS + LENGTH(SPELLINGS); spelling++) {
		size_t from = strlen(spelling->from), to = strlen(spelling->to);
		for (char *at = text->items; at && (at = strstr(at, spelling->from));) {
			bool joins_before = at > text->items && is_word_character(at[-1]) && is_word_character(*at);
			if (joins_before || (is_word_character(at[from - 1]) && is_word_character(at[from]))) {
				at++;
				continue;
			}
			size_t offset = at - text->items;
			AUTO_FREE char *rest = string_copy(at + from);
			text_truncate(text, offset);
			text_format(text, "%s%s", spelling->to, rest);
			at = text->items + offset + to;
		}
	}
}

// `X const` becomes `const X`; a const pointer keeps its place.
static void add_const(struct text *out)
{
	size_t length = out->count;
	while (length && out->items[length - 1] == ' ')
		length--;
	if (!length || strchr("*&)", out->items[length - 1])) {
		text_add(out, "const");
		return;
	}
	text_truncate(out, length);
	AUTO_FREE char *rest = string_copy(out->items);
	text_truncate(out, 0);
	text_format(out, "const %s", rest);
}

static const char *add_cxx_token(struct text *out, const char *at, const char *end)
{
	char last = out->count ? out->items[out->count - 1] : ' ';
	size_t length = 0;
	while (at + length < end && is_word_character(at[length]))
		length++;
	if (length == strlen("const") && starts_with(at, "const")) {
		add_const(out);
	} else if (length) {
		text_add_part(out, at, isdigit((unsigned char)*at) ? strspn(at, "0123456789") : length); // 4ul is 4
	} else if (*at == ' ') {
		if (at + 1 < end && is_word_character(at[1]) && !strchr(" *&", last))
			text_add(out, " ");
	} else {
		if (strchr("*&", *at) && !strchr(" *&(:", last))
			text_add(out, " ");
		text_add_part(out, at, 1);
	}
	return at + (length ? length : 1);
}

static void rewrite(struct text *out, const char *at, const char *end, enum language language, unsigned depth);

// Rewrites the list that `at` opens, and gives the place after its closing bracket.
static const char *add_arguments(struct text *out, const char *at, const char *end, enum language language,
                                 unsigned depth)
{
	char opening = *at;
	const char *space = out->count ? strrchr(out->items, ' ') : NULL;
	AUTO_FREE char *template = string_copy(space ? space + 1 : text_string(out));
	AUTO_TEXT first = {0};
	text_add_part(out, at, 1);
	size_t wanted = out->count; // the length without trailing defaults
	for (unsigned index = 0; at < end && (!index || *at == ','); index++) {
		const char *start = at + 1 + strspn(at + 1, " ");
		at = argument_end(start);
		AUTO_TEXT argument = {0};
		rewrite(&argument, start, at < end ? at : end, language, depth + 1);
		text_add(out, index ? ", " : "");
		text_add(out, text_string(&argument));
		if (!index)
			text_add(&first, text_string(&argument));
		if (!index || opening != '<' ||
		    !is_default_argument(template, text_string(&argument), text_string(&first)))
			wanted = out->count;
	}
	text_truncate(out, wanted);
	if (at < end)
		text_add_part(out, at++, 1);
	return at;
}

// `void (int)` and `void (*)(int)`, but `main()::local`.
static bool opens_parameters(const struct text *out, const char *at)
{
	if (!out->count || strchr(" ):", out->items[out->count - 1]))
		return false;
	do
		at = argument_end(at + 1);
	while (*at == ',');
	return *at && !starts_with(at + 1, "::") && !starts_with(at + 1, " const::");
}

static void rewrite(struct text *out, const char *at, const char *end, enum language language, unsigned depth)
{
	while (at < end) {
		if ((*at == '<' || *at == '(') && depth < MAX_NAME_DEPTH &&
		    !ends_with(text_string(out), "operator")) {
			if (*at == '(' && language != LANGUAGE_RUST && opens_parameters(out, at))
				text_add(out, " ");
			at = add_arguments(out, at, end, language, depth);
		} else if (language == LANGUAGE_RUST) {
			text_add_part(out, at++, 1);
		} else {
			at = add_cxx_token(out, at, end);
		}
	}
	if (language != LANGUAGE_RUST)
		respell(out);
}

const char *name_normalise(struct pool *pool, const char *name, enum language language)
{
	AUTO_TEXT out = {0};
	rewrite(&out, name, name + strlen(name), language, 0);
	return pool_intern(pool, text_string(&out));
}

const char *name_abridge(struct pool *pool, const char *name)
{
	if (strlen(name) <= LONGEST_UNABRIDGED)
		return name;
	AUTO_TEXT out = {0};
	for (const char *at = name; *at;) {
		if (*at != '<' || at == name) { // Rust's <T as Trait> has no arguments
			text_add_part(&out, at++, 1);
			continue;
		}
		do
			at = argument_end(at + 1);
		while (*at == ',');
		if (*at++ != '>') // as in operator<
			return name;
		text_add(&out, "<...>");
	}
	return pool_intern(pool, out.items);
}

const char *name_stem(const char *name, size_t *length)
{
	const char *stem = name;
	int depth = 0;
	for (const char *at = name; *at; at++) {
		depth += nesting_change(name, at);
		if (!depth && at[0] == ':' && at[1] == ':')
			stem = at + 2;
	}
	*length = strcspn(stem, "<");
	return stem;
}

bool name_argument(const char *name, unsigned index, struct text *ret)
{
	size_t length;
	const char *at = name_stem(name, &length);
	at += length;
	for (unsigned i = 0; *at == (i ? ',' : '<'); i++) {
		const char *start = at + 1 + strspn(at + 1, " ");
		at = argument_end(start);
		if (i == index) {
			text_add_part(ret, start, at - start);
			return true;
		}
	}
	return false;
}

const char *name_arguments(const char *name)
{
	size_t length;
	const char *stem = name_stem(name, &length);
	return stem + length;
}

const char *name_after_arguments(const char *opening)
{
	const char *at = opening;
	do
		at = argument_end(at + 1);
	while (*at == ',');
	return *at ? at + 1 : at;
}

const char *name_find_outside_arguments(const char *text, const char *mark)
{
	for (const char *at = text; *at; at = *at == '<' ? name_after_arguments(at) : at + 1)
		if (starts_with(at, mark))
			return at;
	return NULL;
}

bool name_is_like(const char *name, const char *pattern)
{
	const char *gap = strstr(pattern, "...");
	if (!gap)
		return starts_with(name, pattern);
	return strncmp(name, pattern, gap - pattern) == 0 && ends_with(name + (gap - pattern), gap + strlen("..."));
}

const char *name_of_variable(struct pool *pool, const char *name)
{
	if (!ends_with(name, "::__RUST_STD_INTERNAL_VAL") && !ends_with(name, "::VAL") &&
	    !ends_with(name, "::__KEY"))
		return name;
	static const char *const hiding[] = {"::{constant#", "::{{constant}}", "::__getit::"};
	for (size_t i = 0; i < LENGTH(hiding); i++)
		if (strstr(name, hiding[i]))
			return pool_intern_part(pool, name, strstr(name, hiding[i]) - name);
	return name;
}
