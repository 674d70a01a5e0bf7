// Smart pointers, and the types of both languages' libraries that point without owning.
#include "debuginfo/type_names.h"
#include "typing/containers/container.h"

static bool prepare_unique_ptr(struct typing *typing, struct layout *layout)
{
	members_each(member, typing->types, layout->type)
		layout_add_value(typing, layout, member->type, member->offset);
	return true;
}

const struct container std_unique_ptr_container = {{"std::unique_ptr<"}, prepare_unique_ptr};

enum { SHARED_VALUE, SHARED_BLOCK };

static bool prepare_shared_ptr(struct typing *typing, struct layout *layout)
{
	const struct type *pointer = container_member_type(typing, layout->type, "_M_ptr");
	if (!pointer || pointer->kind != TYPE_POINTER || !FIND_FIELDS(typing, layout, "_M_ptr", "_M_pi"))
		return false;
	layout->element = pointer->target;
	return true;
}

// The block goes first: its vtable tells all about it, and the value may lie inside it.
static void follow_shared_ptr(struct visit *visit, const struct layout *layout, uint64_t offset)
{
	visit_follow(visit, offset + layout->fields[SHARED_BLOCK], visit->typing->types->void_type);
	const struct pointer *block = visit_pointer(visit, offset + layout->fields[SHARED_BLOCK]);
	const struct pointer *value = visit_pointer(visit, offset + layout->fields[SHARED_VALUE]);
	const struct label *label = block ? typing_label(visit->typing, block->target) : NULL;
	if (!value || !block || value->target != block->target) {
		visit_follow(visit, offset + layout->fields[SHARED_VALUE], layout->element);
	} else if (label->type && label->type->kind == TYPE_OPAQUE &&
	           map_claim(&visit->typer->followed_shared, block->target)) {
		typer_add_work(visit->typer,
		               (struct work){block->target, visit_route(visit, layout->element), 1,
		                             .offset = pointer_depth(visit->graph, visit->node, value),
		                             .type = layout->element});
	}
}

static void describe_shared_ptr(const struct visit *visit, const struct layout *layout, uint64_t offset,
                                struct text *ret)
{
	uint64_t block = container_word(visit, layout, offset, SHARED_BLOCK);
	uint32_t owners = 0;
	program_read(visit->graph->heaps->program, block + visit->graph->word_size, &owners, sizeof owners);
	if (block)
		text_format(ret, "-> %s, %u owner%s", layout->element->name, owners, plural(owners));
	else
		text_add(ret, "empty");
}

const struct container std_shared_ptr_container = {
	{"std::shared_ptr<"}, prepare_shared_ptr, follow_shared_ptr, .describe = describe_shared_ptr};

static struct type *first_argument(struct typing *typing, struct type *class)
{
	AUTO_TEXT name = {0};
	if (class->origin.entry)
		return type_argument(typing->types, class, 0);
	if (!name_argument(class->name, 0, &name))
		return NULL;
	bool is_pointer = ends_with(name.items, "*");
	text_truncate(&name, name.count - (is_pointer ? 1 + ends_with(name.items, " *") : 0));
	struct type *type =
		types_find(typing->types, name.items + (starts_with(name.items, "const ") ? strlen("const ") : 0));
	return type && is_pointer ? type_pointer_to(typing->types, type) : type;
}

// A control block is a vtable pointer and two counts, and then the value (make_shared) or a pointer to it.
struct type *shared_block_type(struct typing *typing, struct type *class)
{
	bool is_in_place = starts_with(class->name, "std::_Sp_counted_ptr_inplace<");
	struct type *value = is_in_place || starts_with(class->name, "std::_Sp_counted_ptr<")
	                             ? first_argument(typing, class)
	                             : NULL;
	if (!value || !value->size || (!is_in_place && value->kind != TYPE_POINTER))
		return class;
	uint64_t word = typing->graph->word_size;
	struct member member = {.offset = align_up(word + 8, type_alignment(typing->types, value))}, found;
	if (type_find_member(typing->types, class, is_in_place ? "_M_storage" : "_M_ptr", &found))
		member = found;
	AUTO_FREE char *name = string_format("std::shared_ptr<%s> %s", (is_in_place ? value : value->target)->name,
	                                     is_in_place ? "block" : "count");
	bool is_new;
	struct type *block =
		container_make_type(typing, name, align_up(member.offset + value->size, word), value, &is_new);
	struct type *count =
		type_intern(typing->types,
	                    &(struct type){.kind = TYPE_INTEGER, .is_signed = true, .name = "int", .size = 4}, 0);
	if (is_new) {
		container_add_member(block, "_vptr", type_pointer_to(typing->types, typing->types->void_type), 0,
		                     false);
		container_add_member(block, "(owners)", count, word, false);
		container_add_member(block, "(weak)", count, word + 4, false);
		container_add_member(block, "(value)", value, member.offset, false);
	}
	return block;
}

static bool prepare_borrower(struct typing *typing, struct layout *layout)
{
	for (uint64_t at = 0; at < min_u64(layout->type->size, 64); at += typing->graph->word_size)
		layout_add_pointer(layout, typing->types->void_type, at, true);
	return true;
}

const struct container borrower_container = {
	{"std::weak_ptr<", "std::basic_string_view<", "std::string_view", "std::span<",
         "__gnu_cxx::__normal_iterator<", "std::_List_iterator<", "std::_List_const_iterator<",
         "std::_Rb_tree_iterator<", "std::_Rb_tree_const_iterator<", "std::_Deque_iterator<",
         "std::__detail::_Node_iterator<", "std::__detail::_Node_const_iterator<", "alloc::rc::Weak<",
         "alloc::sync::Weak<"},
	prepare_borrower};
