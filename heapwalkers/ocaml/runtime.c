// Finds the runtime, its version and its domains.
#include "base/text.h"
#include "heapwalkers/ocaml/ocaml.h"

#include <stdio.h>

static const struct ocaml_version versions[] = {
	{.series = "4.13",
         .first_symbol = "caml_log2_float",
         .later_symbol = "caml_ml_is_buffered",
         .chunk_head_size = 48,
         .files = {"030", 1, 3, 4}},
	{.series = "4.14",
         .first_symbol = "caml_ml_is_buffered",
         .later_symbol = "caml_ml_domain_id",
         .chunk_head_size = 56,
         .files = {"031", 1, 3, 4}},
	{.series = "5.0",
         .has_domains = true,
         .domain = {4, 7, 10, 20, 34, 40},
         .has_early_pools = true,
         .files = {"032", 1, 3, 4}},
	{.series = "5.1",
         .has_domains = true,
         .domain = {5, 8, 11, 19, 34, 37},
         .has_early_pools = true,
         .files = {"033", 1, 3, 5}},
	{.series = "5.2",
         .has_domains = true,
         .domain = {5, 8, 11, 19, 34, 37},
         .has_long_locations = true,
         .files = {"034", 2, 4, 5}},
	{.series = "5.3",
         .has_domains = true,
         .first_symbol = "caml_uniform_array_make",
         .later_symbol = "caml_sys_temp_dir_name",
         .domain = {5, 8, 11, 20, 35, 38},
         .has_long_locations = true,
         .files = {"035", 2, 4, 5}},
	{.series = "5.4",
         .has_domains = true,
         .domain = {5, 8, 11, 24, 39, 42},
         .has_long_locations = true,
         .files = {"036", 2, 4, 5, .has_labelled_tuples = true}},
};

enum { MAX_SYS_FIELDS = 200, MAX_MINOR_HEAP_BITS = 40 };

void ocaml_give_up(struct ocaml *ocaml, const char *obstacle, const char *next_step)
{
	AUTO_FREE char *name =
		string_format("OCaml %s", ocaml->release.text[0] ? ocaml->release.text : "(version unknown)");
	heap_report_unread(ocaml->heap, (struct unread_runtime){.name = name,
	                                                        .obstacle = obstacle,
	                                                        .next_step = next_step,
	                                                        .module = ocaml->runtime});
}

static bool is_version(const char *text)
{
	size_t major = strspn(text, "0123456789");
	return major == 1 && text[1] == '.' && strspn(text + 2, "0123456789.") >= 3;
}

// A native runtime does not have its version, but the module Sys does.
static bool read_native_version(struct ocaml *ocaml, struct short_text *ret)
{
	static const char *const spellings[] = {"Stdlib__Sys", "Stdlib__sys", "Sys"};
	uint64_t sys = 0, length;
	vector_each(linked, &ocaml->units)
		for (size_t i = 0; i < LENGTH(spellings) && !sys; i++)
			sys = equal(linked->symbol, spellings[i]) ? linked->block : 0;
	for (uint64_t i = 0; i < min_u64(header_fields(ocaml_header(ocaml, sys)), MAX_SYS_FIELDS); i++) {
		uint64_t value = ocaml_field(ocaml, sys, i);
		if (program_module_at(ocaml->heap->program, value) &&
		    ocaml_read_string(ocaml, value, ret->text, sizeof ret->text, &length) && is_version(ret->text))
			return true;
	}
	return false;
}

static bool read_bytecode_version(const struct ocaml *ocaml, struct short_text *ret)
{
	static const char banner[] = "The OCaml runtime, version ";
	const struct elf_file *file = &ocaml->runtime->file;
	const char *at = memmem(file->bytes, file->size, banner, strlen(banner));
	if (!at)
		return false;
	at += strlen(banner);
	size_t available = (const char *)file->bytes + file->size - at;
	snprintf(ret->text, sizeof ret->text, "%.*s", (int)min_u64(available, sizeof ret->text - 1), at);
	ret->text[strcspn(ret->text, "\n")] = 0;
	return is_version(ret->text);
}

static bool find_version(struct ocaml *ocaml, bool is_bytecode)
{
	struct heap *heap = ocaml->heap;
	struct short_text name = {0};
	bool is_named = is_bytecode ? read_bytecode_version(ocaml, &name) : read_native_version(ocaml, &name);
	ocaml->release = is_named ? name : (struct short_text){0};
	for (const struct ocaml_version *version = versions; version < versions + LENGTH(versions); version++) {
		if (is_named ? starts_with(name.text, version->series) && name.text[strlen(version->series)] == '.'
		             : version->first_symbol && ocaml_symbol(ocaml, version->first_symbol) &&
		                       !ocaml_symbol(ocaml, version->later_symbol))
			ocaml->version = version;
	}
	if (ocaml->version && heap->snapshot->machine->elf_machine == EM_X86_64 &&
	    heap->snapshot->word_size == WORD)
		return true;
	ocaml_give_up(ocaml,
	              ocaml->version ? pool_format(&heap->pool, "runs on %s here", heap->snapshot->machine->name)
	                             : "is not a version that heapinspect knows",
	              "use Gc.Memprof or memtrace; heapinspect reads OCaml 4.13 to 5.4 on x86-64");
	return false;
}

static void add_domain(struct ocaml *ocaml, uint64_t state)
{
	vector_each(domain, &ocaml->domains)
		if (domain->state == state)
			return;
	unsigned bounds = ocaml->version->has_domains ? STATE5_YOUNG_START : STATE4_YOUNG_START;
	struct range minor_heap = {ocaml_field(ocaml, state, bounds), ocaml_field(ocaml, state, bounds + 1)};
	if (minor_heap.start < minor_heap.end && !((minor_heap.end - minor_heap.start) >> MAX_MINOR_HEAP_BITS))
		vector_push(&ocaml->domains,
		            (struct domain){.state = state,
		                            .minor_heap = minor_heap,
		                            .young_pointer = ocaml_field(ocaml, state, STATE_YOUNG_POINTER)});
}

// No exported symbol leads to the domains, but each has a thread, and one of that thread's variables points at the
// domain's entry. An entry has the address of the state twice: the second is that of its first word.
// From 5.4 a thread's id comes before the two.
static void add_domains_of_threads(struct ocaml *ocaml)
{
	enum { FIRST_ENTRY_STATE = 1, LAST_ENTRY_STATE };
	vector_each(thread, &ocaml->heap->snapshot->threads) {
		struct range block = program_tls_block(ocaml->heap->program, ocaml->runtime, thread);
		for (uint64_t at = align_up(block.start, WORD); at < block.end; at += WORD) {
			uint64_t entry = ocaml_word(ocaml, at);
			for (unsigned i = FIRST_ENTRY_STATE; i <= LAST_ENTRY_STATE; i++) {
				uint64_t state = ocaml_field(ocaml, entry, i);
				if (state && state == ocaml_field(ocaml, entry, i + 1) &&
				    ocaml_is_domain(ocaml, state))
					add_domain(ocaml, state);
			}
		}
	}
}

// The minor heap's bounds are there twice, and then its size.
static bool is_state4(struct ocaml *ocaml, uint64_t state)
{
	enum { ALLOCATION_START = STATE4_YOUNG_START + 2, ALLOCATION_END, MINOR_WORDS = 10 };
	uint64_t start = ocaml_field(ocaml, state, STATE4_YOUNG_START),
		 end = ocaml_field(ocaml, state, STATE4_YOUNG_START + 1);
	return start < end && start == ocaml_field(ocaml, state, ALLOCATION_START) &&
	       end == ocaml_field(ocaml, state, ALLOCATION_END) &&
	       (end - start) / WORD == ocaml_field(ocaml, state, MINOR_WORDS);
}

static bool find_module(struct ocaml *ocaml)
{
	struct program *program = ocaml->heap->program;
	vector_each(module, &program->modules) {
		if (!module_is_system(module) && module_find_symbol(module, "caml_gc_compaction")) {
			ocaml->runtime = module;
			ocaml->unit_table = program_find_symbol(program, "caml_globals_map");
			return true;
		}
	}
	ocaml->runtime = program->executable;
	ocaml->unit_table =
		ocaml->runtime && ocaml->runtime->file.elf ? ocaml_search_unit_table(ocaml->runtime) : 0;
	ocaml->is_stripped = ocaml->unit_table;
	return ocaml->is_stripped;
}

bool ocaml_find_runtime(struct ocaml *ocaml)
{
	if (!find_module(ocaml))
		return false;
	bool is_bytecode = !ocaml->unit_table;
	ocaml->catalog.program_path = ocaml->runtime->path;
	if (!is_bytecode)
		ocaml_find_native_units(ocaml);
	if (!find_version(ocaml, is_bytecode))
		return false;
	if (!is_bytecode && ocaml->units.count <= 1)
		ocaml_report_damage(ocaml, PROBLEM_DAMAGED_RECORD, ocaml->unit_table,
		                    "the table of OCaml modules cannot be read");
	ocaml->catalog.format = &ocaml->version->files;
	if (ocaml->version->has_domains)
		add_domains_of_threads(ocaml);
	else
		add_domain(ocaml, ocaml_search_variable(ocaml, "Caml_state", is_state4));
	ocaml->global_data = is_bytecode ? ocaml_variable(ocaml, "caml_global_data") : 0;
	if (ocaml->domains.count && (!is_bytecode || ocaml_header(ocaml, ocaml->global_data)))
		return true;
	ocaml_give_up(ocaml, "has not started, or has a state that cannot be read", "take another snapshot");
	return false;
}
