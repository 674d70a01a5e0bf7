// Which group a fact puts its object in, and what is asked about that group.
#include "base/bitmap.h"
#include "typing/bytes.h"
#include "typing/groups.h"

enum { LARGEST_INSET = 2048 };

static const struct arm *arms_of_union(struct typer *typer, struct type *type, unsigned *count)
{
	VECTOR(struct arm) arms = {0};
	members_each(member, typer->types, type)
		vector_push(&arms, (struct arm){member->type, member->name});
	*count = arms.count;
	return pool_adopt(&typer->pool, &arms);
}

/** What the program asked for in a block: all of it, or what follows a size prefix. */
struct request {
	uint64_t start;
	struct room room;
};

static struct request request_of(struct typer *typer, const struct fact *fact)
{
	struct request request = {0, typer_room(typer, fact->object, 0)};
	if (fact->offset && typer_follows_prefix(typer, fact, &request.room))
		request.start = fact->offset;
	else if (fact->offset > typer->usual_prefix)
		request.start = typer_usual_prefix(typer, fact->object, &request.room);
	return request;
}

struct known_tag {
	struct type *type; // NULL if there is none
	uint64_t value;
};

static struct question ask(struct typer *typer, const struct fact *fact, struct request request,
                           struct known_tag tag)
{
	const struct step *step = fact->visit ? fact->visit->step : NULL;
	const struct module *module = graph_root_module(typer->graph, fact->route.root);
	struct question question = {request.start, request.room, fact->type, fact->offset - request.start};
	question.looks_ahead = true;
	memcpy(question.files, fact->route.files, sizeof question.files);
	question.allows_system = module && module_is_system(module);
	question.tag_name =
		tag.type && tag.type->kind == TYPE_ENUM ? type_enumerator(typer->types, tag.type, tag.value) : NULL;
	question.expected = step && !type_is_record(fact->type) ? step->record : NULL;
	if (step && step->kind == STEP_CHOICE && fact->type->kind == TYPE_VOID) {
		question.arms = step->arms;
		question.arm_count = step->arm_count;
	} else if (fact->type->kind == TYPE_UNION && fact->type->size > question.room.most) {
		question.arms = arms_of_union(typer, fact->type, &question.arm_count);
	}
	if (question.arm_count && question.offset)
		question.room = typer_room(typer, fact->object, fact->offset);
	return question;
}

// A group shares its offset, so one that tells nothing is replaced by one that stands for all.
// False if the object is not to join a group for this fact.
static bool simplify(struct typer *typer, struct fact *fact)
{
	const struct graph *graph = typer->graph;
	if (type_is_record(fact->type))
		return fact->offset <= LARGEST_INSET;
	bool is_flagged = fact->type->kind == TYPE_VOID && fact->offset < graph->word_size && fact->offset &&
	                  !bytes_are_text(graph, fact->object, fact->offset);
	fact->offset = is_flagged ? 0 : min_u64(fact->offset, LARGEST_INSET);
	if (fact->visit && fact->visit->step->kind == STEP_CHOICE)
		return true; // the arm that wins may be a void pointer, and bring the object back here
	return bitmap_claim(fact->type->size ? typer->inference->is_waiting_as_scalar
	                                     : typer->inference->is_waiting,
	                    fact->object);
}

/** The tag that tells what the fact's object is: its own, or one beside the pointer to it. */
static struct known_tag read_tag(struct typer *typer, const struct fact *fact)
{
	bool is_beside = fact->visit && !type_is_record(fact->type);
	const struct tag *tag =
		is_beside ? &fact->visit->step->tag : &layout_of(typer->typing->values, fact->type)->tag;
	uint64_t value = is_beside ? tag_value(typer->graph, fact->visit->node, fact->holder_offset, tag)
	                           : tag_value(typer->graph, fact->object, fact->offset, tag);
	// Large values are folded, so that there are few groups whatever it holds.
	return (struct known_tag){tag->type, value > UINT8_MAX ? UINT8_MAX + 1 + (uint8_t)value : value};
}

/** A key for the field that holds the pointer. Where a tag tells, one field holds the same in every container. */
static uint64_t field_key(const struct fact *fact, struct known_tag tag)
{
	const struct step *step = fact->visit ? fact->visit->step : NULL;
	if (step && step->kind == STEP_CHOICE && tag.type)
		return hash_pair(
			hash_pair(step->arms[0].type->id, (uint64_t)fact->visit->type->id << 32 | step->offset),
			tag.value);
	uint32_t context = tag.type && type_is_record(fact->type) ? 0 : fact->route.context;
	uint64_t key = hash_pair(hash_pair(context, fact->type->id), tag.value);
	if (step && step->record && !type_is_record(fact->type)) // the context ends after the first few fields
		return hash_pair(key, (uint64_t)step->record->id << 32 | step->offset);
	return key;
}

void inference_defer(struct typer *typer, const struct fact *given)
{
	struct fact fact = *given;
	if (type_is_record(fact.type) || fact.type->kind == TYPE_VOID)
		pools_note(typer, &fact);
	if (typer_is_typed(typer, fact.object) || !simplify(typer, &fact))
		return;
	struct known_tag tag = read_tag(typer, &fact);
	struct request request = request_of(typer, &fact);
	uint64_t field = field_key(&fact, tag);
	uint64_t key = hash_pair(field, fact.offset << 40 ^ request.start << 56 ^ request.room.most);
	struct group *group = map_get_pointer(&typer->inference->by_key, key);
	if (!group) {
		group = group_add(typer, &(struct group){key, ask(typer, &fact, request, tag),
		                                         group_field(typer, field), fact.route, fact.evidence});
		bool is_measured = typer_count_beside(typer, &fact, group->question.room);
		group->field->measured += is_measured;
		group->field->unmeasured += !is_measured;
	}
	group_add_member(typer, group, fact.object);
}
