// What grows, how fast and how steadily. What keeps growing comes first. A row's item is its pile in the history.
#include "trend/history.h"
#include "trend/shape.h"
#include "views/view.h"

#include <math.h>

enum { SECONDS_PER_HOUR = 3600, WIDEST_SPARKLINE = 16 };

static const struct column columns[] = {
	{"structure"},
	{"type"},
	{"first_bytes", COLUMN_BYTES},
	{"last_bytes", COLUMN_BYTES},
	{"bytes_per_hour", COLUMN_BYTES, COLUMN_DELTA},
	{"rises", COLUMN_COUNT},
	{"steps", COLUMN_COUNT, COLUMN_DETAIL},
	{"shape"},
	{0},
};

struct trend {
	uint32_t pile;
	const uint64_t *bytes;
	struct series_verdict verdict;
	double weight; // among those of its tier
};

static unsigned tier_of(const struct trend *trend)
{
	return series_keeps_growing(trend->verdict.shape) ? 0 : trend->verdict.shape == SERIES_FLAT ? 2 : 1;
}

static int compare_trends(const void *left, const void *right)
{
	const struct trend *a = left, *b = right;
	if (tier_of(a) != tier_of(b))
		return COMPARE(tier_of(a), tier_of(b));
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->pile, b->pile);
}

static struct trend trend_of(uint32_t pile, const uint64_t *bytes, const double *seconds, size_t count)
{
	struct trend trend = {.pile = pile, .bytes = bytes, .verdict = series_judge(bytes, seconds, count)};
	double range = (double)(trend.verdict.most - trend.verdict.least);
	const double weights[] = {range * trend.verdict.rises, range, (double)trend.verdict.most};
	trend.weight = weights[tier_of(&trend)];
	return trend;
}

// From its least to its most. Where there are more moments than cells, a cell shows the last of its share.
static const char *sparkline(const struct query *query, const struct trend *trend, size_t count, struct pool *pool)
{
	enum { LEVELS = 8 };
	static const char *const levels[2][LEVELS] = {{"_", ".", ",", "-", "=", "+", "*", "#"},
	                                              {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
	size_t cells = min_u64(count, WIDEST_SPARKLINE);
	double range = (double)(trend->verdict.most - trend->verdict.least);
	AUTO_TEXT line = {0};
	for (size_t cell = 0; cell < cells; cell++) {
		size_t moment = (cell + 1) * count / cells - 1;
		double above = (double)(trend->bytes[moment] - trend->verdict.least);
		text_add(&line,
		         levels[query->allows_utf8]
		               [trend->verdict.shape == SERIES_FLAT ? 0 : lround((LEVELS - 1) * above / range)]);
	}
	return pool_intern(pool, text_string(&line));
}

static struct error *answer(const struct query *query, struct table *table)
{
	const struct history *history = query->history;
	if (!history)
		return error_new("a trend needs several snapshots; give --interval and --count, or --baseline");
	size_t count = history->moments.count;
	AUTO_FREE uint64_t *series = history_series(history);
	AUTO_FREE double *seconds = NEW_ARRAY(double, count);
	for (size_t i = 0; i < count; i++)
		seconds[i] = history->moments.items[i].seconds;
	VECTOR(struct trend) trends = {0};
	for (uint32_t pile = 0; pile < history->piles.count; pile++)
		vector_push(&trends, trend_of(pile, series + pile * count, seconds, count));
	vector_sort(&trends, compare_trends);

	if (query->is_for_reading)
		table->columns[table->column_count++] = (struct column){.name = "history"};
	bool has_rates = history_span(history) > 0;
	vector_each(trend, &trends) {
		const struct watched_pile *pile = &history->piles.items[trend->pile];
		double rate = trend->verdict.bytes_per_second * SECONDS_PER_HOUR;
		if (trend->verdict.most)
			table_add(table, trend->pile, TEXT(pile->path), TEXT(pile->type), NUMBER(trend->bytes[0]),
			          NUMBER(trend->bytes[count - 1]),
			          number_if(has_rates, has_rates ? llround(rate) : 0), NUMBER(trend->verdict.rises),
			          NUMBER(count - 1), TEXT(series_shape_name(trend->verdict.shape)),
			          TEXT(sparkline(query, trend, count, &table->pool)));
	}
	vector_free(&trends);
	table->is_ranking = true;
	table->if_empty = "The heap has no structure of 1 KiB or more.";
	table->caption =
		has_rates ? pool_format(&table->pool, "%zu snapshots in %.1f s.", count, history_span(history))
			  : pool_format(&table->pool, "%zu snapshot%s.", count, plural(count));
	if (!has_rates && count > 1)
		table->caveat = "the snapshots' times are unknown, equal or out of order, so there are no rates; "
				"give the oldest first";
	return NULL;
}

const struct view trend_view = {.name = "trend",
                                .question = "what grows, how fast, and how steadily?",
                                .flags = VIEW_READS_BASELINE,
                                .columns = columns,
                                .answer = answer};
