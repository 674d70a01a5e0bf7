// A type is flattened once into expectations, one for each scalar or text near its start. A sample's words are
// sorted once by what they point at. Matching weighs each expectation against each sample, and adds up the bits.
#include "typing/match.h"

#include "base/text.h"
#include "debuginfo/variables.h"
#include "typing/bytes.h"

#include <limits.h>
#include <math.h>

enum { MAX_EXPECTATIONS = 96, ELEMENTS_EXPECTED = 4, SHORTEST_TEXT_FIELD = 4, FEWEST_SAME_POINTERS = 3 };

#define CONTRADICTION (-100.0F)
#define MOST_TEXT_BITS 4.0F
#define BROKEN_LINK_COST 5.0F

/** A scalar, or an array of characters, that the type has. */
struct expectation {
	struct type *type;
	uint16_t offset;
	uint8_t bit_offset, bit_size;
	bool is_vtable;
	bool has_way_back;     // it is a `next` whose struct also has a `prev`
	uint16_t holder, back; // then the offset of that struct, and that of `prev` in it
};

struct expectations {
	size_t count;
	struct expectation list[MAX_EXPECTATIONS];
};

static void note_way_back(struct typing *typing, const struct member *holder, struct expectation *next)
{
	members_each(member, typing->types, holder->type) {
		if (member->type == next->type && starts_with(member->name, "prev") &&
		    member->offset < SAMPLE_BYTES) {
			next->has_way_back = true;
			next->holder = holder->offset;
			next->back = member->offset;
		}
	}
}

// What is in a union, or in a library type that may be empty, could be anything.
static void expect(struct typing *typing, struct expectations *ret, const struct member *at, unsigned depth)
{
	struct type *type = at->type;
	bool is_text = type->kind == TYPE_ARRAY && type->target->kind == TYPE_CHAR;
	if (at->offset >= SAMPLE_BYTES || ret->count == MAX_EXPECTATIONS || depth > MAX_TYPE_DEPTH / 4 ||
	    type->kind == TYPE_UNION)
		return;
	if (type->kind == TYPE_STRUCT && !type_composition(typing->types, type)->has_variants) {
		members_each(member, typing->types, type) {
			struct member inner = *member;
			inner.offset += at->offset;
			size_t before = ret->count;
			if (!member->is_virtual_base)
				expect(typing, ret, &inner, depth + 1);
			if (ret->count > before && member->type->kind == TYPE_POINTER &&
			    member->type->target == type && equal(member->name, "next"))
				note_way_back(typing, at, &ret->list[before]);
		}
	} else if (type->kind == TYPE_ARRAY && !is_text) {
		for (uint64_t i = 0;
		     i < min_u64(type->count, type->count > 2 * ELEMENTS_EXPECTED ? 1 : ELEMENTS_EXPECTED); i++)
			expect(typing, ret, &(struct member){"", type->target, at->offset + i * type->target->size},
			       depth + 1);
	} else if (is_text ||
	           (type->kind >= TYPE_BOOL && type->kind <= TYPE_POINTER && type->size <= 8 && type->size)) {
		ret->list[ret->count++] = (struct expectation){type, at->offset, at->bit_offset, at->bit_size,
		                                               starts_with(at->name, "_vptr")};
	}
}

static const struct expectations *expectations_of(struct typing *typing, struct type *type)
{
	struct type_notes *notes = type_notes_of(typing, type);
	if (!notes->expectations) {
		struct expectations found = {0};
		expect(typing, &found, &(struct member){"", type}, 0);
		notes->expectations = pool_copy(&typing->pool, &found, sizeof found);
	}
	return notes->expectations;
}

static enum word_kind classify(const struct typer *typer, uint64_t value, uint32_t *target)
{
	const struct heaps *heaps = typer->graph->heaps;
	if (value < SMALLEST_PAGE)
		return WORD_OTHER;
	*target = heaps_object_at(heaps, value);
	if (*target != NO_OBJECT)
		return WORD_HEAP;
	const struct module *module = program_module_at(typer->program, value);
	const Elf64_Phdr *segment = module ? module_segment_at(module, value) : NULL;
	if (module)
		return segment && segment->p_flags & PF_X ? WORD_CODE : WORD_STATIC;
	return ranges_find(&heaps->snapshot->mappings, value) || ranges_find(&heaps->snapshot->mappings, value - 1)
	               ? WORD_MAPPED
	               : WORD_OTHER;
}

void sample_read(const struct typer *typer, uint32_t object, uint64_t offset, uint64_t size, struct sample *ret)
{
	const struct graph *graph = typer->graph;
	uint64_t span = graph_span(graph, object);
	ret->object = object;
	ret->offset = offset;
	ret->size = min_u64(min_u64(size, SAMPLE_BYTES), span - min_u64(offset, span));
	if (!graph_read(graph, object, offset, ret->bytes, ret->size))
		ret->size = 0;
	memset(ret->kinds, WORD_OTHER, sizeof ret->kinds);
	for (size_t i = 0; i < ret->size >> graph->word_shift; i++)
		ret->kinds[i] =
			classify(typer, load_number(ret->bytes + (i << graph->word_shift), graph->word_size),
		                 &ret->targets[i]);
}

static bool label_has(struct typer *typer, const struct label *label, uint64_t offset, struct type *type)
{
	if (offset < label->offset)
		return false;
	offset -= label->offset;
	if (label->form >= FORM_ARRAY && label->type->size)
		offset %= label->type->size;
	return layout_contains(typer->typing->values, label->type, offset, type) ||
	       (!offset && type_contains(typer->types, type, 0, label->type) && label->form == FORM_PART);
}

static float weigh_typed_target(struct typer *typer, struct type *type, const struct label *label, uint64_t offset)
{
	if (label->type && label_has(typer, label, offset, type))
		return type->kind == TYPE_CHAR ? 3 : type_is_record(type) ? STRONG_BITS : 5;
	if (!label->type || label->form == FORM_PART || label->form == FORM_STORAGE ||
	    label->type->kind == TYPE_OPAQUE || type->kind == TYPE_OPAQUE ||
	    (offset > label->offset && label->type->kind == TYPE_CHAR) ||
	    offset >= label->offset + (label->form == FORM_ARRAY ? UINT32_MAX : label->type->size))
		return 1;
	if (type->kind == TYPE_CHAR || label->type->kind == TYPE_CHAR)
		return type->kind == label->type->kind ? 2 : -2;
	if (layout_of(typer->typing->values, type)->has_vtable &&
	    layout_of(typer->typing->values, label->type)->has_vtable)
		return offset ? 1 : -2; // a virtual base
	return type->kind == TYPE_UNION || type_contains(typer->types, type, 0, label->type) ? 1 : CONTRADICTION;
}

// Only one level deep, so this ends whatever the target holds.
static float weigh_contents(struct typer *typer, struct type *type, uint32_t target, uint64_t offset)
{
	typer->looks_ahead = false;
	struct match match = match_one(typer, type, target, offset);
	typer->looks_ahead = true;
	return match.contradictions ? -2 : match.bits >= STRONG_BITS - 2 ? STRONG_BITS - 1 : 3;
}

static float weigh_heap_pointer(struct typer *typer, struct type *type, uint32_t target, uint64_t value)
{
	uint64_t offset = value - typer->graph->objects->starts[target];
	offset = offset < layout_of(typer->typing->values, type)->alignment ? 0 : offset;
	const struct label *label = typing_label(typer->typing, target);
	struct room room = typer_room(typer, target, offset);
	if (type->kind == TYPE_CHAR && bytes_are_text(typer->graph, target, offset))
		return 3;
	float bits = label->form ? weigh_typed_target(typer, type, label, offset) : 0.5F;
	if (bits == 1 && type_is_record(type) && bytes_are_only_text(typer->graph, target, offset))
		return -3;
	if (label->form || type->kind == TYPE_CHAR)
		return bits;
	if (!type_is_record(type))
		return bytes_are_only_text(typer->graph, target, offset) ? -2 : 1.5F;
	const struct layout *layout = layout_of(typer->typing->values, type);
	bool is_start = !offset || (offset == typer->usual_prefix && typer_usual_prefix(typer, target, &room));
	if (layout->least_size > room.most && type->kind != TYPE_UNION)
		return !is_start ? 0 : CONTRADICTION; // it may point at the end of an array
	if (!layout->tail_element && bytes_are_only_text(typer->graph, target, offset))
		return -3;
	if (!is_start || type->size < room.least)
		return 1;
	return typer->looks_ahead ? weigh_contents(typer, type, target, offset) : 3;
}

static float weigh_static_pointer(struct typer *typer, struct type *type, uint64_t value)
{
	uint8_t bytes[8];
	struct variable variable;
	if (type->kind == TYPE_CHAR)
		return program_read(typer->program, value, bytes, sizeof bytes) &&
		                       text_length(bytes, sizeof bytes) >= 2
		               ? 3
		               : 0.5F;
	if (!program_variable_at(typer->program, value, &variable) || !variable.type)
		return 1;
	return type_contains(typer->types, variable.type, value - variable.start, type) ? STRONG_BITS : -1;
}

static bool leads_back(const struct typer *typer, const struct expectation *field, const struct sample *sample,
                       uint64_t next)
{
	const struct graph *graph = typer->graph;
	uint32_t target = sample->targets[field->offset >> graph->word_shift];
	uint64_t back = graph_word(graph, target, next - graph->objects->starts[target] + field->back);
	return !back || back == graph->objects->starts[sample->object] + sample->offset + field->holder;
}

static float weigh_pointer(struct typer *typer, const struct expectation *field, const struct sample *sample,
                           uint64_t value)
{
	size_t word = field->offset >> typer->graph->word_shift;
	enum word_kind kind = sample->kinds[word];
	struct type *type = field->type->target;
	if (field->is_vtable)
		return kind == WORD_STATIC || kind == WORD_CODE ? 2 : CONTRADICTION;
	if (!value || field->offset % typer->graph->word_size)
		return 0;
	if (kind == WORD_OTHER) { // marks such as 1 and -1, and Rust's pointer to nothing
		bool is_mark = low_bits(value + 2, 8 * typer->graph->word_size) <= 2 + 16;
		return type->kind == TYPE_VOID ? -1.5F : is_mark ? -2.5F : CONTRADICTION;
	}
	if (type->kind == TYPE_FUNCTION) {
		const struct type *signature =
			kind == WORD_CODE ? program_function_type(typer->program, value) : NULL;
		return kind != WORD_CODE ? CONTRADICTION : !signature ? 3 : signature == type ? STRONG_BITS : 1;
	}
	if (type->kind == TYPE_VOID || kind == WORD_MAPPED)
		return kind == WORD_CODE ? 0 : 1;
	if (field->has_way_back && kind == WORD_HEAP && !leads_back(typer, field, sample, value))
		return -BROKEN_LINK_COST;
	if (kind == WORD_HEAP)
		return weigh_heap_pointer(typer, type, sample->targets[word], value);
	if (kind == WORD_CODE && program_function_type(typer->program, value))
		return CONTRADICTION;
	return weigh_static_pointer(typer, type, value);
}

static bool is_everyday(double number)
{
	return fabs(number) > 1e-12 && fabs(number) < 1e16;
}

static float weigh_float(uint64_t value, uint64_t size)
{
	float narrow;
	memcpy(&narrow, &value, sizeof narrow);
	if (size == 8 ? fpclassify(as_double(value)) == FP_SUBNORMAL : fpclassify(narrow) == FP_SUBNORMAL)
		return size == 8 || size == 4 ? CONTRADICTION : 0;
	return !value ? 0 : !is_everyday(size == 8 ? as_double(value) : narrow) ? -1 : size == 8 ? 2.5F : 1;
}

static float weigh_enum(struct typer *typer, struct type *type, uint64_t value)
{
	if (!value || type_enumerator(typer->types, type, value))
		return value ? 1.25F : 0;
	uint64_t flags = 0;
	vector_each(enumerator, &type->composition.enumerators)
		flags |= enumerator->value;
	return !flags ? 0 : value & ~flags ? CONTRADICTION : -0.5F;
}

static float weigh_integer(const struct expectation *field, uint64_t value)
{
	int64_t number = sign_extend(value, 8 * field->type->size);
	if (!value || field->bit_size || field->type->size < 4)
		return value ? 0.25F : 0;
	if (field->type->size == 4)
		return llabs(number) < 1 << 20 ? 0.75F : 0;
	if (value >> 32 && value >> 32 < 1 << 12 && (uint32_t)value < 1 << 16)
		return -1.5F; // two small numbers
	return number > -(INT64_C(1) << 32) && number < INT64_C(1) << 44 ? 1
	       : is_everyday(as_double(value))                           ? -1
	                                                                 : 0;
}

static float weigh_text(const struct expectation *field, const struct sample *sample)
{
	size_t room = sample->size - field->offset,
	       size = field->type->count > 1 ? min_u64(field->type->size, room) : room;
	size_t length = text_length(sample->bytes + field->offset, size);
	return size >= SHORTEST_TEXT_FIELD && length >= 3 &&
	                       (length == size || !sample->bytes[field->offset + length])
	               ? 3
	               : 0;
}

static float weigh(struct typer *typer, const struct expectation *field, const struct sample *sample)
{
	struct type *type = field->type;
	uint64_t size = type->kind == TYPE_ARRAY ? 1
	                : field->bit_size        ? (field->bit_offset + field->bit_size + 7U) / 8
	                                         : type->size;
	if (field->offset + size > sample->size)
		return 0;
	uint64_t value = load_number(sample->bytes + field->offset, size);
	value = field->bit_size ? low_bits(value >> field->bit_offset, field->bit_size) : value;
	if (type->kind == TYPE_POINTER)
		return weigh_pointer(typer, field, sample, value);
	enum word_kind kind = sample->kinds[field->offset >> typer->graph->word_shift];
	if (word_is_pointer(kind)) {
		// Narrow addresses are easily met by chance, and a byte may have been set in a stale pointer.
		bool may_be_address =
			type->kind == TYPE_ARRAY || (type->kind == TYPE_INTEGER && size == typer->graph->word_size);
		bool is_wide = load_number(sample->bytes + align_down(field->offset, typer->graph->word_size),
		                           typer->graph->word_size) >>
		               32;
		if (may_be_address || !is_wide || size < 4)
			return is_wide ? -2 : -0.5F;
		return CONTRADICTION;
	}
	switch (type->kind) {
	case TYPE_ARRAY:
		return weigh_text(field, sample);
	case TYPE_BOOL:
		return value > 1 ? CONTRADICTION : (float)value;
	case TYPE_FLOAT:
		return weigh_float(value, size);
	case TYPE_ENUM:
		return weigh_enum(typer, type, value);
	default:
		return weigh_integer(field, value);
	}
}

// A field counts by the mean of the samples in which it says anything, so one that is mostly null counts in full.
struct match match_samples(struct typer *typer, struct type *type, const struct sample *samples, size_t count,
                           unsigned patience)
{
	const struct expectations *expectations = expectations_of(typer->typing, type);
	struct match match = {0};
	size_t last_against = SIZE_MAX;
	float text_bits = 0;
	for (size_t i = 0; i < expectations->count && match.contradictions <= patience; i++) {
		size_t against = 0, telling = 0, allowed = count / 8;
		float sum = 0;
		for (const struct sample *sample = samples; sample < samples + count && against <= allowed;
		     sample++) {
			float bits = weigh(typer, &expectations->list[i], sample);
			against += bits == CONTRADICTION;
			telling += bits != 0;
			sum += bits == CONTRADICTION ? -STRONG_BITS : bits;
		}
		float mean = telling && against <= allowed ? sum / (float)telling : 0;
		size_t word = expectations->list[i].offset >> typer->graph->word_shift;
		match.contradictions += against > allowed && word != last_against;
		last_against = against > allowed ? word : last_against;
		if (expectations->list[i].type->kind == TYPE_ARRAY &&
		    mean > 0) { // one long text would fill them all
			mean = fminf(mean, MOST_TEXT_BITS - text_bits);
			text_bits += mean;
		}
		match.bits += mean;
		match.is_strong |= mean >= STRONG_BITS - 1;
	}
	return match;
}

bool match_overlooks(struct typer *typer, struct type *type, struct range part)
{
	const struct expectations *expectations = expectations_of(typer->typing, type);
	for (size_t i = 0; i < expectations->count; i++)
		if (expectations->list[i].offset >= part.start && expectations->list[i].offset < part.end)
			return false;
	return true;
}

bool match_has_same_pointers(struct typer *typer, struct type *type, const struct sample *sample)
{
	const struct graph *graph = typer->graph;
	const struct layout *layout = layout_of(typer->typing->values, type);
	size_t declared = 0, count = 0;
	vector_each(step, &layout->steps)
		declared += step->kind == STEP_POINTER &&
		            graph_pointer_at(graph, sample->object, sample->offset + step->offset);
	pointers_each(pointer, graph, sample->object)
		count += pointer_offset(graph, pointer) < sample->offset + type->size;
	return declared >= FEWEST_SAME_POINTERS && declared == count &&
	       4 * layout->steps.count <= type->size >> graph->word_shift;
}

struct match match_one(struct typer *typer, struct type *type, uint32_t object, uint64_t offset)
{
	struct sample sample;
	sample_read(typer, object, offset,
	            layout_of(typer->typing->values, type)->tail_element ? type->size + 32 : type->size, &sample);
	return match_samples(typer, type, &sample, 1, UINT_MAX);
}
