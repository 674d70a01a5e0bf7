#include "fields/census.h"

#include <ctype.h>

enum {
	SAMPLED = 4096,         // subjects that propose values, once chosen by their number and once by their bytes
	MOST_FIELDS = 2048,     // of all kinds together
	LONGEST_TEXT = 200,     // texts that begin alike for so many bytes count as one
	LARGE_TABLE = 16 << 10, // bytes; the keys of a smaller one in a field are not worth looking up
	MARKED_PERCENT = 85,
	FEWEST_MARKED = 16,
};

/** NULL if there is no room for another field, or if it was first met in the second pass. */
static struct tally *tally_for(struct census *census, const char *kind, const char *path, bool is_of_keys)
{
	uint64_t key = hash_pair((uintptr_t)kind + is_of_keys, (uintptr_t)path),
		 number = map_get(&census->numbers, key);
	if (!number && !census->is_recounting && census->fields.count < MOST_FIELDS) {
		vector_push(&census->fields,
		            (struct census_field){.kind = kind, .path = path, .is_of_keys = is_of_keys});
		map_put(&census->numbers, key, number = census->fields.count);
	}
	return number ? &census->fields.items[number - 1].tally : NULL;
}

struct keys {
	struct census *census;
	const struct census_subject *subject;
	const char *path;
};

static void count_key(void *context, const struct field_value *key, uint64_t bytes)
{
	const struct keys *keys = context;
	struct tally *tally = tally_for(keys->census, keys->subject->kind, keys->path, true);
	if (tally)
		tally_add(tally, key, keys->subject->node, bytes);
}

static struct entry_visitor key_counter(struct keys *keys)
{
	return (struct entry_visitor){.leaves = &keys->census->leaves,
	                              .ownership = keys->census->ownership,
	                              .longest_key = LONGEST_TEXT,
	                              .visit = count_key,
	                              .context = keys};
}

static void count_datum(struct census *census, const struct census_subject *subject, const char *path)
{
	struct tally *tally = tally_for(census, subject->kind, path, false);
	if (tally)
		tally_add(tally, &census->datum, subject->node, subject->bytes);
}

static void count_value(struct census *census, const struct census_subject *subject, struct type *type,
                        uint64_t offset)
{
	const leaf_vector *leaves = leaves_of_type(&census->leaves, type);
	vector_each(leaf, leaves) {
		struct member member = leaf->member;
		member.offset += offset;
		field_value_read(census->leaves.typing->values, subject->node, member, LONGEST_TEXT,
		                 &census->datum);
		count_datum(census, subject, leaf->path);
		if (census->datum.kind != VALUE_LENGTH || !census->ownership)
			continue;
		struct entry_visitor visitor =
			key_counter(&(struct keys){.census = census, .subject = subject, .path = leaf->path});
		map_entries_visit(&visitor, census->datum.container);
	}
}

static bool is_stopped(const struct census *census)
{
	return census->is_stopped && *census->is_stopped;
}

// Which slots of a hash table are in use only its container knows; its entries are counted as that one's keys.
static void count_elements(struct census *census, const struct census_subject *subject, struct value_run run)
{
	struct typing *typing = census->leaves.typing;
	bool is_object = !graph_root(typing->graph, subject->node);
	if (is_object && typing_label(typing, subject->node)->form == FORM_STORAGE)
		return;
	struct range used = is_object ? typing_used_part(typing, subject->node)
	                              : (struct range){0, graph_span(typing->graph, subject->node)};
	uint64_t size = run.type->size;
	if (run.type->kind == TYPE_CHAR) {
		count_value(
			census, subject,
			type_array_of(typing->types, run.type, min_u64(used.end - used.start, LONGEST_TEXT + 1)),
			used.start);
		return;
	}
	uint64_t stride =
		size && census->most_elements ? (used.end - used.start) / size / census->most_elements + 1 : 1;
	for (uint64_t start = max_u64(used.start, run.offset);
	     size && start + size <= used.end && !is_stopped(census); start += stride * size) {
		struct census_subject element = *subject;
		element.bytes = size + (census->ownership ? bytes_held_by(census->ownership, subject->node,
		                                                          (struct range){start, start + size})
		                                          : 0);
		count_value(census, &element, run.type, start);
	}
}

static void count_runtime_keys(struct census *census, const struct census_subject *subject, const char *path,
                               uint32_t table)
{
	struct entry_visitor visitor =
		key_counter(&(struct keys){.census = census, .subject = subject, .path = path});
	runtime_entries_visit(&visitor, table);
}

// A runtime may keep an object's fields in a block of their own, which is then the table's owner.
static bool is_large_table_of(struct ownership *ownership, uint32_t node, uint32_t table)
{
	if (table == NO_OBJECT || !graph_runtime_type(ownership->graph, table)->is_builtin)
		return false;
	uint32_t place = ownership_place(ownership, table), owner = ownership->dominators[place];
	return ownership_retained(ownership, place) >= LARGE_TABLE &&
	       (owner == ownership_place(ownership, node) ||
	        ownership->dominators[owner] == ownership_place(ownership, node));
}

static void count_subject(struct census *census, const struct census_subject *subject)
{
	struct typing *typing = census->leaves.typing;
	const described_leaf_vector *described = leaves_described(&census->leaves, subject->node);
	struct value_run runs[2];
	if (!described && typing_whole_values(typing, subject->node, runs)) {
		struct type *type = runs[0].type;
		if (type->kind == TYPE_ARRAY && type->target->kind != TYPE_CHAR &&
		    runs[0].count == 1) { // a variable
			runs[0].type = type->target;
			runs[0].count = type->count;
		}
		bool is_array = runs[0].count > 1 || (!graph_root(typing->graph, subject->node) &&
		                                      typing_label(typing, subject->node)->form >= FORM_ARRAY);
		if (is_array)
			count_elements(census, subject, runs[0]);
		else
			count_value(census, subject, runs[0].type, runs[0].offset);
		if (!graph_root(typing->graph, subject->node)) // a runtime's variable may have a declared type too
			return;
	}
	for (size_t i = 0; described && i < described->count; i++) {
		field_value_parse(&described->items[i].field, &census->datum);
		count_datum(census, subject, described->items[i].path);
		uint32_t target = heaps_object_at(typing->graph->heaps, described->items[i].field.target);
		if (census->ownership && is_large_table_of(census->ownership, subject->node, target))
			count_runtime_keys(census, subject, described->items[i].path, target);
	}
	if (census->ownership)
		count_runtime_keys(census, subject, pool_intern(&census->leaves.pool, WHOLE_VALUE), subject->node);
}

// A subject is in the sample by chance, or if the running sum of bytes passes a mark in it, as it does in any large
// one.
void census_take(struct census *census, const census_subject_vector *subjects)
{
	uint64_t all_bytes = 0, sum = 0, stride = subjects->count / SAMPLED + 1;
	vector_each(subject, subjects)
		all_bytes += subject->bytes;
	uint64_t mark = all_bytes / SAMPLED + 1;
	bool is_exact = true;
	for (size_t i = 0; i < subjects->count && !is_stopped(census); i++) {
		const struct census_subject *subject = &subjects->items[i];
		if (hash_number(i) % stride == 0 || sum % mark + subject->bytes >= mark)
			count_subject(census, subject);
		else
			is_exact = false;
		sum += subject->bytes;
	}
	vector_each(field, &census->fields)
		is_exact = is_exact && !field->tally.has_dropped;
	if (is_exact)
		return;
	census->is_recounting = true;
	vector_each(field, &census->fields)
		tally_close(&field->tally);
	for (size_t i = 0; i < subjects->count && !is_stopped(census); i++)
		count_subject(census, &subjects->items[i]);
}

void census_free(struct census *census)
{
	vector_each(field, &census->fields)
		tally_free(&field->tally);
	vector_free(&census->fields);
	map_free(&census->numbers);
	field_value_free(&census->datum);
	leaves_free(&census->leaves);
}

// That some objects have another value shows that the field is in use. An enumerator's name says more than a flag.
static unsigned how_telling(const struct tally *tally, const struct counted_value *value, size_t objects)
{
	const struct field_value *datum = &value->datum;
	bool is_enumerator = datum->kind == VALUE_NAME && datum->is_enumerator,
	     varies = value->count < tally->count;
	if ((!is_enumerator && datum->kind != VALUE_FLAG) || (!varies && !datum->number) ||
	    tally->count < objects || value->count < FEWEST_MARKED ||
	    percent_of(value->count, tally->count) < MARKED_PERCENT)
		return 0;
	return is_enumerator ? 2 + 2 * varies : datum->number ? 1 + 2 * varies : 0;
}

// The compiler's own members, as in a coroutine's frame, and those of the standard library.
static bool is_reserved_name(const char *path)
{
	const char *name = strrchr(path, '.') ? strrchr(path, '.') + 1 : path;
	return name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]));
}

bool marker_find(struct typing *typing, const u32_vector *objects, struct pool *pool, struct marker *ret)
{
	census_subject_vector subjects = {0};
	vector_each(object, objects)
		vector_push(&subjects, (struct census_subject){.node = *object, .bytes = 1});
	AUTO(census_free)
	struct census census = {.leaves.typing = typing, .most_elements = SAMPLED / (objects->count + 1) + 1};
	census_take(&census, &subjects);
	vector_free(&subjects);
	unsigned best = 0;
	vector_each(field, &census.fields) {
		vector_each(value, &field->tally.values) {
			unsigned telling = how_telling(&field->tally, value, objects->count);
			if (telling <= best || is_reserved_name(field->path))
				continue;
			best = telling;
			AUTO_TEXT text = {0};
			field_value_spell(typing, &value->datum, &text);
			*ret = (struct marker){.field = pool_intern(pool, field->path),
			                       .value = pool_intern(pool, text.items),
			                       .percent = percent_of(value->count, field->tally.count)};
		}
	}
	return best;
}
