// What a block could be. A block is an optional header, then a value or an array, then an optional tail.
#pragma once

#include "typing/candidates/catalog.h"
#include "typing/facts/facts.h"
#include "typing/typing.h"

struct candidate {
	struct type *type;
	enum form form;  // FORM_PART stands for any struct that has the type there, and that the DWARF lacks
	uint64_t offset; // what lies between the sample's start and this is a header
	uint64_t end;    // of an array's last element; 0 if that is not known
};

typedef VECTOR(struct candidate) candidate_vector;

static inline uint64_t candidate_key(const struct candidate *candidate)
{
	return hash_pair((uint64_t)candidate->type->id << 8 | candidate->form, candidate->offset);
}

enum reach {
	REACH_NAMED,   // the types that the facts name
	REACH_RELATED, // the structs that contain or begin like those
	REACH_ALL,     // every struct that has the size, text, bytes, and arrays that the contents suggest
};

/** Appends each candidate once. */
void candidates_list(struct catalog *catalog, struct subject *subject, enum reach reach, candidate_vector *ret);

/** The type at that offset, as the one value of the block. Its form is FORM_NONE if it cannot be that. */
struct candidate candidate_value(struct catalog *catalog, const struct sample *sample, struct type *type,
                                 uint64_t offset);
/** Likewise as an array from there on. */
struct candidate candidate_array(struct catalog *catalog, const struct sample *sample, struct type *type,
                                 uint64_t offset);

/** Whether what follows a value of the type at the offset may be only the allocator's spare bytes. */
bool may_leave_spare(struct catalog *catalog, const struct sample *sample, struct type *type, uint64_t offset);

/** An array of pointers, if the block has nothing but pointers to blocks of one type. Else its form is FORM_NONE.
 */
struct candidate candidate_pointers(struct catalog *catalog, const struct typing *typing, struct sample *sample);

/** What a candidate has at the place where a pointer to some type points. */
enum relation {
	RELATION_OTHER,  // something else
	RELATION_SPARE,  // bytes of which it says nothing: a header, a tail or a buffer
	RELATION_ALIKE,  // a struct that begins with the same members
	RELATION_MEMBER, // that type, as a member
	RELATION_SAME,   // that type, as itself or as an element
};

enum relation candidate_relation(struct catalog *catalog, const struct candidate *candidate, uint64_t offset,
                                 struct type *type);

static inline struct candidate candidate_of_label(const struct label *label)
{
	return (struct candidate){.type = label->type, .form = label->form, .offset = label->offset};
}
