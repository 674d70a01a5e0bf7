// The roots in the collector's own tables: finalisers, and what the trackers of Gc.Memprof have returned.
//
// OCaml 5 has them in each domain. OCaml 4's, and those that an ended domain leaves to the next major slice, are
// static variables, which `strip` removes. So those are recognised by their shape.
#include "heapwalkers/common/search.h"
#include "heapwalkers/ocaml/ocaml.h"

// Places in words: in a table of finalisers, in one of its entries, in a batch of those that are due, and in a
// domain's record of all three.
enum { TABLE_ITEMS, TABLE_OLD_COUNT, TABLE_COUNT, TABLE_CAPACITY };
enum { FINALISER_FUNCTION, FINALISER_VALUE, FINALISER_WORDS = 3 };
enum { BATCH_NEXT, BATCH_COUNT, BATCH_ITEMS };
enum { RECORD_FIRST_TABLE, RECORD_LAST_TABLE = 5, RECORD_BATCHES = 10, RECORD_NEXT = 13 };

// The same for Memprof: in a table of samples, in one sample, and in OCaml 5's record for a domain. That has a
// table of its own, and lists of more: for its threads, and for profiles that were stopped.
enum { SAMPLES_ITEMS, SAMPLES_SMALLEST_CAPACITY, SAMPLES_CAPACITY, SAMPLES_COUNT, SAMPLES5_TRACKER = 7 };
enum { SAMPLE5_DATA = 1, SAMPLE4_DATA = 3, SAMPLE_WORDS = 6 };
enum { PROFILE_STATE, PROFILE_SAMPLES, PROFILE_ORPHANS = 9, PROFILE_THREADS = 11 };
enum { ORPHAN_NEXT = 8, THREAD_SAMPLES = 3, THREAD_NEXT = 12 };
enum { SMALLEST_CAPACITY4 = 128 };

struct collector {
	struct ocaml *ocaml;
	uint32_t functions, values, samples; // roots
	struct map seen;
};

static void hold(struct collector *collector, uint32_t root, uint64_t array, uint64_t index)
{
	struct ocaml *ocaml = collector->ocaml;
	notes_add_root_reference(ocaml->notes, root, NULL, ocaml_object(ocaml, ocaml_field(ocaml, array, index)));
}

/** Whether there is an array of that many items, and at least one. */
static bool has_items(struct ocaml *ocaml, uint64_t items, uint64_t count, uint64_t words)
{
	return is_mapped_array(ocaml->heap->snapshot, items, count, words * WORD);
}

static void add_finalisers(struct collector *collector, uint64_t items, uint64_t count, bool keeps_values)
{
	if (!has_items(collector->ocaml, items, count, FINALISER_WORDS) || !ocaml_is_new(&collector->seen, items))
		return;
	for (uint64_t i = 0; i < count; i++) {
		hold(collector, collector->functions, items, i * FINALISER_WORDS + FINALISER_FUNCTION);
		if (keeps_values)
			hold(collector, collector->values, items, i * FINALISER_WORDS + FINALISER_VALUE);
	}
}

// Gc.finalise hands the value to the function, which may keep it, as an alarm's does. Gc.finalise_last does not.
static void add_table(struct collector *collector, uint64_t table, bool keeps_values)
{
	struct ocaml *ocaml = collector->ocaml;
	add_finalisers(collector, ocaml_field(ocaml, table, TABLE_ITEMS), ocaml_field(ocaml, table, TABLE_COUNT),
	               keeps_values);
}

static void add_batches(struct collector *collector, uint64_t batch)
{
	struct ocaml *ocaml = collector->ocaml;
	for (; ocaml_is_new(&collector->seen, batch); batch = ocaml_field(ocaml, batch, BATCH_NEXT))
		add_finalisers(collector, batch + BATCH_ITEMS * WORD,
		               (uint32_t)ocaml_field(ocaml, batch, BATCH_COUNT), true);
}

static void add_records(struct collector *collector, uint64_t record)
{
	struct ocaml *ocaml = collector->ocaml;
	for (; ocaml_is_new(&collector->seen, record); record = ocaml_field(ocaml, record, RECORD_NEXT)) {
		add_table(collector, record + RECORD_FIRST_TABLE * WORD, true);
		add_table(collector, record + RECORD_LAST_TABLE * WORD, false);
		add_batches(collector, ocaml_field(ocaml, record, RECORD_BATCHES));
	}
}

static bool is_table(struct ocaml *ocaml, uint64_t table)
{
	uint64_t items = ocaml_field(ocaml, table, TABLE_ITEMS), count = ocaml_field(ocaml, table, TABLE_COUNT);
	uint64_t capacity = ocaml_field(ocaml, table, TABLE_CAPACITY);
	if (!count || ocaml_field(ocaml, table, TABLE_OLD_COUNT) > count || count > capacity ||
	    ocaml_foreign_block(ocaml, items) == NO_OBJECT || !has_items(ocaml, items, capacity, FINALISER_WORDS))
		return false;
	unsigned tag = header_tag(ocaml_header(ocaml, ocaml_field(ocaml, items, FINALISER_FUNCTION)));
	return tag == TAG_CLOSURE || tag == TAG_INFIX;
}

static bool is_record(struct ocaml *ocaml, uint64_t record)
{
	return ocaml_foreign_block(ocaml, record) != NO_OBJECT &&
	       (is_table(ocaml, record + RECORD_FIRST_TABLE * WORD) ||
	        is_table(ocaml, record + RECORD_LAST_TABLE * WORD));
}

static void add_samples(struct collector *collector, uint64_t table)
{
	struct ocaml *ocaml = collector->ocaml;
	uint64_t items = ocaml_field(ocaml, table, SAMPLES_ITEMS), count = ocaml_field(ocaml, table, SAMPLES_COUNT);
	if (ocaml->version->has_domains)
		hold(collector, collector->samples, table, SAMPLES5_TRACKER);
	if (count > ocaml_field(ocaml, table, SAMPLES_CAPACITY) || !has_items(ocaml, items, count, SAMPLE_WORDS) ||
	    !ocaml_is_new(&collector->seen, items))
		return;
	for (uint64_t i = 0; i < count; i++)
		hold(collector, collector->samples, items,
		     i * SAMPLE_WORDS + (ocaml->version->has_domains ? SAMPLE5_DATA : SAMPLE4_DATA));
}

// The record lies near the end of the domain's state, and points back at it.
static void add_profile(struct collector *collector, uint64_t state)
{
	struct ocaml *ocaml = collector->ocaml;
	for (unsigned i = ocaml->version->domain.local_storage; i < STATE5_MOST_WORDS; i++) {
		uint64_t profile = ocaml_field(ocaml, state, i);
		if (ocaml_foreign_block(ocaml, profile) == NO_OBJECT ||
		    ocaml_field(ocaml, profile, PROFILE_STATE) != state)
			continue;
		add_samples(collector, profile + PROFILE_SAMPLES * WORD);
		for (uint64_t orphan = ocaml_field(ocaml, profile, PROFILE_ORPHANS);
		     ocaml_is_new(&collector->seen, orphan); orphan = ocaml_field(ocaml, orphan, ORPHAN_NEXT))
			add_samples(collector, orphan);
		for (uint64_t thread = ocaml_field(ocaml, profile, PROFILE_THREADS);
		     ocaml_is_new(&collector->seen, thread); thread = ocaml_field(ocaml, thread, THREAD_NEXT))
			add_samples(collector, thread + THREAD_SAMPLES * WORD);
	}
}

static void search_statics(struct collector *collector)
{
	struct ocaml *ocaml = collector->ocaml;
	uint64_t last_table = ocaml_symbol(ocaml, "finalisable_last");
	for (struct word_cursor word = {.snapshot = ocaml->heap->snapshot, .rest = module_statics(ocaml->runtime)};
	     word_cursor_next(&word);) {
		if (word.value % WORD || ocaml_foreign_block(ocaml, word.value) == NO_OBJECT)
			continue;
		if (ocaml->version->has_domains) {
			if (is_record(ocaml, word.value))
				add_records(collector, word.value);
		} else if (is_table(ocaml, word.address)) {
			add_table(collector, word.address, word.address != last_table);
		} else if (ocaml_field(ocaml, word.address, SAMPLES_SMALLEST_CAPACITY) == SMALLEST_CAPACITY4) {
			add_samples(collector, word.address);
		}
	}
}

static uint32_t add_root(struct ocaml *ocaml, const char *name, enum rank rank)
{
	return notes_add_root(ocaml->notes,
	                      (struct root){.name = name, .kind = ROOT_RUNTIME, .rank = rank, .module = "Gc"});
}

void ocaml_add_collector_roots(struct ocaml *ocaml)
{
	struct collector collector = {.ocaml = ocaml};
	collector.functions = add_root(ocaml, "Gc.finalise", RANK_LOCAL);
	collector.values = add_root(ocaml, "values given to Gc.finalise", RANK_RAW);
	collector.samples = add_root(ocaml, "Gc.Memprof", RANK_LOCAL);
	vector_each(domain, &ocaml->domains) {
		if (!ocaml->version->has_domains)
			continue;
		add_records(&collector, ocaml_field(ocaml, domain->state,
		                                    ocaml->version->domain.local_roots + STATE5_FINALISERS));
		add_profile(&collector, domain->state);
	}
	add_batches(&collector, ocaml_variable(ocaml, "to_do_hd"));
	search_statics(&collector);
	map_free(&collector.seen);
}
