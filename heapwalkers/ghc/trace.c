// Finds the live closures, by the collector's own rules.
//
// What a running thread holds is partly a guess (running.c), so it is traced last. By then a guess that overlaps a
// closure is known to be wrong, and is dropped without complaint.
#include "heapwalkers/ghc/ghc.h"

#include <inttypes.h>

struct tracer {
	struct ghc *ghc;
	u64_vector pending;
	struct map seen_statics;
	bool is_guessing;
	bool saw_forwarding;
	uint64_t damaged, first_damaged, locked;
};

static void note_damage(struct tracer *tracer, uint64_t address)
{
	if (!tracer->is_guessing && !tracer->damaged++)
		tracer->first_damaged = address;
}

static void reach(struct tracer *tracer, uint64_t pointer)
{
	if (!ghc_is_live(tracer->ghc, untag(pointer)))
		vector_push(&tracer->pending, pointer);
}

static void reach_code(struct tracer *tracer, struct info *info)
{
	if (info->srt && !info->is_traced)
		reach(tracer, info->srt);
	info->is_traced = true;
}

static void visit_slot(void *context, enum slot_kind kind, uint64_t address, uint64_t value)
{
	struct tracer *tracer = context;
	if (kind == SLOT_POINTER)
		reach(tracer, value);
	else if (kind == SLOT_FRAME)
		reach_code(tracer, ghc_info(tracer->ghc, value));
}

static void reach_weak(struct tracer *tracer, const struct weak *weak)
{
	reach(tracer, weak->address);
	reach(tracer, ghc_word(tracer->ghc, weak->address + WEAK_VALUE));
	reach(tracer, ghc_word(tracer->ghc, weak->address + WEAK_FINALIZER));
}

// The bits of [from, to) that lie in the same word of a bitmap as the first.
static uint64_t mask_from(size_t from, size_t to)
{
	return low_bits(UINT64_MAX, min_u64(to - from, 64)) << from % 64;
}

// False if another closure has any of its words.
static bool claim(struct ghc *ghc, const struct closure *closure)
{
	size_t from = ghc_bit(ghc, closure->address), to = from + closure->size / WORD;
	for (size_t bit = from; bit < to; bit = align_up(bit + 1, 64))
		if (ghc->covered[bit / 64] & mask_from(bit, to))
			return false;
	for (size_t bit = from; bit < to; bit = align_up(bit + 1, 64))
		ghc->covered[bit / 64] |= mask_from(bit, to);
	bitmap_set(ghc->starts, from);
	return true;
}

static void scan(struct tracer *tracer, const struct closure *closure)
{
	struct ghc *ghc = tracer->ghc;
	tracer->locked += closure->info->type == WHITEHOLE;
	reach_code(tracer, closure->info);
	if (!ghc_visit_slots(ghc, closure, &(struct slot_visitor){.visit = visit_slot, .context = tracer}))
		note_damage(tracer, closure->address);
	for (uint32_t next = map_get(&ghc->weaks_by_key, closure->address); next;
	     next = ghc->weaks.items[next - 1].next)
		reach_weak(tracer, &ghc->weaks.items[next - 1]);
}

static void trace_static(struct tracer *tracer, uint64_t address)
{
	struct closure closure;
	if (!map_claim(&tracer->seen_statics, address))
		return;
	if (!ghc_closure(tracer->ghc, address, &closure)) {
		note_damage(tracer, address);
		return;
	}
	if (closure.info->type == IND_STATIC)
		vector_push(&tracer->ghc->cafs, address);
	scan(tracer, &closure);
}

static void trace_dynamic(struct tracer *tracer, uint64_t address)
{
	struct ghc *ghc = tracer->ghc;
	struct closure closure;
	if (ghc_closure(ghc, address, &closure) && claim(ghc, &closure)) {
		scan(tracer, &closure);
		return;
	}
	uint64_t header = ghc_word(ghc, address);
	tracer->saw_forwarding |= !tracer->is_guessing && header & 1 && ghc_in_heap(ghc, header) &&
	                          ghc_closure(ghc, untag(header), &closure);
	note_damage(tracer, address);
}

static bool must_wait(const struct tracer *tracer, uint64_t address)
{
	return !tracer->is_guessing && map_get(&tracer->ghc->running_frames, address);
}

static void drain(struct tracer *tracer)
{
	struct ghc *ghc = tracer->ghc;
	while (tracer->pending.count) {
		uint64_t address = ghc_resolve(ghc, vector_pop(&tracer->pending));
		if (!ghc_in_heap(ghc, address))
			trace_static(tracer, address);
		else if (!ghc_is_live(ghc, address) && !must_wait(tracer, address))
			trace_dynamic(tracer, address);
	}
}

static void trace_roots(struct tracer *tracer)
{
	struct ghc *ghc = tracer->ghc;
	ghc_find_kept_cafs(ghc, &tracer->pending);
	vector_each(thread, &ghc->threads)
		reach(tracer, thread->tso);
	struct range table = ghc->stable_pointers;
	for (uint64_t at = table.start; at < table.end; at += WORD) {
		uint64_t entry = ghc_word(ghc, at);
		if (entry && (entry < table.start || entry >= table.end)) // a free entry leads to the next
			reach(tracer, entry);
	}
	vector_each(weak, &ghc->weaks)
		if (!ghc_in_heap(ghc, weak->key)) // a static key never dies
			reach_weak(tracer, weak);
	drain(tracer);
}

static void trace_running_threads(struct tracer *tracer)
{
	tracer->is_guessing = true;
	vector_each(thread, &tracer->ghc->threads)
		if (thread->stack)
			reach(tracer, thread->stack);
	drain(tracer);
	vector_each(thread, &tracer->ghc->threads)
		vector_each(word, &thread->loose)
			reach(tracer, *word);
	drain(tracer);
}

static void report_doubts(const struct tracer *tracer)
{
	struct journal *journal = tracer->ghc->heap->journal;
	if (tracer->damaged) {
		journal_problem(journal, PROBLEM_DAMAGED_HEADER, tracer->first_damaged,
		                "a Haskell value is damaged or missing (the first of %" PRIu64 ")",
		                tracer->damaged);
		journal_warn(journal,
		             "some Haskell values are damaged or missing, and what only they hold counts as "
		             "garbage; see --view problems");
	}
	journal->was_bad_moment |= tracer->locked > 0;
	if (tracer->locked)
		journal_warn(journal,
		             "a Haskell thread had locked a value, and what only that holds counts as garbage; "
		             "take another snapshot");
}

const char *ghc_trace(struct ghc *ghc)
{
	struct tracer tracer = {.ghc = ghc};
	ghc->starts = bitmap_new(ghc_bit(ghc, ghc->groups_end));
	ghc->covered = bitmap_new(ghc_bit(ghc, ghc->groups_end));
	trace_roots(&tracer);
	trace_running_threads(&tracer);
	vector_free(&tracer.pending);
	map_free(&tracer.seen_statics);
	if (tracer.saw_forwarding)
		return GHC_IS_COLLECTING;
	report_doubts(&tracer);
	return NULL;
}
