// The site of a block is the innermost call, inlined or not, that is not plumbing. Plumbing is
//   - a wrapper, which hands raw memory on to its caller. It is known by a name that is built on one of the C
//     library's allocators (xmalloc, g_strdup), or by an allocator's signature: it returns `void *`, and takes
//     sizes and at most a block to resize. A function that returns a pointer to a struct is never one;
//   - the C, C++ and Rust standard libraries, which allocate on behalf of their callers.
// A stack of nothing else gets its innermost call that is no wrapper.
#include "heapwalkers/recorder/sites.h"

#include "base/text.h"
#include "client/recorder/format.h"
#include "debuginfo/dwarf_index.h"
#include "debuginfo/stacks.h"

#include <inttypes.h>

enum standing { STANDING_NONE, STANDING_WRAPPER, STANDING_LIBRARY, STANDING_OWN };

/** The best of the calls at one return address. */
struct verdict {
	enum standing standing;
	struct site site;
};

static bool has_allocator_name(const char *function)
{
	static const char *const stems[] = {"malloc",   "calloc",        "realloc", "zalloc",
	                                    "memalign", "aligned_alloc", "strdup",  "strndup"};
	if (!function)
		return false;
	AUTO_FREE char *name = string_format("%.*s", (int)strcspn(function, "<"), function);
	const char *scope_end = strrchr(name, ':');
	for (size_t i = 0; i < LENGTH(stems); i++)
		if (strcasestr(scope_end ? scope_end : name, stems[i]))
			return true;
	return strstr(name, "operator new");
}

static bool is_standard_library(const char *function)
{
	static const char *const prefixes[] = {
		"std::", "__gnu_cxx::", "alloc::", "core::", "hashbrown::", "__rustc::", "__rust_", "__rdl_"};
	for (size_t i = 0; function && i < LENGTH(prefixes); i++)
		if (starts_with(function + (function[0] == '<'), prefixes[i]))
			return true;
	return equal(function, "_start");
}

static bool points_at(const struct type *type, enum type_kind kind)
{
	return type->kind == TYPE_POINTER && type->target->kind == kind;
}

// Our types drop qualifiers, and here they matter: a `const void *` is something to copy, not a block to resize.
static bool points_at_const(Dwarf_Die *parameter)
{
	Dwarf_Die type;
	return die_follow(parameter, DW_AT_type, &type) && dwarf_peel_type(&type, &type) == 0 &&
	       die_follow(&type, DW_AT_type, &type);
}

static bool takes_only_sizes(struct type_table *types, struct module *module, Dwarf_Die *function)
{
	unsigned sizes = 0, blocks = 0;
	die_children_each(parameter, function) {
		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter)
			continue;
		const struct type *type = die_type(types, module, &parameter);
		if (type->kind == TYPE_INTEGER)
			sizes++;
		else if (points_at(type, TYPE_VOID) && !points_at_const(&parameter))
			blocks++;
		else
			return false;
	}
	return sizes && blocks <= 1;
}

static bool is_wrapper(struct program *program, const struct call *call)
{
	struct module *module = call->origin.module;
	if (!module)
		return has_allocator_name(call->function);
	Dwarf_Die concrete = die_at(call->origin.entry, call->origin.unit), function = die_declaration(&concrete);
	const struct type *result = die_type(&program->types, module, &concrete);
	if (points_at(result, TYPE_STRUCT) || points_at(result, TYPE_UNION))
		return false;
	return has_allocator_name(call->function) ||
	       (points_at(result, TYPE_VOID) && takes_only_sizes(&program->types, module, &function));
}

static enum standing standing_of(struct program *program, const struct module *module, const struct call *call)
{
	if (is_wrapper(program, call))
		return STANDING_WRAPPER;
	return module_is_system(module) || is_standard_library(call->function) ? STANDING_LIBRARY : STANDING_OWN;
}

static struct verdict judge(struct program *program, uint64_t pc)
{
	struct verdict best = {0};
	const struct module *module = program_module_at(program, pc);
	if (!module || equal(module->name, RECORDER_LIBRARY))
		return best;
	call_vector calls = {0};
	program_calls_at(program, pc, &calls);
	vector_each(call, &calls) {
		enum standing standing = standing_of(program, module, call);
		if (standing > best.standing)
			best = (struct verdict){.standing = standing,
			                        .site = {.function = call->function,
			                                 .module = module->name,
			                                 .source = call->source}};
	}
	vector_free(&calls);
	if (!best.site.function)
		best.site.function = pool_format(&program->pool, "%s+0x%" PRIx64, module->name, pc - module->bias);
	return best;
}

static struct verdict verdict_at(struct site_finder *finder, uint64_t return_address)
{
	if (!map_get(&finder->verdicts, return_address)) {
		vector_push(&finder->list, judge(finder->program, return_address - 1));
		map_put(&finder->verdicts, return_address, finder->list.count);
	}
	return finder->list.items[map_get(&finder->verdicts, return_address) - 1];
}

uint32_t site_of_stack(struct site_finder *finder, const uint64_t *returns, size_t depth)
{
	struct verdict best = {0};
	for (size_t i = 0; i < depth && best.standing != STANDING_OWN; i++) {
		struct verdict verdict = verdict_at(finder, returns[i]);
		if (verdict.standing > best.standing)
			best = verdict;
	}
	return best.standing ? notes_site(finder->notes, best.site) : 0;
}

void site_finder_free(struct site_finder *finder)
{
	map_free(&finder->verdicts);
	vector_free(&finder->list);
}
