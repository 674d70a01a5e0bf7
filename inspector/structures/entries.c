// The parts under a pile are summed by group. Its entries are the group of the program's own that retains most,
// which looks through tables, nodes and boxes. Without such a group they are the first numerous part on the
// heaviest way down.
#include "structures/entries.h"

#include "base/bitmap.h"
#include "base/text.h"
#include "links/declared.h"
#include "values/members.h"

enum {
	LARGEST_LINK_WORDS = 4, // a struct that small, above a larger one, is only a node of a home-made container
	MOST_WRAPPERS = 6,
	LEAST_OWN_PERCENT = 15,
	UNIFORM_PERCENT =
		60, // untyped blocks of a field are counted by one size if it has this share of their bytes
};

struct group_sum {
	uint32_t part; // with the most bytes
	uint64_t count, shallow, retained;
};

struct census {
	const struct weights *weights;
	const struct structures *structures;
	uint32_t pile;
	u32_vector parts; // all that are under the pile and have weight
	struct group_sum *sums;
};

static const struct structure *holder_of(const struct structures *structures, const struct structure *part)
{
	return structure_at(structures, structure_at(structures, part->parent)->parent);
}

static bool has_own_group_above(const struct census *census, const struct structure *part)
{
	const struct structure *top = structure_at(census->structures, census->pile);
	for (const struct structure *above = holder_of(census->structures, part);
	     above >= top && above->kind == STRUCTURE_PART; above = holder_of(census->structures, above))
		if (above->group == part->group)
			return true;
	return false;
}

static struct census take_census(const struct weights *weights, uint32_t pile)
{
	const struct structures *structures = weights->structures;
	struct census census = {.weights = weights,
	                        .structures = structures,
	                        .pile = pile,
	                        .sums = NEW_ARRAY(struct group_sum, structures->grouping->count)};
	u32_vector stack = {0};
	for (vector_push(&stack, pile); stack.count;) {
		uint32_t id = vector_pop(&stack);
		structure_children_each(child, structures, id)
			if (weights->bytes[*child])
				vector_push(&stack, *child);
		const struct structure *part = structure_at(structures, id);
		if (part->kind != STRUCTURE_PART || !weights->shallow[id])
			continue;
		struct group_sum *sum = &census.sums[part->group];
		vector_push(&census.parts, id);
		if (!sum->part || weights->bytes[id] > weights->bytes[sum->part])
			sum->part = id;
		sum->count += part->count;
		sum->shallow += weights->shallow[id];
		sum->retained += has_own_group_above(&census, part) ? 0 : weights->bytes[id];
	}
	vector_free(&stack);
	return census;
}

static void census_free(struct census *census)
{
	vector_free(&census->parts);
	free(census->sums);
}

/** The type of the values in an object, and how many it has. NULL if it has no type from debug information. */
static struct type *stored_type(struct typing *typing, uint32_t object, uint64_t *count)
{
	const struct label *label = typing_label(typing, object);
	struct type *entry = NULL;
	if (typing_storage_of(typing, object, &entry, count))
		return entry;
	*count = 1;
	if (label->form == FORM_ARRAY && label->type->size) {
		struct range used = typing_used_part(typing, object);
		*count = (used.end - used.start) / label->type->size;
	}
	return label->type;
}

static bool is_declared_by_program(const struct type *type)
{
	return !type_is_library(type) && !starts_with(type->name, "std::") && !strchr("(*&", *type->name);
}

// A map's entry is a pair, and a counted cell wraps its value.
static struct type *own_type_in(struct type_table *types, struct type *type)
{
	for (unsigned depth = 0; type && type_is_record(type) && depth < MOST_WRAPPERS; depth++) {
		if (is_declared_by_program(type))
			return type;
		const struct member *largest = NULL;
		members_each(member, types, type)
			largest = !largest || member->type->size >= largest->type->size ? member : largest;
		type = largest ? largest->type : NULL;
	}
	return NULL;
}

static struct type *own_stored_type(const struct structures *structures, uint32_t part)
{
	struct typing *typing = structures->grouping->typing;
	uint64_t count;
	return own_type_in(typing->types, stored_type(typing, structure_node(structures, part), &count));
}

const char *part_type_name(const struct structures *structures, uint32_t part)
{
	const struct label *label = group_label(structures->grouping, structure_at(structures, part)->group);
	const struct type *own = label && label->type ? own_stored_type(structures, part) : NULL;
	if (own && (own != label->type || label->form == FORM_ARRAY))
		return own->name;
	return label ? label->name : NULL;
}

/** Whether only its vtable names it, as a class of the program or as the block that make_shared gave to one. */
static bool is_class_of_program(const struct label *label)
{
	if (label->type->kind != TYPE_OPAQUE || label->evidence != EVIDENCE_EXACT)
		return false;
	const char *argument = strchr(label->name, '<');
	bool is_block = starts_with(label->name, "std::_Sp_counted_ptr_inplace<") ||
	                starts_with(label->name, "std::__shared_ptr_emplace<");
	return is_block ? !starts_with(argument + 1, "std::") : is_declared_by_program(label->type);
}

bool part_is_programs_own(const struct structures *structures, uint32_t part)
{
	const struct label *label = group_label(structures->grouping, structure_at(structures, part)->group);
	if (label && label->type)
		return is_class_of_program(label) || own_stored_type(structures, part);
	return label && label->evidence != EVIDENCE_NONE &&
	       !graph_runtime_type(structures->ownership->graph, structure_node(structures, part))->is_builtin;
}

// A closure or a struct without a name says as little as a link does.
static bool says_little(const struct census *census, const struct group_sum *sum)
{
	const struct type *type = own_stored_type(census->structures, sum->part);
	uint64_t word = census->structures->ownership->graph->word_size;
	return type && (type->size <= LARGEST_LINK_WORDS * word || strchr(type->name, '{'));
}

// A lone header above a collection is not what the pile is counted by, and neither is a mere link.
static uint64_t merit_as_entry(const struct census *census, const struct group_sum *sum)
{
	if (!sum->part || sum->retained < census->weights->bytes[census->pile] / 100 * LEAST_OWN_PERCENT ||
	    !part_is_programs_own(census->structures, sum->part))
		return 0;
	const struct structure *part = structure_at(census->structures, sum->part);
	// An array is counted by its elements, but of a runtime's only the blocks are known.
	bool counts_elements = part->is_array && group_label(census->structures->grouping, part->group)->type;
	bool is_header = sum->count < MANY && sum->shallow < sum->retained / 2 && !counts_elements;
	return sum->retained / (is_header ? 8 : says_little(census, sum) ? 3 : 1);
}

static uint32_t first_numerous_part(const struct census *census, uint32_t bulk)
{
	const struct structures *structures = census->structures;
	for (uint32_t id = census->pile;
	     id && census->weights->bytes[id] >= census->weights->bytes[census->pile] / 4;
	     id = weights_heaviest_child(census->weights, id)) {
		const struct structure *part = structure_at(structures, id);
		if (part->kind == STRUCTURE_PART && structure_at(structures, part->parent)->count >= MANY &&
		    (!part->is_array || !part->child_count))
			return id;
	}
	return bulk;
}

static uint32_t choose_entries(const struct census *census, uint32_t bulk)
{
	uint64_t best_merit = 0;
	uint32_t best = 0;
	for (uint32_t group = SIZE_GROUPS; group < census->structures->grouping->count; group++) {
		uint64_t merit = merit_as_entry(census, &census->sums[group]);
		if (merit > best_merit) {
			best_merit = merit;
			best = census->sums[group].part;
		}
	}
	uint32_t numerous = first_numerous_part(census, bulk);
	bool is_lone = best && census->sums[structure_at(census->structures, best)->group].count < MANY &&
	               !structure_at(census->structures, best)->is_array;
	return best && !(is_lone && structure_at(census->structures, numerous)->count >= MANY) ? best : numerous;
}

// Untyped blocks of many sizes in one field are one kind of thing, such as messages.
static bool is_of_many_sizes(const struct census *census, uint32_t id)
{
	const struct structure *part = structure_at(census->structures, id);
	const struct structure *field = structure_at(census->structures, part->parent);
	uint64_t most = 0;
	structure_children_each(sibling, census->structures, part->parent)
		most = max_u64(most, structure_at(census->structures, *sibling)->shallow);
	return !group_is_typed(part->group) && most < field->shallow / 100 * UNIFORM_PERCENT;
}

static uint32_t choose_bulk(const struct census *census)
{
	uint64_t most = 0;
	uint32_t best = 0;
	vector_each(id, &census->parts) {
		const struct structure *part = structure_at(census->structures, *id);
		uint64_t bytes = census->sums[part->group].shallow;
		if (census->sums[part->group].part != *id)
			continue;
		if (is_of_many_sizes(census, *id))
			structure_children_each(sibling, census->structures, part->parent)
				if (*sibling != *id &&
				    !group_is_typed(structure_at(census->structures, *sibling)->group))
					bytes += census->weights->shallow[*sibling];
		if (bytes > most) {
			most = bytes;
			best = *id;
		}
	}
	return best;
}

static void count_and_sample(const struct structures *structures, const uint64_t *is_member, bool only_heads,
                             struct entries *entries)
{
	const struct ownership *ownership = structures->ownership;
	const struct label *label =
		group_label(structures->grouping, structure_at(structures, entries->part)->group);
	entries->name = part_type_name(structures, entries->part);
	bool counts_values = label && entries->name != label->name;
	uint64_t stride = (entries->objects + MOST_SAMPLED - 1) / MOST_SAMPLED, wait = 0, values = 0;
	for (uint32_t place = only_heads ? ownership->garbage_start : 1; place < ownership->count; place++) {
		if (!bitmap_get(is_member, structures->of_place[place]) ||
		    (only_heads && !ownership_is_entry(ownership, place)))
			continue;
		uint64_t count = 1;
		if (counts_values)
			stored_type(structures->grouping->typing, ownership->nodes[place], &count);
		values += count;
		if (!wait--) {
			vector_push(&entries->sample, ownership->nodes[place]);
			wait = stride - 1;
		}
	}
	entries->count = values;
}

// Untyped nodes may have data of their own size.
static bool is_data_under(const struct structures *structures, uint32_t id, const struct structure *nodes)
{
	const struct structure *part = structure_at(structures, id);
	return !group_is_typed(part->group) && nodes->child_count && !part->child_count &&
	       part->count == part->direct && structure_is_within(structures, id, nodes->parent) &&
	       !graph_has_pointers(structures->ownership->graph, structures->ownership->nodes[part->largest]) &&
	       structure_at(structures, part->parent)->name != structure_at(structures, nodes->parent)->name;
}

static struct entries gather(const struct census *census, uint32_t id, bool only_heads)
{
	const struct structures *structures = census->structures;
	const struct structure *model = structure_at(structures, id);
	bool takes_siblings = is_of_many_sizes(census, id);
	AUTO_FREE uint64_t *is_member = bitmap_new(structures->list.count);
	struct entries entries = {.part = id};
	uint64_t all = 0, weighed = 0;
	vector_each(other, &census->parts) {
		const struct structure *part = structure_at(structures, *other);
		bool is_sibling = part->parent == model->parent;
		if ((only_heads && !is_sibling) || is_data_under(structures, *other, model))
			continue;
		if (part->group != model->group && !(takes_siblings && is_sibling && !group_is_typed(part->group)))
			continue;
		bitmap_set(is_member, *other);
		entries.objects += only_heads ? part->direct : part->count;
		entries.shallow += census->weights->shallow[*other];
		entries.retained += has_own_group_above(census, part) ? 0 : census->weights->bytes[*other];
		all += part->count;
		weighed += weights_share(census->weights, *other, part->count);
	}
	count_and_sample(structures, is_member, only_heads, &entries);
	if (weighed < all)
		entries.count = share_of(entries.count, weighed, all);
	return entries;
}

static uint32_t choose_other(const struct census *census, const struct makeup *makeup)
{
	const struct structures *structures = census->structures;
	const struct group_sum *best = NULL;
	for (uint32_t group = SIZE_GROUPS; group < structures->grouping->count; group++) {
		const struct group_sum *sum = &census->sums[group];
		if (sum->count >= max_u64(makeup->entries.objects / 2, MANY) &&
		    (!best || sum->shallow > best->shallow) && part_is_programs_own(structures, sum->part) &&
		    !equal(part_type_name(structures, sum->part), makeup->entries.name) &&
		    !equal(part_type_name(structures, sum->part), makeup->bulk.name))
			best = sum;
	}
	return best ? best->part : 0;
}

static struct makeup makeup_around(const struct census *census, uint32_t entries, bool only_heads, uint32_t bulk)
{
	struct makeup makeup = {.entries = gather(census, entries, only_heads),
	                        .bulk = gather(census, bulk, false)};
	makeup.other = choose_other(census, &makeup);
	return makeup;
}

struct makeup makeup_of_pile(const struct weights *weights, uint32_t pile)
{
	AUTO(census_free) struct census census = take_census(weights, pile);
	uint32_t bulk = choose_bulk(&census);
	return makeup_around(&census, choose_entries(&census, bulk), false, bulk);
}

struct makeup makeup_of_heads(const struct weights *weights, uint32_t root)
{
	AUTO(census_free) struct census census = take_census(weights, root);
	uint32_t heads = weights_heaviest_child(weights, weights_heaviest_child(weights, root));
	return makeup_around(&census, heads, true, choose_bulk(&census));
}

void makeup_free(struct makeup *makeup)
{
	vector_free(&makeup->entries.sample);
	vector_free(&makeup->bulk.sample);
}
