// From a fact to a label. A pointer proves only that a T lies at some offset of an object. If the allocator's
// rounding leaves no room for anything else, the object is a T. Otherwise it is an array, a T with a flexible tail,
// or a larger struct with a T in it. What is plain is decided here, and the rest is left to inference, after the
// T's own pointers have been followed.
#include "base/bitmap.h"
#include "typing/bytes.h"
#include "typing/inference.h"
#include "typing/match.h"

enum { NEIGHBOURHOOD = 24, WIDE_ALIGNMENT = 32, MAX_COUNT = (1 << 30) - 1 };

static void add_tail_work(struct typer *typer, uint32_t object, const struct label *label, struct route route)
{
	const struct layout *layout = layout_of(typer->typing->values, label->type);
	struct type *element = layout->tail_element;
	uint64_t start = label->offset + layout->tail_offset, span = block_span(typer->graph->objects, object);
	if (element && start < span)
		typer_add_work(typer,
		               (struct work){object, route, min_u64((span - start) / element->size, MAX_COUNT),
		                             .is_unsure = true, .offset = start, .type = element});
}

void typer_label(struct typer *typer, uint32_t object, struct label label, struct route route)
{
	typer->typing->label_of[object] = typing_intern_label(typer->typing, label);
	typer->progress++;
	if ((label.evidence == EVIDENCE_DECLARED || label.evidence == EVIDENCE_EXACT) && label.form != FORM_ARRAY &&
	    type_is_record(label.type))
		precedents_note(typer, label.type, object, label.offset);
	if (!graph_has_pointers(typer->graph, object) || label.type->kind == TYPE_OPAQUE)
		return;
	struct work work = {object, route, 1, .offset = label.offset, .type = label.type};
	if (label.form == FORM_ARRAY) {
		work.count = min_u64(typer_room(typer, object, label.offset).most / label.type->size, MAX_COUNT);
		work.is_unsure = true;
	}
	typer_add_work(typer, work);
	if (label.form == FORM_TAILED)
		add_tail_work(typer, object, &label, route);
}

bool typer_label_storage(struct typer *typer, const struct storage *storage)
{
	static const char *const reasons[] = {[STORAGE_ARRAY] = "it is a container's buffer",
	                                      [STORAGE_TABLE] = "a container keeps its values there",
	                                      [STORAGE_INDEX] = "it lists a container's other blocks"};
	struct typing *typing = typer->typing;
	uint32_t object = storage->from.pointer->target;
	const struct label *old = typing_label(typing, object);
	bool is_lone_element = old->evidence == EVIDENCE_EXACT && old->type && !old->offset &&
	                       type_contains(typer->types, storage->element, 0, old->type);
	if (old->is_certain && !is_lone_element)
		return false;
	struct label label = {.type = storage->element,
	                      .form = storage->kind == STORAGE_ARRAY ? FORM_ARRAY : FORM_STORAGE,
	                      .evidence = EVIDENCE_DECLARED,
	                      .offset = storage->capacity.start,
	                      .name = storage->name,
	                      .reason = reasons[storage->kind],
	                      .is_certain = true,
	                      .is_storage = true,
	                      .is_index = storage->kind == STORAGE_INDEX};
	typing->label_of[object] = typing_intern_label(typing, label);
	typer->progress++;
	struct range used = storage->used;
	uint64_t span = block_span(typer->graph->objects, object), size = label.type->size;
	bool is_partly_used = used.start > label.offset ||
	                      used.end < heaps_smallest_request(typer->graph->heaps, object) ||
	                      (span - used.end >= size && size > 1);
	if (is_partly_used && span <= UINT32_MAX && !label.is_index)
		vector_push(&typing->partly_used, (struct partly_used){object, used.start, used.end});
	return true;
}

void typer_add_part(struct typer *typer, struct work work)
{
	if (!graph_has_pointers(typer->graph, work.node))
		return;
	vector_push(&typer->typing->parts, (struct value_run){.node = work.node,
	                                                      .link = LINK_PLAIN,
	                                                      .offset = work.offset,
	                                                      .count = 1,
	                                                      .type = work.type});
	typer_add_work(typer, work);
}

static void accept(struct typer *typer, const struct fact *fact, enum form form)
{
	const char *reason = fact->evidence == EVIDENCE_DECLARED
	                             ? REASON_DECLARED
	                             : "it matches this arm of the union that points at it";
	typer_label(typer, fact->object,
	            (struct label){fact->type, form, fact->evidence, fact->offset, .reason = reason}, fact->route);
}

// Pointers dangle and get cast. A field whose first targets all look right is trusted with the rest.
static bool looks_right(struct typer *typer, const struct fact *fact, bool insists)
{
	struct step_notes *step = fact->visit ? fact->visit->notes : NULL;
	if (!insists && visit_is_trusted(fact->visit))
		return true;
	struct match match = match_one(typer, fact->type, fact->object, fact->offset);
	bool is_right = match_is_plausible(match) || (!insists && match.contradictions == 1 &&
	                                              !bytes_are_text(typer->graph, fact->object, fact->offset));
	if (step && step->checked < TARGETS_CHECKED) {
		step->checked++;
		step->failed += !is_right;
	}
	return is_right;
}

static uint64_t part_key(uint32_t object, const struct type *type, uint64_t offset)
{
	return hash_pair((uint64_t)object << 32 | type->id, offset);
}

static void place_part(struct typer *typer, const struct fact *fact)
{
	const struct label *label = typing_label(typer->typing, fact->object);
	if (label->type == fact->type && label->offset == fact->offset)
		return;
	uint64_t key = part_key(fact->object, fact->type, fact->offset);
	if (label->form && map_get(&typer->followed_parts, key))
		return;
	if (!looks_right(typer, fact, label_is_whole(label)))
		return;
	// The label keeps the part that says most about the whole: one that lies inside it.
	bool says_more =
		label->form == FORM_PART && !label->offset && fact->offset && label->evidence <= fact->evidence;
	if (says_more)
		map_claim(&typer->followed_parts, part_key(fact->object, label->type, 0));
	if (label->form && !says_more)
		map_claim(&typer->followed_parts, key);
	else
		typer->typing->label_of[fact->object] = typing_intern_label(
			typer->typing, (struct label){fact->type, FORM_PART, fact->evidence, fact->offset});
	typer_add_part(typer,
	               (struct work){fact->object, fact->route, 1, .offset = fact->offset, .type = fact->type});
	inference_defer(typer, fact);
}

uint64_t typer_count_beside(const struct typer *typer, const struct fact *fact, struct room room)
{
	uint64_t size = max_u64(fact->type->size, 1);
	uint64_t from = fact->holder_offset - min_u64(fact->holder_offset, NEIGHBOURHOOD);
	for (uint64_t at = from; fact->visit && at <= fact->holder_offset + NEIGHBOURHOOD; at += 4) {
		uint64_t count = graph_number(typer->graph, fact->visit->node, at, 4);
		if (count >= 2 && count * size + (size == 1) >= room.least && count * size <= room.most)
			return count;
	}
	return 0;
}

static bool is_plainly_array(struct typer *typer, const struct fact *fact, struct room room)
{
	struct type *type = fact->type;
	if (!room_fits_array(room, type->size))
		return false;
	const struct label *known = typing_label(typer->typing, fact->object);
	uint64_t count = typer_count_beside(typer, fact, room);
	if (!count && known->form == FORM_PART && known->offset > fact->offset &&
	    !type_contains(typer->types, type, (known->offset - fact->offset) % type->size, known->type))
		return false; // it is only the first thing in an arena
	if (typer_has_wider(typer, type, room))
		return count >= 8;
	if (!count && !typer_repeats(typer, type, fact->object, fact->offset))
		return false;
	struct match second = match_one(typer, type, fact->object, fact->offset + type->size);
	if (!count && !layout_of(typer->typing->values, type)->steps.count &&
	    graph_has_pointers(typer->graph, fact->object))
		return false;
	// A list's node is more often followed by a payload than by more nodes.
	return count || (!second.contradictions &&
	                 (second.bits >= 3 || !layout_of(typer->typing->values, type)->is_recursive));
}

// To align a block to more than usual, malloc takes a larger one, and keeps an end that is too small to give back.
// In C that end may as well be the rest of a larger struct, so there inference decides.
static bool is_aligned_with_slack(struct typer *typer, const struct fact *fact, struct room room)
{
	uint64_t size = fact->type->size;
	return size > WIDE_ALIGNMENT && size % WIDE_ALIGNMENT == 0 && size + WIDE_ALIGNMENT >= room.least &&
	       (graph_start(typer->graph, fact->object) + fact->offset) % WIDE_ALIGNMENT == 0 &&
	       fact->type->language == LANGUAGE_RUST;
}

static void place_record(struct typer *typer, const struct fact *fact, struct room room, bool insists)
{
	struct type *type = fact->type;
	const struct layout *layout = layout_of(typer->typing->values, type);
	enum form form = FORM_NONE;
	if (type->size > room.most && type->kind == TYPE_UNION) {
		inference_defer(typer, fact); // only one arm was allocated
		return;
	}
	if (layout->least_size > room.most ||
	    (layout->has_vtable && !fact->offset && !bitmap_get(typer->graph->begins_in_module, fact->object)))
		return;
	bool has_spare_word = room.most >= type->size + typer->graph->word_size;
	if (layout->tail_element || type->size > room.most)
		form = FORM_TAILED;
	else if ((layout->most_extra || layout->is_storage) &&
	         room_fits_loosely(typer, (struct room){room.least, UINT64_MAX}, type->size + layout->most_extra))
		form = FORM_ONE;
	else if (type->size >= room.least)
		form = has_spare_word && typer_has_wider(typer, type, room) ? FORM_NONE : FORM_ONE;
	else if (typer_has_payload(typer, type, fact->object, fact->offset) && !typer_has_wider(typer, type, room))
		form = FORM_TAILED;
	else if (is_plainly_array(typer, fact, room))
		form = FORM_ARRAY;
	else if (is_aligned_with_slack(typer, fact, room))
		form = FORM_ONE;
	if (form == FORM_ONE && room.most >= 2 * type->size &&
	    graph_pointer_from(typer->graph, fact->object, type->size) !=
	            graph_pointer_from(typer->graph, fact->object, 2 * type->size) &&
	    typer_count_beside(typer, fact, room))
		form = FORM_ARRAY;
	if (form && looks_right(typer, fact, insists))
		accept(typer, fact, form);
	else if (!form && !typer_is_typed(typer, fact->object))
		place_part(typer, fact);
}

static void place_scalar(struct typer *typer, const struct fact *fact, struct room room)
{
	struct type *type = fact->type;
	if (type->size > room.most || typing_label(typer->typing, fact->object)->form == FORM_PART)
		return;
	// `char *` also serves as a pointer to anything, and `T **` as one to a first member.
	bool may_be_struct = type->kind != TYPE_POINTER && graph_has_pointers(typer->graph, fact->object) &&
	                     graph_pointer_at(typer->graph, fact->object, fact->offset);
	if (may_be_struct)
		inference_defer(typer, fact);
	else if (type->kind != TYPE_POINTER || looks_right(typer, fact, false))
		accept(typer, fact, room.most >= 2 * type->size ? FORM_ARRAY : FORM_ONE);
}

/** Whether the fact says more than the label that the object has. */
static bool refines(struct typer *typer, const struct fact *fact, const struct label *label)
{
	bool is_aggregate = type_is_record(fact->type) || fact->type->kind == TYPE_POINTER;
	if (label->is_certain || !is_aggregate || fact->offset > label->offset || fact->type == label->type)
		return false;
	if (label->type->kind == TYPE_OPAQUE ||
	    (label->type->kind == TYPE_POINTER && label->type->target->kind == TYPE_VOID))
		return true;
	if (label->type->kind == TYPE_CHAR)
		return type_contains(typer->types, fact->type, label->offset - fact->offset, label->type) ||
		       !bytes_are_text(typer->graph, fact->object, label->offset);
	bool is_trusted = visit_is_trusted(fact->visit) && fact->offset == label->offset;
	if (label->evidence == EVIDENCE_INFERRED && fact->evidence == EVIDENCE_DECLARED &&
	    (fact->type->size == label->type->size ||
	     (is_trusted && layout_of(typer->typing->values, fact->type)->tail_element)))
		return !type_contains(typer->types, label->type, 0, fact->type);
	return type_contains(typer->types, fact->type, label->offset - fact->offset, label->type);
}

// An array that nothing vouches for may be a pool of larger values that only begin with its element. And a guess,
// or such an array, is wrong if a list runs through a place where it has no link.
static bool disproves(struct typer *typer, const struct fact *fact, const struct label *label)
{
	bool is_array = label->form == FORM_ARRAY;
	if (!label_is_whole(label) || (!is_array && label->evidence != EVIDENCE_INFERRED) || label->is_certain ||
	    !label->type || !type_is_record(label->type) || !label->type->size || !type_is_record(fact->type) ||
	    fact->offset < label->offset)
		return false;
	uint64_t inset = fact->offset - label->offset;
	bool is_link = fact->offset && fact->visit && fact->visit->step->record == fact->type &&
	               !fact->visit->step->is_in_union && (is_array || inset < label->type->size);
	if (!(is_link || (is_array && type_contains(typer->types, fact->type, 0, label->type))) ||
	    type_contains(typer->types, label->type, inset % label->type->size, fact->type))
		return false;
	return !map_get(&typer->disproved, fact->object) && looks_right(typer, fact, true);
}

// A program may carve structs from an array of bytes, or from what follows another struct in its block.
static bool is_in_spare_bytes(struct typer *typer, const struct fact *fact, const struct label *label)
{
	if (fact->type->kind != TYPE_STRUCT || label->is_certain || !label->type ||
	    !layout_of(typer->typing->values, fact->type)->steps.count ||
	    fact->type->size > typer_room(typer, fact->object, fact->offset).most)
		return false;
	if (label->type->kind == TYPE_OPAQUE) // a control block whose class is known only by name
		return fact->offset > label->offset;
	if (label->form != FORM_TAILED)
		return label->form == FORM_ARRAY && label->type->kind == TYPE_CHAR && fact->offset > label->offset;
	const struct layout *layout = layout_of(typer->typing->values, label->type);
	if (!layout->tail_element)
		return fact->offset >= label->offset + label->type->size;
	return layout->tail_element->kind == TYPE_CHAR && fact->offset >= label->offset + layout->tail_offset;
}

static bool place_polymorphic(struct typer *typer, const struct fact *fact)
{
	struct type *class = typer_class_of(typer, fact->object);
	bool is_around_it = class && class != fact->type && type_is_record(fact->type) && !fact->offset &&
	                    fact->type->size <= block_span(typer->graph->objects, fact->object) &&
	                    type_contains(typer->types, fact->type, 0, class);
	return class && !is_around_it && typer_place_by_vtable(typer, fact->object, fact->route);
}

void typer_place(struct typer *typer, const struct fact *given)
{
	struct fact fact = *given;
	while (fact.type->kind == TYPE_ARRAY)
		fact.type = fact.type->target;
	if (fact.offset && fact.offset < layout_of(typer->typing->values, fact.type)->alignment)
		fact.offset = 0; // flag bits
	const struct label *label = typing_label(typer->typing, fact.object);
	if (disproves(typer, &fact, label)) {
		map_claim(&typer->disproved, fact.object);
		typer->typing->label_of[fact.object] = 0;
		label = typing_label(typer->typing, fact.object);
	}
	bool is_typed = label_is_whole(label);
	if (fact.type->kind == TYPE_FUNCTION)
		return;
	if (is_typed && !refines(typer, &fact, label)) {
		if (is_in_spare_bytes(typer, &fact, label))
			place_part(typer, &fact);
		return;
	}
	if (bitmap_get(typer->graph->begins_in_module, fact.object) && place_polymorphic(typer, &fact))
		return;
	struct room room = typer_room(typer, fact.object, fact.offset);
	bool is_own_block = !fact.offset || (fact.type->size && typer_follows_prefix(typer, &fact, &room));
	if (fact.type->kind == TYPE_OPAQUE && !fact.offset && !label->form)
		accept(typer, &fact, FORM_ONE);
	else if (!fact.type->size && fact.type->kind != TYPE_VOID &&
	         !layout_of(typer->typing->values, fact.type)->tail_element)
		return;
	else if (is_own_block && type_is_record(fact.type))
		place_record(typer, &fact, room,
		             is_typed || (fact.visit && fact.visit->is_unsure && fact.visit->notes->failed));
	else if (is_own_block && fact.type->size)
		place_scalar(typer, &fact, room);
	else if (!is_typed && type_is_record(fact.type) && fact.type->size <= room.most)
		place_part(typer, &fact);
	else if (!is_typed && (fact.type->kind == TYPE_VOID || fact.type->kind == TYPE_CHAR))
		inference_defer(typer, &fact);
}
