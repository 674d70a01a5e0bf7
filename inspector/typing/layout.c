#include "typing/layout.h"

struct step_notes *step_notes_of(struct typing *typing, const struct step *step)
{
	while (typing->step_notes.count <= step->id)
		vector_push(&typing->step_notes, NULL);
	struct step_notes **notes = &typing->step_notes.items[step->id];
	return *notes = *notes ? *notes : POOL_NEW(&typing->pool, struct step_notes);
}

struct type_notes *type_notes_of(struct typing *typing, const struct type *type)
{
	while (typing->type_notes.count <= type->id)
		vector_push(&typing->type_notes, NULL);
	struct type_notes **notes = &typing->type_notes.items[type->id];
	if (!*notes) {
		const char *file =
			type->language == LANGUAGE_C && type->kind == TYPE_STRUCT ? type_file(type) : NULL;
		*notes = POOL_NEW(&typing->pool, struct type_notes);
		(*notes)->file = file ? (uint16_t)hash_bytes(file, strlen(file)) | 1 : 0;
	}
	return *notes;
}
