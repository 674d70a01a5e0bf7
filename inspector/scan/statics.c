// Roots that last as long as the process or a thread: globals, function statics and thread-locals.
#include "debuginfo/type_names.h"
#include "debuginfo/unnamed.h"
#include "debuginfo/variables.h"
#include "scan/scan.h"

#include <inttypes.h>

/** A larger variable that is in pieces is scanned as the module's unnamed data. */
enum { LARGEST_ASSEMBLED = 1 << 24 };

struct named_static {
	uint32_t root;
	struct variable variable;
};

struct statics {
	struct root_scan *scan;
	VECTOR(struct named_static) globals;
	struct map assembled; // the variables in pieces that have been scanned, by entry and thread
};

/** A module's data, or one thread's copy of its thread-locals. */
struct segment {
	struct module *module;
	const struct thread *thread;
	struct range range;
};

static bool find_variable(struct program *program, const struct segment *segment, uint64_t address,
                          struct variable *ret)
{
	if (!segment->thread)
		return program_variable_at(program, address, ret);
	if (!program_tls_variable_at(program, segment->module, address - segment->range.start, ret))
		return false;
	ret->start += segment->range.start;
	ret->end += segment->range.start;
	return true;
}

static struct draft draft_in(const struct segment *segment, const char *name, struct range range)
{
	return (struct draft){.root = {.name = name,
	                               .kind = segment->thread ? ROOT_TLS : ROOT_GLOBAL,
	                               .rank = RANK_GLOBAL,
	                               .module = segment->module->name,
	                               .address = range.start,
	                               .thread = segment->thread ? segment->thread->tid : 0,
	                               .size = range.end - range.start}};
}

// A program that is not position-independent has its heap at addresses that are everyday numbers too.
static bool could_be_number(const struct root_scan *scan, uint64_t address, const struct pointer *pointer)
{
	return !pointer->is_start && snapshot_word(scan->snapshot, address) <= UINT32_MAX;
}

static struct draft draft_variable(struct statics *statics, const struct segment *segment,
                                   const struct variable *variable)
{
	const char *name = name_of_variable(&statics->scan->graph->pool, variable->name);
	struct draft draft = draft_in(segment, name, (struct range){variable->start, variable->end});
	draft.root.group_name = name == variable->name ? NULL : variable->name;
	draft.root.type = variable->type;
	draft.root.type_name = variable->type ? variable->type->name : NULL;
	if (!segment->thread)
		vector_push(&statics->globals, (struct named_static){.root = statics->scan->graph->roots.count,
		                                                     .variable = *variable});
	return draft;
}

// The whole variable is scanned when the first of its pieces is met. False if it is too large for that.
static bool scan_in_pieces(struct statics *statics, const struct segment *segment, const struct variable *variable)
{
	if (variable->type->size > LARGEST_ASSEMBLED)
		return false;
	if (!map_claim(&statics->assembled,
	               hash_pair((uintptr_t)variable->origin.entry, (uintptr_t)segment->thread)))
		return true;
	AUTO_FREE uint8_t *bytes = NEW_ARRAY(uint8_t, variable->type->size);
	variable_assemble(statics->scan->program, variable, segment->thread ? segment->range.start : 0, bytes);
	struct draft draft = draft_variable(statics, segment, variable);
	draft.root.address = 0;
	draft.root.size = variable->type->size;
	draft.root.bytes = bytes;
	root_scan_bytes(statics->scan, &draft);
	if (!draft.number && !segment->thread)
		statics->globals.count--;
	return true;
}

// The offset is the address in the module's file, by which a debug file can tell the name later.
static struct draft draft_unnamed(struct root_scan *scan, const struct segment *segment, uint64_t address,
                                  unnamed_vector *variables)
{
	struct pool *pool = &scan->graph->pool;
	struct module *module = segment->module;
	if (segment->thread)
		return draft_in(segment, pool_format(pool, "thread-locals of %s", module->name), segment->range);
	if (!variables->count)
		module_divide_data(scan->program, module, segment->range, variables);
	const struct unnamed_variable *variable = ranges_find(variables, address);
	const char *owner = module->name;
	if (variable->user)
		owner = pool_format(pool, "%s(): data",
		                    name_abridge(pool, program_demangle(scan->program, variable->user->name)));
	const char *name = pool_format(pool, "%s+0x%" PRIx64, owner, variable->start - module->bias);
	const struct symbol *maker = variable->user ? NULL : unnamed_variable_maker(scan->program, variable);
	if (maker)
		name = pool_format(pool, "%s from %s()", name,
		                   name_abridge(pool, program_demangle(scan->program, maker->name)));
	struct draft draft = draft_in(segment, name, (struct range){variable->start, variable->end});
	draft.root.group_name = pool_format(pool, "data of %s", module->name);
	return draft;
}

static bool draft_holds(const struct draft *draft, uint64_t address)
{
	return address - draft->root.address < draft->root.size;
}

static void scan_segment(struct statics *statics, const struct segment *segment)
{
	struct root_scan *scan = statics->scan;
	struct draft unnamed = {0}, named = {0};
	unnamed_vector unnamed_variables = {0};
	struct pointer pointer;
	uint64_t address;
	for (struct range rest = segment->range; root_scan_next(scan, &rest, &address, &pointer);) {
		struct variable variable;
		if (!draft_holds(&named, address) && find_variable(scan->program, segment, address, &variable)) {
			if (!variable.is_piece)
				named = draft_variable(statics, segment, &variable);
			else if (scan_in_pieces(statics, segment, &variable))
				continue;
		}
		struct draft *draft = draft_holds(&named, address) ? &named : &unnamed;
		if (!draft_holds(draft, address))
			unnamed = draft_unnamed(scan, segment, address, &unnamed_variables);
		if (!draft->root.type && could_be_number(scan, address, &pointer))
			pointer.link = LINK_STALE;
		root_scan_add(scan, draft, address - draft->root.address, pointer);
	}
	vector_free(&unnamed_variables);
}

static void scan_module_data(struct statics *statics)
{
	const area_vector *areas = &statics->scan->graph->heaps->areas;
	for (size_t i = 0; i < areas->count; i++) {
		const struct area *area = &areas->items[i];
		if (area->kind != AREA_DATA)
			continue;
		struct segment segment = {.module = area->module, .range = {area->start, area->end}};
		for (; i + 1 < areas->count && areas->items[i + 1].kind == AREA_DATA &&
		       areas->items[i + 1].module == area->module && areas->items[i + 1].start == segment.range.end;
		     i++)
			segment.range.end =
				areas->items[i + 1].end; // an array can run on from the file's pages into .bss
		scan_segment(statics, &segment);
	}
}

static void tell_namesakes_apart(struct statics *statics)
{
	struct graph *graph = statics->scan->graph;
	struct map uses = {0};
	vector_each(global, &statics->globals) {
		uint64_t key = hash_string(global->variable.name);
		map_put(&uses, key, map_get(&uses, key) + 1);
	}
	vector_each(global, &statics->globals) {
		struct root *root = &graph->roots.items[global->root];
		if (map_get(&uses, hash_string(root->name)) < 2)
			continue;
		const char *file = variable_file(&global->variable);
		root->name = pool_format(&graph->pool, "%s@%s", root->name, file ? file : root->module);
	}
	map_free(&uses);
}

static void scan_thread_locals(struct statics *statics, const struct thread *thread)
{
	struct root_scan *scan = statics->scan;
	vector_each(module, &scan->program->modules) {
		struct segment segment = {.module = module,
		                          .thread = thread,
		                          .range = program_tls_block(scan->program, module, thread)};
		if (segment.range.start == segment.range.end)
			continue;
		scan_segment(statics, &segment);
		vector_push(&scan->named, segment.range);
	}
}

// It holds the values of pthread_setspecific(). It also leads to the thread-locals of libraries that were loaded
// late, so it ranks after those variables themselves.
static void scan_control_block(struct root_scan *scan, const struct thread *thread)
{
	struct range range = thread_control_block(scan->snapshot, thread);
	struct draft draft = {.root = {.name = "thread-specific data",
	                               .kind = ROOT_TLS,
	                               .rank = RANK_LOCAL,
	                               .address = range.start,
	                               .thread = thread->tid,
	                               .size = range.end - range.start}};
	if (heaps_object_at(scan->graph->heaps, thread->thread_pointer) == NO_OBJECT)
		root_scan_memory(scan, &draft, range);
}

void scan_statics(struct root_scan *scan)
{
	struct statics statics = {.scan = scan};
	scan_module_data(&statics);
	tell_namesakes_apart(&statics);
	vector_each(thread, &scan->snapshot->threads)
		scan_thread_locals(&statics, thread);
	ranges_merge(&scan->named);
	vector_each(thread, &scan->snapshot->threads)
		scan_control_block(scan, thread);
	vector_each(thread, &scan->snapshot->threads)
		vector_push(&scan->named, thread_control_block(scan->snapshot, thread));
	ranges_merge(&scan->named);
	vector_free(&statics.globals);
	map_free(&statics.assembled);
}
