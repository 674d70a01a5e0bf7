// A description needs only to say where the type points at one of its chunks: how those are linked to one another
// is found from their shape, which spares us the private layouts of each version.
#include "pools/described.h"

#include "base/text.h"

struct description {
	const char *type;   // the start of its name
	const char *name;   // for its pools
	const char *member; // that points into a chunk; NULL for any, as the library may keep the type's DWARF to
	                    // itself
};

static const struct description descriptions[] = {
	{.type = "std::pmr::monotonic_buffer_resource", .name = "std::pmr::monotonic_buffer_resource"},
	{.type = "google::protobuf::Arena", .name = "google::protobuf::Arena"},
	{.type = "llvm::BumpPtrAllocatorImpl<", .name = "llvm::BumpPtrAllocator", .member = "CurPtr"},
};

static const struct description *describe(const struct type *type)
{
	for (const struct description *known = descriptions; known < descriptions + LENGTH(descriptions); known++)
		if (ends_with(known->type, "<") ? starts_with(type->name, known->type)
		                                : equal(type->name, known->type))
			return known;
	return NULL;
}

// A member whose type is known only by name has no size, and reaches as far as the next.
static const struct member *member_at(struct type_table *types, struct type *type, uint64_t offset)
{
	const struct member *found = NULL;
	members_each(member, types, type) {
		bool covers = offset - member->offset < member->type->size || member->type->kind == TYPE_OPAQUE;
		if (member->offset <= offset && !member->is_virtual_base &&
		    (!found || member->offset > found->offset || covers))
			found = found && member->offset < found->offset ? found : covers ? member : NULL;
	}
	return found;
}

static const struct description *find_around(struct type_table *types, struct type *type, uint64_t offset)
{
	for (unsigned depth = 0; depth < MAX_TYPE_DEPTH; depth++) {
		if (type->kind == TYPE_ARRAY && type->target->size) {
			type = type->target;
			offset %= type->size;
			continue;
		}
		const struct description *description = describe(type);
		const struct member *member = type->kind == TYPE_STRUCT ? member_at(types, type, offset) : NULL;
		if (description)
			return !description->member || (member && equal(member->name, description->member))
			               ? description
			               : NULL;
		if (!member)
			break;
		offset -= member->offset;
		type = member->type;
	}
	return NULL;
}

const char *arena_type_around(struct arena_types *types, uint32_t holder, const struct pointer *pointer)
{
	const struct graph *graph = types->typing->graph;
	const struct root *root = graph_root(graph, holder);
	const struct label *label = root ? NULL : typing_label(types->typing, holder);
	struct type *type = root ? root->type : label->type;
	uint64_t offset = pointer_offset(graph, pointer), start = root ? 0 : label->offset;
	if (!type || type->language != LANGUAGE_CXX || offset < start)
		return NULL;
	offset = label && label->form == FORM_ARRAY && type->size ? (offset - start) % type->size : offset - start;
	uint64_t key = hash_pair(type->id, offset);
	if (!map_get(&types->by_field, key)) {
		const struct description *description = find_around(types->typing->types, type, offset);
		map_put_pointer(&types->by_field, key, description ? description->name : "");
	}
	const char *name = map_get_pointer(&types->by_field, key);
	return *name ? name : NULL;
}
