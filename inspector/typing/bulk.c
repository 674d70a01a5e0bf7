// Following one pointer takes several reads from all over the arrays of objects, and each misses the cache. So
// where many pointers wait at once, they are followed in rounds. A round sorts them into buckets by their targets.
// Each bucket is one task, which alone touches its stretch of the arrays: it labels the targets that are as usual
// for their fields, and hands on their pointers, to itself or to the next round. All that needs a decision is left
// to follow.c, on one thread and in the buckets' order, so the result does not depend on the number of threads.
//
// A task cannot visit a struct, because visits make layouts and labels. Instead a link, which is a field as reached
// by one route, is opened before the round: it gets a table that gives, for each word of its targets, the link of
// the field there. A target with a pointer that the table does not explain is visited singly after the round.
//
// Rounds meet the pointers in another order than single visits would. That shows only where two pointers disagree
// about a target, or give it the same type by different evidence.
#include "typing/bulk.h"

#include <omp.h>

enum {
	BUCKETS = 256,
	FAR_AHEAD = 32,
	NEAR_AHEAD = 16,
	NEIGHBOURS = 4,
	MOST_SLOTS = 512,
	DEEPEST_ARRAY = 3,
	MOST_OPEN_LINKS = 4096
};

/** What a slot of a struct has in place of a link. */
enum { NO_FIELD = UINT32_MAX, NEEDS_VISIT = UINT32_MAX - 1 };

/** A pointer field, as reached by one route. */
struct link {
	const struct step *step;
	struct step_notes *notes;
	uint64_t path;
	struct type *holder_type;
	struct route route, onward; // to the holder and to the target
	bool is_unsure;

	u32_vector slots; // the links of the target's own fields; none until the link is opened
};

/** A pointer that is yet to be followed. */
struct lead {
	uint32_t target, link, holder, slot;
};

typedef VECTOR(struct lead) lead_vector;

/** Leads in a vector, and how many of them go to each bucket. */
struct batch {
	const lead_vector *store;
	size_t start, end;
	size_t counts[BUCKETS];
};

struct bucket {
	size_t start, end;      // among the sorted leads
	lead_vector undecided;  // to targets that are not as usual
	lead_vector to_visit;   // to targets that are labelled, but have more than plain pointers
	struct batch passed_on; // to other buckets, in the store of the thread that had this one
};

struct bulk {
	VECTOR(struct link) links;
	struct map link_ids; // each one more than its index
	uint32_t last_link;
	unsigned shift; // from a target to its bucket

	lead_vector added;  // by single visits, since the last round
	lead_vector sorted; // all of this round, by bucket
	struct batch added_batch;
	lead_vector *passed_on; // by thread
	int thread_count;       // at most: a round may get fewer
	struct bucket buckets[BUCKETS];
};

static struct bulk *bulk_new(const struct graph *graph)
{
	struct bulk *bulk = NEW(struct bulk);
	while (graph->object_count >> bulk->shift >= BUCKETS)
		bulk->shift++;
	bulk->added_batch.store = &bulk->added;
	bulk->thread_count = omp_get_max_threads();
	bulk->passed_on = NEW_ARRAY(lead_vector, bulk->thread_count);
	return bulk;
}

void bulk_destroy(struct bulk *bulk)
{
	if (!bulk)
		return;
	vector_each(link, &bulk->links)
		vector_free(&link->slots);
	vector_free(&bulk->links);
	map_free(&bulk->link_ids);
	vector_free(&bulk->added);
	vector_free(&bulk->sorted);
	for (int i = 0; i < bulk->thread_count; i++)
		vector_free(&bulk->passed_on[i]);
	free(bulk->passed_on);
	free(bulk);
}

static inline bool link_fits(const struct link *link, const struct visit *visit)
{
	return link->path == visit->path && link->holder_type == visit->type &&
	       link->is_unsure == visit->is_unsure && link->route.root == visit->route.root &&
	       link->route.context == visit->route.context && link->route.files[0] == visit->route.files[0] &&
	       link->route.files[1] == visit->route.files[1];
}

static uint32_t link_of(struct bulk *bulk, const struct visit *visit)
{
	if (bulk->links.count && link_fits(&bulk->links.items[bulk->last_link], visit))
		return bulk->last_link; // as along an array
	uint64_t field = hash_pair(visit->path, (uint64_t)visit->type->id << 1 | visit->is_unsure);
	uint64_t key = hash_pair(field ^ ((uint32_t)visit->route.files[0] << 16 | visit->route.files[1]),
	                         (uint64_t)visit->route.root << 32 | visit->route.context);
	if (!map_get(&bulk->link_ids, key)) {
		vector_push(&bulk->links,
		            (struct link){visit->step, visit->notes, visit->path, visit->type, visit->route,
		                          visit_route(visit, visit->step->type), visit->is_unsure});
		map_put(&bulk->link_ids, key, bulk->links.count);
	}
	return bulk->last_link = map_get(&bulk->link_ids, key) - 1;
}

/** Enters in the slots the fields of a value at that offset. False if it takes a visit to find them. */
static bool add_fields(struct visit visit, struct type *type, uint64_t offset, unsigned depth, u32_vector *slots)
{
	const struct layout *layout = layout_of(visit.typing->values, type);
	unsigned word_size = visit.graph->word_size;
	uint64_t path = visit.path;
	if (!depth)
		visit.route = route_into(visit.route, type_notes_of(visit.typing, type));
	if (depth >= DEEPEST_ARRAY || layout->steps.count > MOST_SLOTS || !layout->is_plain)
		return false;
	vector_each(step, &layout->steps) {
		uint64_t at = offset + step->offset, end = slots->count * word_size;
		visit.step = step;
		visit.notes = step_notes_of(visit.typing, step);
		visit.path = reading_path(path, step);
		if (step->may_dangle)
			continue;
		for (uint64_t i = 0; step->kind == STEP_REPEAT && i < step->count && at < end;
		     i++, at += step->type->size)
			if (!add_fields(visit, step->type, at, depth + 1, slots))
				return false;
		if (step->kind == STEP_REPEAT || at >= end || at % word_size)
			continue;
		uint32_t *slot = &slots->items[at / word_size];
		bool is_plain = step->kind == STEP_POINTER && !step->is_in_union;
		*slot = is_plain && *slot == NO_FIELD ? link_of(visit.typer->bulk, &visit) : NEEDS_VISIT;
	}
	return true;
}

static void open_link(struct typer *typer, uint32_t id)
{
	const struct link *link = &typer->bulk->links.items[id];
	struct visit visit = {typer, typer->typing, typer->graph, .route = link->onward, .type = link->step->type};
	u32_vector slots = {.count = min_u64(visit.type->size / typer->graph->word_size, MOST_SLOTS)};
	slots.items = memset(NEW_ARRAY(uint32_t, slots.count), 0xff, slots.count * sizeof *slots.items);
	if (!add_fields(visit, visit.type, 0, 0, &slots))
		slots.count = 0;
	typer->bulk->links.items[id].slots = slots;
}

// Opening a link adds more, and routes can multiply without limit. What a closed one leads to is visited singly.
static void open_links(struct typer *typer)
{
	for (uint32_t id = 0; id < min_u64(typer->bulk->links.count, MOST_OPEN_LINKS); id++)
		if (!typer->bulk->links.items[id].slots.items && typer->bulk->links.items[id].notes->usual_size)
			open_link(typer, id);
}

void bulk_add(const struct visit *visit, const struct pointer *pointer)
{
	struct typer *typer = visit->typer;
	struct bulk *bulk = typer->bulk = typer->bulk ? typer->bulk : bulk_new(typer->graph);
	vector_push(&bulk->added, (struct lead){pointer->target, link_of(bulk, visit), visit->node, pointer->slot});
	bulk->added_batch.end++;
	bulk->added_batch.counts[pointer->target >> bulk->shift]++;
	typer->waiting_in_bulk++;
}

/** The first is that of the single visits, and each bucket has one. */
static struct batch *batch_at(struct bulk *bulk, size_t index)
{
	return index ? &bulk->buckets[index - 1].passed_on : &bulk->added_batch;
}

// A stable counting sort of all batches together. The counts become the places to write at.
static void sort_leads(struct bulk *bulk, size_t count)
{
	size_t next = 0;
	for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
		bulk->buckets[bucket].start = next;
		for (size_t i = 0; i <= BUCKETS; i++) {
			size_t *place = &batch_at(bulk, i)->counts[bucket], own = *place;
			*place = next;
			next += own;
		}
		bulk->buckets[bucket].end = next;
	}
	vector_reserve(&bulk->sorted, count);
#pragma omp parallel for schedule(dynamic) if (count >= SMALLEST_BULK)
	for (size_t i = 0; i <= BUCKETS; i++) {
		struct batch *batch = batch_at(bulk, i);
		for (size_t at = batch->start; at < batch->end; at++) {
			struct lead lead = batch->store->items[at];
			bulk->sorted.items[batch->counts[lead.target >> bulk->shift]++] = lead;
		}
		*batch = (struct batch){batch->store};
	}
	bulk->added.count = 0;
	for (int i = 0; i < bulk->thread_count; i++)
		bulk->passed_on[i].count = 0;
}

/** One thread's part of a round. */
struct task {
	const struct bulk *bulk;
	struct typing *typing;
	struct graph *graph;
	struct bucket *bucket;
	lead_vector nearby, passed_on; // into the same bucket, and into others
	uint64_t labelled;
};

// If the target turns out to need a visit, that follows again what was passed on before it.
static inline void pass_on_pointers(struct task *task, const struct lead *lead, const struct link *link)
{
	unsigned shift = task->bulk->shift;
	pointers_each(pointer, task->graph, lead->target) {
		uint32_t field = pointer->slot < link->slots.count ? link->slots.items[pointer->slot] : NEEDS_VISIT;
		if (field == NO_FIELD)
			continue;
		if (field == NEEDS_VISIT || !pointer->is_start) {
			vector_push(&task->bucket->to_visit, *lead);
			return;
		}
		struct lead next = {pointer->target, field, lead->target, pointer->slot};
		if (next.target >> shift == lead->target >> shift) {
			vector_push(&task->nearby, next);
		} else {
			vector_push(&task->passed_on, next);
			task->bucket->passed_on.counts[next.target >> shift]++;
		}
	}
}

static inline void follow_lead(struct task *task, const struct lead *lead)
{
	const struct link *link = &task->bulk->links.items[lead->link];
	uint32_t *label = &task->typing->label_of[lead->target];
	if (!*label && step_finds_usual(task->graph, link->notes, lead->target)) {
		*label = link->notes->usual_label;
		task->labelled++;
		pass_on_pointers(task, lead, link);
	} else if (!label_explains(&task->typing->labels.items[*label], link->step->type)) {
		vector_push(&task->bucket->undecided, *lead);
	}
}

static void follow_bucket(struct task *task)
{
	const struct graph *graph = task->graph;
	const struct lead *end = task->bulk->sorted.items + task->bucket->end;
	task->bucket->passed_on.start = task->passed_on.count;
	for (const struct lead *next = task->bulk->sorted.items + task->bucket->start; next < end; next++) {
		if (end - next > FAR_AHEAD) {
			uint32_t far = next[FAR_AHEAD].target, first = graph->first[next[NEAR_AHEAD].target];
			__builtin_prefetch(&task->typing->label_of[far]);
			__builtin_prefetch(&graph->objects->sizes[far]);
			__builtin_prefetch(&graph->first[far]);
			__builtin_prefetch(&graph->first[far + 1]);
			__builtin_prefetch(&graph->pointers.items[first]);
			__builtin_prefetch(&graph->pointers.items[first + NEIGHBOURS]);
			__builtin_prefetch(&graph->pointers.items[first - min_u64(first, NEIGHBOURS)]);
		}
		for (struct lead lead = *next;; lead = vector_pop(&task->nearby)) {
			follow_lead(task, &lead);
			if (!task->nearby.count)
				break;
		}
	}
	task->bucket->passed_on.end = task->passed_on.count;
}

static void follow_buckets(struct typer *typer)
{
	struct bulk *bulk = typer->bulk;
	uint64_t labelled = 0, passed_on = 0;
#pragma omp parallel reduction(+ : labelled, passed_on)
	{
		lead_vector *store = &bulk->passed_on[omp_get_thread_num()];
		struct task task = {bulk, typer->typing, typer->graph, .passed_on = *store};
#pragma omp for schedule(dynamic) nowait
		for (size_t i = 0; i < BUCKETS; i++) {
			task.bucket = &bulk->buckets[i];
			task.bucket->passed_on.store = store;
			follow_bucket(&task);
		}
		*store = task.passed_on;
		labelled += task.labelled;
		passed_on += task.passed_on.count;
		vector_free(&task.nearby);
	}
	typer->progress += labelled;
	typer->waiting_in_bulk = passed_on;
}

static void follow_singly(struct typer *typer, const struct lead *lead)
{
	const struct link *link = &typer->bulk->links.items[lead->link];
	struct visit visit = visit_begin(typer, &(struct work){lead->holder, link->route, .type = link->holder_type,
	                                                       .is_unsure = link->is_unsure});
	visit.step = link->step;
	visit.notes = link->notes;
	visit.path = link->path;
	visit_follow(&visit,
	             graph_pointer_at(typer->graph, lead->holder, (uint64_t)lead->slot << typer->graph->word_shift),
	             link->step->type, 0);
}

static void finish_bucket(struct typer *typer, struct bucket *bucket)
{
	vector_each(lead, &bucket->to_visit) {
		const struct link *link = &typer->bulk->links.items[lead->link];
		typer_add_work(typer, (struct work){lead->target, link->onward, 1, .type = link->step->type});
	}
	vector_each(lead, &bucket->undecided)
		follow_singly(typer, lead);
	vector_free(&bucket->to_visit);
	vector_free(&bucket->undecided);
}

void bulk_run_round(struct typer *typer)
{
	struct bulk *bulk = typer->bulk;
	size_t count = typer->waiting_in_bulk;
	sort_leads(bulk, count);
	typer->waiting_in_bulk = 0;
	if (count < SMALLEST_BULK) {
		for (size_t i = 0; i < count; i++)
			follow_singly(typer, &bulk->sorted.items[i]);
		return;
	}
	open_links(typer);
	follow_buckets(typer);
	for (size_t i = 0; i < BUCKETS; i++)
		finish_bucket(typer, &bulk->buckets[i]);
}
