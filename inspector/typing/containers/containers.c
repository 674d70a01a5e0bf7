#include "typing/containers/container.h"

#define CONTAINER(name) extern const struct container name##_container;
#include "typing/containers/containers.def"
#undef CONTAINER

static const struct container *const containers[] = {
#define CONTAINER(name) &name##_container,
#include "typing/containers/containers.def"
};

// `std::map<K, V>::iterator` is no map.
static bool is_instance(const char *name, const char *prefix)
{
	if (!ends_with(prefix, "<") || !starts_with(name, prefix))
		return equal(name, prefix);
	unsigned depth = 1;
	const char *at = name + strlen(prefix);
	for (; *at && depth; at++)
		depth += (*at == '<') - (*at == '>' && at[-1] != '-');
	return !*at;
}

static bool is_candidate(const struct container *container, const struct type *type)
{
	for (size_t i = 0; i < LENGTH(container->prefixes) && container->prefixes[i]; i++)
		if (is_instance(type->name, container->prefixes[i]))
			return true;
	return !container->prefixes[0] && type->language == LANGUAGE_RUST; // those go by their members
}

bool container_prepare(struct typing *typing, struct layout *layout)
{
	for (size_t i = 0;
	     layout->type->language != LANGUAGE_C && layout->type->origin.entry && i < LENGTH(containers); i++) {
		const struct container *container = containers[i];
		if (!is_candidate(container, layout->type) || !container->prepare(typing, layout))
			continue;
		layout->container = container;
		layout->alignment = max_u64(layout->alignment, min_u64(layout->type->size & -layout->type->size,
		                                                       typing->graph->word_size));
		if (container->follow || container->find_value)
			vector_push(&layout->steps, (struct step){STEP_CONTAINER, .type = layout->type});
		return true;
	}
	return false;
}

void container_follow(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	struct member value;
	if (layout->container->follow)
		layout->container->follow(visit, layout, offset);
	else if (layout->container->find_value(visit, layout, offset, &value))
		visit_value(visit, value.type, offset + value.offset);
}

bool container_find_fields(struct typing *typing, struct layout *layout, const char *const *names)
{
	for (size_t i = 0; names[i]; i++) {
		struct member member;
		if (!type_find_path(typing->types, layout->type, names[i], &member))
			return false;
		layout->fields[i] = member.offset;
	}
	return true;
}

struct type *container_member_type(struct typing *typing, struct type *type, const char *name)
{
	struct member member;
	return type && type_find_member(typing->types, type, name, &member) ? member.type : NULL;
}

struct type *container_make_type(struct typing *typing, const char *name, uint64_t size, const struct type *part,
                                 bool *is_new)
{
	struct type *type = type_intern(
		typing->types,
		&(struct type){.kind = TYPE_STRUCT, .language = LANGUAGE_CXX, .name = name, .size = size},
		part->id);
	*is_new = !type->is_composed;
	type->is_composed = true;
	return type;
}

void container_add_member(struct type *type, const char *name, struct type *member, uint64_t offset,
                          bool is_borrowed)
{
	vector_push(&type->composition.members, (struct member){name, member, offset, .is_borrowed = is_borrowed});
}

void container_claim_array(struct visit *visit, uint64_t offset, struct type *element, uint64_t used,
                           uint64_t capacity)
{
	struct pointer *pointer = visit_pointer(visit, offset);
	if (!pointer || used > capacity)
		return;
	uint64_t depth = pointer_depth(visit->graph, visit->node, pointer);
	struct room room = typer_room(visit->typer, pointer->target, depth);
	if (capacity > room.most)
		return;
	pointer->link = LINK_PLAIN;
	struct route route = visit_route(visit, element);
	struct label label = {element, FORM_ARRAY, .offset = depth, .reason = "it is a container's buffer"};
	// With an allocator of its own, a container has only a part of the block.
	if (depth <= 4 * (uint64_t)visit->graph->word_size && 2 * capacity + 32 >= room.least) {
		if (element->size)
			typer_label_buffer(visit->typer, pointer->target, label,
			                   (struct range){depth, depth + used}, route);
	} else if (element->size && used &&
	           map_claim(&visit->typer->followed_buffers, hash_pair(pointer->target, depth))) {
		typer_add_work(visit->typer, (struct work){pointer->target, route, used / element->size,
		                                           .offset = depth, .type = element});
	}
}
