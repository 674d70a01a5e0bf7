// What every resident byte is.
#include "base/text.h"
#include "views/view.h"

static const struct column columns[] = {
	{"category", COLUMN_TEXT, COLUMN_KEY},
	{"detail", COLUMN_TEXT, COLUMN_KEY},
	{"virtual_bytes", COLUMN_BYTES, COLUMN_COMPARED},
	{"resident_bytes", COLUMN_BYTES, COLUMN_COMPARED | COLUMN_RANKS},
	{"swapped_bytes", COLUMN_BYTES, COLUMN_COMPARED},
	{0},
};

struct sums {
	struct table *table;
	bool knows_swap;
};

static void add(struct sums *sums, const char *category, const char *detail, struct amount amount)
{
	if (amount.virtual || amount.resident)
		table_sum(sums->table, 0, TEXT(category), TEXT(detail), NUMBER(amount.virtual),
		          NUMBER(amount.resident), number_if(sums->knows_swap, amount.swapped));
}

static uint64_t left_of(uint64_t all, uint64_t used, uint64_t unused)
{
	return all - min_u64(all, used + unused);
}

static void add_arena(struct sums *sums, const struct arena_usage *arena)
{
	const char *name = arena->heap->walker->name;
	add(sums, "heap-used", name, arena->used);
	add(sums, "heap-free", name, arena->free);
	add(sums, "heap-overhead", name,
	    (struct amount){.virtual = left_of(arena->all.virtual, arena->used.virtual, arena->free.virtual),
	                    .resident = left_of(arena->all.resident, arena->used.resident, arena->free.resident),
	                    .swapped = left_of(arena->all.swapped, arena->used.swapped, arena->free.swapped)});
}

static const char *name_stack(const struct snapshot *snapshot, struct pool *pool, const struct thread *thread)
{
	if (thread->tid == snapshot->pid)
		return "main thread";
	return pool_format(pool, "thread %d%s%s", thread->tid, *thread->name ? " " : "", thread->name);
}

static void add_area(struct sums *sums, const struct snapshot *snapshot, const struct area *area,
                     struct amount amount)
{
	static const char *const categories[] = {
		[AREA_CODE] = "code",     [AREA_DATA] = "data",           [AREA_LOADER] = "data",
		[AREA_STACK] = "stack",   [AREA_IDLE_STACK] = "stack",    [AREA_FILE] = "file",
		[AREA_SHARED] = "shared", [AREA_ANONYMOUS] = "anonymous", [AREA_KERNEL] = "other",
	};
	const char *detail = area->module ? area->module->name : area->mapping->path;
	if (area->kind == AREA_STACK)
		detail = name_stack(snapshot, &sums->table->pool, area->thread);
	else if (area->kind == AREA_IDLE_STACK)
		detail = "ended threads";
	else if (area->kind == AREA_LOADER)
		detail = "dynamic loader";
	else if (area->kind == AREA_ANONYMOUS && !*detail)
		detail = amount.resident + amount.swapped ? "mapped by the program" : "reserved";
	add(sums, categories[area->kind], detail, amount);
}

// What the recorder mapped for its table is not the program's, and the same goes for any heap's records.
static void take_records(struct sums *sums, struct analysis *analysis, const struct area *area, struct amount *rest)
{
	vector_each(heap, &analysis->heaps->list) {
		const range_vector *records = &(*heap)->excluded;
		struct amount amount = {0};
		for (size_t i = ranges_index(records, area->start);
		     i < records->count && records->items[i].start < area->end; i++)
			usage_add(analysis_usage(analysis), &amount, max_u64(records->items[i].start, area->start),
			          min_u64(records->items[i].end, area->end));
		add(sums, "heap-overhead", (*heap)->walker->name, amount);
		*rest = (struct amount){.virtual = left_of(rest->virtual, amount.virtual, 0),
		                        .resident = left_of(rest->resident, amount.resident, 0),
		                        .swapped = left_of(rest->swapped, amount.swapped, 0)};
	}
}

static struct error *answer(const struct query *query, struct table *table)
{
	struct analysis *analysis = query->analysis;
	const struct usage *usage = analysis_usage(analysis);
	bool is_known = analysis->snapshot->residency.known;
	if (!is_known)
		table->caveat = "a core from the kernel or gcore does not record residency, so a page counts as "
				"resident if it is not all zero; "
				"a snapshot made with -p and --save is exact";
	struct sums sums = {.table = table, .knows_swap = is_known};
	vector_each(arena, &usage->arenas)
		add_arena(&sums, arena);
	vector_each(area, &analysis->heaps->areas) {
		struct amount amount = {0};
		usage_add(usage, &amount, area->start, area->end);
		if (area->kind == AREA_ANONYMOUS)
			take_records(&sums, analysis, area, &amount);
		add_area(&sums, analysis->snapshot, area, amount);
	}
	return NULL;
}

const struct view memory_view = {.name = "memory",
                                 .question = "what is every resident byte?",
                                 .flags = VIEW_OBJECTS_ONLY | VIEW_COMPARES,
                                 .columns = columns,
                                 .answer = answer};
