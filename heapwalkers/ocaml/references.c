// The references that OCaml blocks hold, to each other and into the other heaps.
#include "base/bitmap.h"
#include "heapwalkers/ocaml/ocaml.h"

enum { EPHEMERON_NEXT, EPHEMERON_DATA };
enum { EPHEMERONS_UNMARKED, EPHEMERONS_MARKED };

static const char ephemeron[] = "weak array or ephemeron";

static void mark_ephemerons(struct ocaml *ocaml, uint64_t value)
{
	for (uint32_t object;
	     (object = ocaml_object(ocaml, value)) != NO_OBJECT && !map_get(&ocaml->special_blocks, object);
	     value = ocaml_field(ocaml, value, EPHEMERON_NEXT))
		map_put_pointer(&ocaml->special_blocks, object, ephemeron);
}

static bool is_abstract(struct ocaml *ocaml, uint64_t value)
{
	return ocaml_object(ocaml, value) != NO_OBJECT && header_tag(ocaml_header(ocaml, value)) == TAG_ABSTRACT;
}

static bool is_ephemeron(struct ocaml *ocaml, uint64_t value)
{
	uint64_t next = ocaml_field(ocaml, value, EPHEMERON_NEXT);
	return is_abstract(ocaml, value) && header_fields(ocaml_header(ocaml, value)) > EPHEMERON_DATA &&
	       (!next || is_abstract(ocaml, next));
}

static void find_ephemerons(struct ocaml *ocaml)
{
	mark_ephemerons(ocaml, ocaml_search_variable(ocaml, "caml_ephe_list_head", is_ephemeron));
	if (!ocaml->version->has_domains)
		return;
	mark_ephemerons(ocaml, ocaml_variable(ocaml, "orph_structs")); // those of domains that have ended
	vector_each(domain, &ocaml->domains) {
		uint64_t lists =
			ocaml_field(ocaml, domain->state, ocaml->version->domain.local_roots + STATE5_EPHEMERONS);
		mark_ephemerons(ocaml, ocaml_field(ocaml, lists, EPHEMERONS_UNMARKED));
		mark_ephemerons(ocaml, ocaml_field(ocaml, lists, EPHEMERONS_MARKED));
	}
}

struct continuation {
	struct stack_visitor visitor;
	uint32_t object;
};

static void visit_suspended(struct stack_visitor *visitor, uint64_t value, uint64_t return_address, uint64_t sp)
{
	uint32_t holder = ((struct continuation *)visitor)->object;
	notes_add_reference(visitor->ocaml->notes, holder, field_offset(0), ocaml_object(visitor->ocaml, value));
}

// Its first field is a fiber's address, marked as an integer; or 1, once it has been resumed.
static void add_continuation(struct ocaml *ocaml, uint32_t object, uint64_t value)
{
	uint64_t fiber = ocaml_field(ocaml, value, 0) - 1;
	struct continuation continuation = {.visitor = {.visit = visit_suspended, .ocaml = ocaml},
	                                    .object = object};
	notes_add_reference(ocaml->notes, object, field_offset(0), ocaml_foreign_object(ocaml, fiber));
	if (ocaml_fiber_end(ocaml, fiber) && !ocaml_walk_fibers(&continuation.visitor, fiber, 0, NULL))
		ocaml_report_damage(ocaml, PROBLEM_DAMAGED_RECORD, value,
		                    "an OCaml continuation's stack cannot be followed to its end");
}

// C stubs keep a pointer in a field as it is (in OCaml 4), or with its lowest bit set.
static void add_foreign_pointer(struct ocaml *ocaml, uint32_t object, uint64_t offset, uint64_t word)
{
	uint32_t target = ocaml_foreign_object(ocaml, word);
	if (target == NO_OBJECT)
		return;
	if (!value_is_integer(word) && !ocaml->version->has_domains && !heaps_is_mapping(ocaml->heap->all, target))
		notes_add_reference(ocaml->notes, object, offset, target);
	else if (word - 1 == block_address(&ocaml->heap->all->objects, target))
		notes_add_weak_reference(ocaml->notes, object, offset, target);
}

static void add_fields(struct ocaml *ocaml, uint32_t object, uint64_t first, uint64_t count)
{
	const struct address_index *index = &ocaml->heap->all->index;
	uint64_t value = ocaml_value_of(ocaml, object);
	bool is_module_code = bitmap_get(ocaml->is_module_code, object);
	for (uint64_t i = first; i < count; i++) {
		uint64_t word = ocaml_field(ocaml, value, i);
		if (word - index->lowest >= index->breadth)
			continue;
		uint32_t target = ocaml_object(ocaml, word);
		if (target == NO_OBJECT)
			add_foreign_pointer(ocaml, object, field_offset(i), word);
		else if (is_module_code && bitmap_get(ocaml->is_variable, target))
			notes_add_weak_reference(ocaml->notes, object, field_offset(i), target);
		else
			notes_add_reference(ocaml->notes, object, field_offset(i), target);
	}
}

/** False for a block whose contents only C code knows, which is left to the conservative scan. */
static bool add_block(struct ocaml *ocaml, uint32_t object)
{
	uint64_t value = ocaml_value_of(ocaml, object), header = ocaml_header(ocaml, value);
	unsigned tag = header_tag(header);
	if (tag == TAG_CONTINUATION && ocaml->version->has_domains) {
		add_continuation(ocaml, object, value);
	} else if (tag < TAG_ABSTRACT) {
		add_fields(ocaml, object,
		           tag == TAG_CLOSURE ? closure_environment(ocaml_field(ocaml, value, 1)) : 0,
		           header_fields(header));
	} else if (tag == TAG_CUSTOM) {
		return ocaml_add_payloads(ocaml, object);
	} else if (tag == TAG_ABSTRACT) {
		if (map_get_pointer(&ocaml->special_blocks, object) != ephemeron)
			return false;
		// The data lives while the keys do. It often refers to them, and must not own them.
		notes_add_weak_reference(ocaml->notes, object, field_offset(EPHEMERON_DATA),
		                         ocaml_object(ocaml, ocaml_field(ocaml, value, EPHEMERON_DATA)));
	}
	return true;
}

void ocaml_add_references(struct ocaml *ocaml)
{
	size_t count = ocaml->heap->all->objects.count;
	find_ephemerons(ocaml);
	ocaml->first_reference = NEW_ARRAY(size_t, count + 1);
	for (uint32_t object = 0; object < count; object++) {
		ocaml->first_reference[object] = ocaml->notes->references.count;
		if (ocaml_owns(ocaml, object) && add_block(ocaml, object))
			notes_set_precise(ocaml->notes, object);
	}
	ocaml->first_reference[count] = ocaml->notes->references.count;
}
