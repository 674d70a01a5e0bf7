#include "fields/tally.h"

enum { MOST_PROPOSED = 8192, KEPT_WHEN_FULL = 1024, RECOUNTED = 256 };

static int compare_by_count(const void *left, const void *right)
{
	const struct counted_value *a = left, *b = right;
	if (a->count != b->count)
		return COMPARE(b->count, a->count);
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->hash, b->hash);
}

static int compare_by_bytes(const void *left, const void *right)
{
	const struct counted_value *a = left, *b = right;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : compare_by_count(left, right);
}

void tally_keep_top(struct tally *tally, size_t most)
{
	AUTO_MAP commonest = {0};
	vector_sort(&tally->values, compare_by_count);
	for (size_t i = 0; i < min_u64(most, tally->values.count); i++)
		map_claim(&commonest, tally->values.items[i].hash);
	vector_sort(&tally->values, compare_by_bytes);
	map_free(&tally->numbers);
	size_t kept = 0;
	for (size_t i = 0; i < tally->values.count; i++) {
		struct counted_value *value = &tally->values.items[i];
		if (i >= most && !map_get(&commonest, value->hash)) {
			field_value_free(&value->datum);
			tally->has_dropped = true;
			continue;
		}
		map_put(&tally->numbers, value->hash, kept + 1);
		tally->values.items[kept++] = *value;
	}
	tally->values.count = kept;
}

void tally_add(struct tally *tally, const struct field_value *datum, uint32_t node, uint64_t bytes)
{
	tally->count++;
	tally->bytes += bytes;
	if (!datum)
		return;
	uint64_t hash = field_value_hash(datum), number = map_get(&tally->numbers, hash);
	if (!number && tally->is_closed)
		return;
	if (!number) {
		if (tally->values.count == MOST_PROPOSED)
			tally_keep_top(tally, KEPT_WHEN_FULL);
		struct field_value *copy =
			&vector_push(&tally->values, (struct counted_value){.hash = hash, .datum = *datum})->datum;
		copy->text = (struct text){0};
		if (datum->text.count)
			text_add_part(&copy->text, datum->text.items, datum->text.count);
		map_put(&tally->numbers, hash, number = tally->values.count);
	}
	struct counted_value *value = &tally->values.items[number - 1];
	if (!value->count++ || bytes > value->example_bytes) {
		value->example = node;
		value->example_bytes = bytes;
	}
	value->bytes += bytes;
}

void tally_close(struct tally *tally)
{
	tally_keep_top(tally, RECOUNTED);
	vector_each(value, &tally->values)
		value->count = value->bytes = 0;
	tally->count = tally->bytes = 0;
	tally->is_closed = true;
}

void tally_free(struct tally *tally)
{
	vector_each(value, &tally->values)
		field_value_free(&value->datum);
	vector_free(&tally->values);
	map_free(&tally->numbers);
}
