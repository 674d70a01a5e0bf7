// A merge sort from the bottom up, since qsort() can neither be stopped nor say how far it has got.
#include "ui/browser/order.h"

#include "base/numbers.h"

struct key {
	union {
		int64_t number;
		const char *text;
	};
	uint32_t id;
	bool is_text;
};

static struct key key_of(struct order order, struct page *page, struct item item)
{
	if (order.column != BY_NAME)
		return (struct key){.number = -(int64_t)item_figure(page, item, order.column), item.id};
	struct row row = row_of(page, item);
	if (item.kind->is_object)
		return (struct key){.number = (int64_t)row.address, item.id};
	return (struct key){.text = row.name ? row.name : "", item.id, true};
}

static inline bool comes_first(const struct key *a, const struct key *b, bool is_reversed)
{
	int sign = a->is_text ? strcmp(a->text, b->text) : COMPARE(a->number, b->number);
	return sign ? (sign < 0) != is_reversed : a->id < b->id;
}

static void merge(const struct key *left, const struct key *middle, const struct key *end, bool is_reversed,
                  struct key *ret)
{
	const struct key *right = middle;
	bool is_in_order =
		right == end || comes_first(middle - 1, right, is_reversed); // as runs of equal sizes are
	while (!is_in_order && left < middle && right < end)
		*ret++ = comes_first(right, left, is_reversed) ? *right++ : *left++;
	memcpy(ret, left, (middle - left) * sizeof *ret);
	memcpy(ret + (middle - left), right, (end - right) * sizeof *ret);
}

void order_sort(struct order order, struct page *page, const struct kind *kind, u32_vector *ids,
                struct progress *progress)
{
	size_t count = ids->count;
	if (count < 2)
		return;
	// Reading the keys takes about as long as all the merging.
	size_t passes = 64 - __builtin_clzll(count - 1), work = 2 * passes * PROGRESS_STRIDE;
	AUTO_FREE struct key *keys = NEW_ARRAY(struct key, count), *merged = NEW_ARRAY(struct key, count);
	progress_begin(progress, "Sorting");
	for (size_t i = 0; i < count && progress_goes_on(progress, i, 2 * count); i++)
		keys[i] = key_of(order, page, (struct item){.kind = kind, .id = ids->items[i]});
	for (size_t pass = 0, run = 1; pass < passes; pass++, run *= 2) {
		if (!progress_goes_on(progress, (passes + pass) * PROGRESS_STRIDE, work))
			return;
		for (size_t start = 0; start < count; start += 2 * run)
			merge(keys + start, keys + min_u64(start + run, count),
			      keys + min_u64(start + 2 * run, count), order.is_reversed, merged + start);
		struct key *spare = keys;
		keys = merged;
		merged = spare;
	}
	for (size_t i = 0; i < count; i++)
		ids->items[i] = keys[i].id;
}
