// Which objects only serve a container, and how many entries each has.
#include "links/declared.h"

#include "values/contents.h"

bool typing_storage_of(struct typing *typing, uint32_t object, struct type **entry, uint64_t *count)
{
	const struct label *label = typing_label(typing, object);
	*entry = NULL;
	*count = 0;
	if (!label->name || !label->type)
		return false;
	if (label->is_storage) {
		struct range used = typing_used_part(typing, object);
		const struct type *element = label->type;
		bool is_index = label->is_index || (element->kind == TYPE_POINTER &&
		                                    layout_of(typing->values, element->target)->is_storage);
		*entry = is_index ? NULL : label->type;
		*count = is_index ? 0 : (used.end - used.start) / max_u64(label->type->size, 1);
		return true;
	}
	if (!layout_of(typing->values, label->type)->is_storage)
		return false;
	struct contents contents;
	struct member value;
	value_contents(typing->values,
	               (struct typed_value){.node = object, .offset = label->offset, .type = label->type},
	               &contents);
	if (contents.kind == CONTENTS_ELEMENTS || contents.kind == CONTENTS_TEXT) {
		*entry = contents.entry;
		*count = contents.length;
	} else if (contents.arm.type || type_find_member(typing->types, label->type, "value", &value)) {
		*entry = contents.arm.type ? contents.arm.type : value.type;
		*count = 1;
	}
	return true;
}
