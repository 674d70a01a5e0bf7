// Names for closures and code.
//
// A constructor's name is in its info table. Code has a symbol only if its module exports it, and a DWARF entry
// only if it was built with -g. Other code is known by its module: GHC emits code before the code that uses it, so
// the next symbol is always from the same module. The function that makes it may have a symbol too (makers.c).
#include "base/text.h"
#include "debuginfo/variables.h"
#include "heapwalkers/ghc/ghc.h"

#include <ctype.h>

enum { MOST_LOCAL_SYMBOLS = 4096, DEEPEST_NESTING = 8 };

// The character for a two-letter code of GHC's Z-encoding, or 0.
static char decode_pair(const char *pair)
{
	static const char codes[] = "zzZZZLZRZMZNZCzazbzczdzezgzhzizlzmznzpzqzrzsztzuzv";
	static const char characters[] = "zZ()[]:&|^$=>#.<-!+'\\/*_%";
	for (size_t i = 0; characters[i]; i++)
		if (codes[2 * i] == pair[0] && codes[2 * i + 1] == pair[1])
			return characters[i];
	return 0;
}

static const char *decode(struct pool *pool, const char *start, const char *end)
{
	AUTO_TEXT text = {0};
	for (const char *at = start; at < end; at++) {
		char plain = at + 1 < end ? decode_pair(at) : 0;
		text_add_part(&text, plain ? &plain : at, 1);
		at += plain != 0;
	}
	return pool_intern(pool, text_string(&text));
}

// From "package_Module_name_info", where the package may be absent. The parts have no underscore of their own.
static bool parse_symbol(struct pool *pool, const char *symbol, const char **module, const char **name)
{
	const char *suffix = ends_with(symbol, "_con_info") ? "_con_info" : "_info";
	if (!ends_with(symbol, suffix) || starts_with(symbol, "stg_"))
		return false;
	const char *end = symbol + strlen(symbol) - strlen(suffix), *middle = memrchr(symbol, '_', end - symbol);
	if (!middle)
		return false;
	const char *package_end = memrchr(symbol, '_', middle - symbol),
		   *start = package_end ? package_end + 1 : symbol;
	if (!isupper((unsigned char)*start))
		return false;
	*module = decode(pool, start, middle);
	*module += **module == ':'; // :Main.main, which wraps Main.main
	*name = decode(pool, middle + 1, end);
	return true;
}

// Sets *name only if the code itself has the symbol.
static const char *module_of(struct ghc *ghc, uint64_t code, const char **name)
{
	struct module *file = program_module_at(ghc->heap->program, code);
	const symbol_vector *symbols = file ? module_symbols(file) : &(symbol_vector){0};
	size_t first = ranges_index(symbols, code);
	for (size_t i = first; i < min_u64(symbols->count, first + MOST_LOCAL_SYMBOLS); i++) {
		const struct symbol *symbol = &symbols->items[i];
		const char *module, *own_name;
		if (parse_symbol(&ghc->heap->pool, symbol->name, &module, &own_name)) {
			*name = symbol->start == code ? own_name : NULL;
			return module;
		}
		if (starts_with(symbol->name, "stg_") ||
		    (!ends_with(symbol->name, "_info") && !ends_with(symbol->name, "_slow")))
			break;
	}
	return NULL;
}

struct site ghc_code_site(struct ghc *ghc, uint64_t code)
{
	struct program *program = ghc->heap->program;
	struct site recorded = ghc_provenance(ghc, code);
	if (recorded.module && recorded.source)
		return recorded;
	const char *name = NULL, *module = ghc_info(ghc, code) ? module_of(ghc, code, &name) : NULL;
	const char *source = module ? program_source_line(program, code) : NULL;
	if (!name && source)
		name = program_function_name(program, code);
	return (struct site){.function = name ? pool_format(&ghc->heap->pool, "%s.%s", module, name) : NULL,
	                     .module = module,
	                     .source = source};
}

// An exported function may be just a jump to its body, which lies before it and has no symbol.
static const struct symbol *symbol_that_jumps_to(struct ghc *ghc, uint64_t address)
{
	enum { JUMP = 0xe9, JUMP_SIZE = 5 };
	struct module *file = program_module_at(ghc->heap->program, address);
	const symbol_vector *symbols = file ? module_symbols(file) : &(symbol_vector){0};
	size_t next = ranges_index(symbols, address);
	const struct symbol *symbol = next < symbols->count ? &symbols->items[next] : NULL;
	uint8_t code[JUMP_SIZE];
	if (!symbol || !program_read(ghc->heap->program, symbol->start, code, sizeof code) || code[0] != JUMP)
		return NULL;
	uint64_t target = symbol->start + JUMP_SIZE + sign_extend(load_number(code + 1, sizeof(int32_t)), 32);
	return target <= address && target == ghc_enclosing_code(ghc, address) ? symbol : NULL;
}

const char *ghc_function_at(struct ghc *ghc, uint64_t address)
{
	const struct symbol *symbol = program_symbol_at(ghc->heap->program, address);
	symbol = symbol ? symbol : symbol_that_jumps_to(ghc, address);
	const char *module, *name;
	if (!symbol || !parse_symbol(&ghc->heap->pool, symbol->name, &module, &name))
		return NULL;
	name += starts_with(name, "$w") ? strlen("$w") : 0; // the worker that the optimiser splits off
	return pool_format(&ghc->heap->pool, "%s.%s", module, name);
}

struct site ghc_closure_site(struct ghc *ghc, uint64_t code)
{
	struct site site = ghc_code_site(ghc, code);
	for (unsigned level = 0; site.module && !site.function && code && level < DEEPEST_NESTING; level++) {
		uint64_t mention = ghc_find_mention(ghc, code);
		site.function = mention ? ghc_function_at(ghc, mention) : NULL;
		uint64_t outer = mention && !site.function ? ghc_enclosing_code(ghc, mention) : 0;
		code = outer > code ? outer : 0;
	}
	return site;
}

static const char *name_code(struct ghc *ghc, const char *kind, uint64_t code)
{
	struct pool *pool = &ghc->heap->pool;
	struct site site = ghc_code_site(ghc, code);
	const char *label = ghc_provenance(ghc, code).function;
	if (site.source)
		return pool_format(pool, "%s in %s (%s)", kind, label ? label : site.module, site.source);
	if (site.function)
		return pool_format(pool, "%s %s", kind, site.function);
	const char *maker = ghc_closure_site(ghc, code).function;
	return site.module ? pool_format(pool, "%s in %s", kind, maker ? maker : site.module) : kind;
}

// The runtime's own small closures differ only in their symbols, as in "stg_MVAR_TSO_QUEUE_info".
static const char *name_primitive(struct ghc *ghc, uint64_t code)
{
	const struct symbol *symbol = program_symbol_at(ghc->heap->program, code);
	if (!symbol || symbol->start != code || !starts_with(symbol->name, "stg_") ||
	    !ends_with(symbol->name, "_info"))
		return "PRIM";
	const char *name = symbol->name + strlen("stg");
	return pool_intern_part(&ghc->heap->pool, name + 1,
	                        max_u64(strlen(name), strlen("__info")) - strlen("__info"));
}

const char *ghc_type_name(struct ghc *ghc, const struct info *info)
{
	static const char *const names[CLOSURE_TYPES] = {
		[THUNK_SELECTOR] = "selector thunk",
		[BCO] = "BCO",
		[AP] = "application thunk",
		[PAP] = "partial application",
		[AP_STACK] = "interrupted thunk",
		[IND] = "IND",
		[IND_STATIC] = "CAF",
		[BLOCKING_QUEUE] = "BLOCKING_QUEUE",
		[BLACKHOLE] = "BLACKHOLE",
		[MVAR] = "MVar#",
		[TVAR] = "TVar#",
		[ARR_WORDS] = "ByteArray#",
		[MUT_ARR_PTRS] = "MutableArray#",
		[FROZEN_ARR_PTRS] = "Array#",
		[MUT_VAR] = "MutVar#",
		[WEAK] = "Weak#",
		[TSO] = "TSO",
		[STACK] = "STACK",
		[TREC_CHUNK] = "TREC_CHUNK",
		[WHITEHOLE] = "WHITEHOLE",
		[SMALL_MUT_ARR_PTRS] = "SmallMutableArray#",
		[SMALL_FROZEN_ARR_PTRS] = "SmallArray#",
		[COMPACT_NFDATA] = "Compact#",
		[CONTINUATION] = "continuation",
	};
	if (info->constructor)
		return info->constructor;
	if (is_function(info) || is_thunk(info))
		return name_code(ghc, is_thunk(info) ? "thunk" : "function", info->code);
	return names[info->type] ? names[info->type] : name_primitive(ghc, info->code);
}

// Code, unlike a constructor, does not record its package.
static bool is_library_module(const char *module)
{
	static const char *const families[] = {"GHC.", "Data.", "Control.", "System.", "Foreign."};
	for (size_t i = 0; i < LENGTH(families); i++)
		if (starts_with(module, families[i]))
			return true;
	return !module;
}

bool ghc_is_builtin(struct ghc *ghc, const struct info *info)
{
	static const char *const packages[] = {
		"",           "array",        "base",     "bytestring",           "containers",
		"ghc-bignum", "ghc-internal", "ghc-prim", "integer-gmp",          "integer-wired-in",
		"primitive",  "stm",          "text",     "unordered-containers", "vector"};
	if (!info->constructor)
		return info->type != TSO &&
		       (!is_function(info) || is_library_module(ghc_code_site(ghc, info->code).module));
	for (size_t i = 0; i < LENGTH(packages); i++) {
		const char *rest =
			starts_with(info->package, packages[i]) ? info->package + strlen(packages[i]) : "?";
		if (!rest[0] || (rest[0] == '-' && isdigit((unsigned char)rest[1])))
			return true;
	}
	return false;
}

// A module's name is words that begin with a capital, each with a dot after it. An operator may have dots too.
const char *ghc_constructor_stem(const struct info *info)
{
	const char *stem = info->constructor;
	for (const char *dot; isupper((unsigned char)*stem) && (dot = strchr(stem, '.')) && dot[1];)
		stem = dot + 1;
	return stem;
}

const char *ghc_constructor_module(struct ghc *ghc, const struct info *info)
{
	size_t length = ghc_constructor_stem(info) - info->constructor;
	return length ? pool_intern_part(&ghc->heap->pool, info->constructor, length - 1) : NULL;
}
