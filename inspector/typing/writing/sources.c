#include "typing/writing/sources.h"

enum { FARTHEST_TAG = 128, MAX_TAG_MEMBERS = 24, MAX_EXAMPLES = 256, FEWEST_EXAMPLES = 8 };

void sources_init(struct sources *sources, struct catalog *catalog)
{
	*sources = (struct sources){.catalog = catalog};
	vector_push(&sources->list, (struct source){.fact.type = catalog->types->void_type});
	vector_push(&sources->families, (struct family){0});
}

void sources_free(struct sources *sources)
{
	vector_each(family, &sources->families) {
		vector_free(&family->members);
		vector_free(&family->examples);
		vector_free(&family->groups);
	}
	vector_free(&sources->families);
	vector_free(&sources->list);
	map_free(&sources->by_key);
	map_free(&sources->families_by_key);
}

static uint32_t keep(struct sources *sources, uint64_t key, struct source source)
{
	source.fact.source = sources->list.count;
	vector_push(&sources->list, source);
	map_put(&sources->by_key, key, source.fact.source);
	return source.fact.source;
}

uint32_t sources_origin(struct sources *sources, uint64_t key, const struct circumstances *circumstances)
{
	key = hash_number(key + 1);
	uint32_t known = map_get(&sources->by_key, key);
	if (known)
		return known;
	struct source source = {.fact.type = sources->catalog->types->void_type, .circumstances = *circumstances};
	for (unsigned i = 0; i < CONTEXT_DEPTH; i++)
		source.context[i] = hash_number(key);
	return keep(sources, key, source);
}

/** Adds the numbers of the type that lie near the offset in it. */
static void add_tag_members(struct family *family, const struct outline *outline, uint64_t offset,
                            bool is_in_target)
{
	for (const struct slot *slot = outline->slots; slot < outline->slots + outline->slot_count; slot++) {
		int64_t distance = (int64_t)(slot->offset - offset);
		bool is_the_pointer = !is_in_target && distance >= 0 && distance < (int64_t)sizeof(uint32_t) * 2 &&
		                      slot->is_optional;
		if (!(slot_is_number(slot) || slot->type->kind == TYPE_BOOL) || is_the_pointer ||
		    llabs(distance) > FARTHEST_TAG || family->members.count == MAX_TAG_MEMBERS)
			continue;
		struct tag_bits member = {
			.type = slot->type,
			.is_in_target = is_in_target,
			.offset = (int32_t)distance,
			.shift = slot->bit_offset,
			.width = min_u64(slot->bit_size ? slot->bit_size : 8 * slot->type->size, 32)};
		vector_push(&family->members, member);
		const struct tag_bits *tag = &family->tag;
		if (slot->type->kind == TYPE_ENUM && !slot->is_optional &&
		    (!tag->type || (tag->is_in_target == is_in_target && llabs(distance) < llabs(tag->offset))))
			family->tag = member;
	}
}

static bool may_lead_to_code(struct catalog *catalog, const struct slot *slot)
{
	if (!slot->target || slot->is_vtable || slot->is_optional)
		return false;
	const struct outline *table =
		slot->target->kind == TYPE_STRUCT ? catalog_outline(catalog, slot->target) : NULL;
	for (unsigned i = 0; table && i < table->slot_count; i++)
		if (table->slots[i].target && table->slots[i].target->kind == TYPE_FUNCTION)
			return true;
	return slot->target->kind == TYPE_FUNCTION;
}

/** Keeps those that are nearest to the offset. */
static void add_callbacks(struct catalog *catalog, struct family *family, const struct outline *outline,
                          uint64_t offset)
{
	for (const struct slot *slot = outline->slots; slot < outline->slots + outline->slot_count; slot++) {
		int32_t distance = may_lead_to_code(catalog, slot) ? (int32_t)(slot->offset - offset) : 0;
		for (int32_t *kept = family->callbacks; distance && kept < family->callbacks + MAX_CALLBACKS;
		     kept++) {
			int32_t other = *kept;
			if (!other || llabs(distance) < llabs(other)) {
				*kept = distance;
				distance = other;
			}
		}
	}
}

static uint32_t family_of(struct sources *sources, const struct met_field *met, const struct fact *fact)
{
	const struct pointer_field *field = met->field;
	bool is_by_field = fact->claim <= CLAIM_ARM;
	uint64_t key = is_by_field ? (uint64_t)field->step->id << 1 | 1 : (uint64_t)fact->type->id << 1;
	uint32_t known = map_get(&sources->families_by_key, key);
	if (known)
		return known;
	struct family family = {0};
	struct type *holder = met->run->type;
	while (holder->kind == TYPE_ARRAY)
		holder = holder->target;
	if (is_by_field && field->node == met->run->node && holder->size) {
		const struct outline *outline = catalog_outline(sources->catalog, holder);
		uint64_t offset = (field->offset - met->run->offset) % holder->size;
		add_tag_members(&family, outline, offset, false);
		if (fact->claim == CLAIM_ADDRESS)
			add_callbacks(sources->catalog, &family, outline, offset);
	}
	for (unsigned i = 0; i < fact_type_count(fact); i++) {
		if (type_is_record(fact_type(fact, i)) &&
		    (!fact->arm_count || catalog_is_base(sources->catalog, fact_type(fact, i)))) {
			add_tag_members(&family, catalog_outline(sources->catalog, fact_type(fact, i)), 0, true);
			break;
		}
	}
	vector_push(&sources->families, family);
	map_put(&sources->families_by_key, key, sources->families.count - 1);
	return sources->families.count - 1;
}

static struct fact fact_of(const struct met_field *met)
{
	const struct step *step = met->field->step;
	struct fact fact = {.type = met->field->target, .claim = met->is_unsure ? CLAIM_UNSURE : CLAIM_DECLARED};
	while (fact.type->kind == TYPE_ARRAY)
		fact.type = fact.type->target;
	if (step->kind == STEP_CHOICE) {
		fact.arms = step->arms;
		fact.arm_count = min_u64(step->arm_count, UINT16_MAX);
	}
	if (fact.type->kind == TYPE_VOID && !fact.arm_count)
		fact.claim = CLAIM_ADDRESS;
	else if (step->is_in_union)
		fact.claim = CLAIM_ARM;
	return fact;
}

static void note_file(struct sources *sources, struct circumstances *circumstances, struct type *type)
{
	uint32_t file = type ? catalog_file(sources->catalog, type) : 0;
	if (file && file != circumstances->files[0]) {
		circumstances->files[1] = circumstances->files[0];
		circumstances->files[0] = file;
	}
}

uint32_t sources_add(struct sources *sources, const struct met_field *met)
{
	const struct source *parent = &sources->list.items[met->parent];
	struct source source = {.fact = fact_of(met), .is_spare = met->around};
	source.family = met->around ? 0 : family_of(sources, met, &source.fact);
	source.circumstances.holder = met->around ? met->around : met->field->step->record;
	struct type *holder = source.circumstances.holder;
	if (source.fact.claim == CLAIM_ADDRESS && !met->around && holder && holder->language == LANGUAGE_CXX &&
	    strchr(holder->name, '<') && !type_is_library(holder))
		source.circumstances.argument = type_argument(sources->catalog->types, holder, 0);
	source.circumstances.is_system = parent->circumstances.is_system;
	memcpy(source.circumstances.files, parent->circumstances.files, sizeof source.circumstances.files);
	note_file(sources, &source.circumstances, met->run->type);
	note_file(sources, &source.circumstances, met->field->step->record);
	// Along a list or a tree the context stays the same.
	bool is_recursive = met->around ? parent->is_spare
	                                : type_is_record(source.fact.type) && source.fact.type == parent->fact.type;
	for (unsigned i = 0; i < CONTEXT_DEPTH; i++)
		source.context[i] =
			is_recursive ? parent->context[i] : hash_pair(met->path, i ? parent->context[i - 1] : 0);
	return keep(sources, sources_key(sources, met), source);
}

void family_note(struct family *family, struct subject *subject)
{
	if (!family->members.count)
		return;
	uint64_t seen = ++family->seen, place = seen <= MAX_EXAMPLES ? seen - 1 : hash_number(seen) % seen;
	if (place == family->examples.count && place < MAX_EXAMPLES)
		vector_push(&family->examples, tag_example_of(subject));
	else if (place < MAX_EXAMPLES)
		family->examples.items[place] = tag_example_of(subject);
}

uint64_t family_callbacks(const struct family *family, const struct graph *graph, const struct tag_example *example,
                          uint64_t ret[MAX_CALLBACKS])
{
	uint64_t hash = 0;
	for (unsigned i = 0; i < MAX_CALLBACKS; i++) {
		uint64_t address =
			family->callbacks[i] && example->holder != NO_NODE
				? graph_word(graph, example->holder, example->holder_offset + family->callbacks[i])
				: 0;
		ret[i] = address && leads_to_code(graph, address) ? address : 0;
		hash = ret[i] ? hash_pair(hash, address) : hash;
	}
	return hash;
}

bool family_update_tag(struct family *family, const struct graph *graph)
{
	if (family->seen < FEWEST_EXAMPLES || family->seen < 4 * family->searched_at)
		return false;
	family->searched_at = family->seen;
	struct tag_bits old = family->tag;
	struct tag_bits tag = tag_find(graph, &family->members, family->examples.items, family->examples.count);
	if (!tag.type)
		return false;
	family->is_tag_proven = true;
	family->tag = tag;
	bool has_changed = !old.type || old.is_in_target != tag.is_in_target || old.offset != tag.offset ||
	                   old.shift != tag.shift || old.width != tag.width;
	family->tag_version += has_changed;
	return has_changed;
}
