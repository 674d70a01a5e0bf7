// The fields of a closure: their names in paths, and the rows of the `fields` view.
#include "heapwalkers/common/fields.h"
#include "heapwalkers/ghc/show.h"

#include <inttypes.h>

struct describer {
	struct ghc *ghc;
	struct closure closure;
	struct pool *pool;
	field_vector *rows;
	uint64_t left_out;
};

static bool closure_of(struct heap *heap, uint32_t object, struct closure *ret)
{
	uint64_t address = block_start(&heap->all->objects, object);
	return ghc_is_live(heap->state, address) && ghc_closure(heap->state, address, ret);
}

// The offset of the first element; 0 for what is no array.
static uint64_t elements_of(const struct info *info)
{
	if (info->type == MUT_ARR_PTRS || info->type == FROZEN_ARR_PTRS)
		return 3 * WORD;
	return info->type == SMALL_MUT_ARR_PTRS || info->type == SMALL_FROZEN_ARR_PTRS ? 2 * WORD : 0;
}

static const char *element_name(uint64_t offset, struct pool *pool)
{
	return pool_format(pool, "[%" PRIu64 "]", offset / WORD);
}

// NULL for a field that has only a number.
static const char *known_name(const struct info *info, uint64_t offset)
{
	static const struct {
		enum closure_type type;
		const char *constructor;
		const char *names[6];
	} known[] = {
		{CONSTR, "GHC.Types.:", {".head", ".tail"}},
		{CONSTR, "GHC.ForeignPtr.ForeignPtr", {".contents", ".address"}},
		{CONSTR, "GHC.Ptr.Ptr", {".address"}},
		{CONSTR, "Data.Map.Internal.Bin", {".key", ".value", ".left", ".right", ".size"}},
		{CONSTR, "Data.Set.Internal.Bin", {".key", ".left", ".right", ".size"}},
		{CONSTR, "Data.IntMap.Internal.Bin", {".left", ".right", ".prefix", ".mask"}},
		{CONSTR, "Data.IntMap.Internal.Tip", {".value", ".key"}},
		{CONSTR, "Data.HashMap.Internal.Leaf", {".key", ".value", ".hash"}},
		{CONSTR, "Data.Text.Internal.Text", {".array", ".offset", ".length"}},
		{CONSTR, "GHC.STRef.STRef", {".ref"}},
		{MUT_VAR, NULL, {".value"}},
		{MVAR, NULL, {".first waiter", ".last waiter", ".value"}},
		{TVAR, NULL, {".value", ".waiters", ".updates"}},
		{WEAK, NULL, {".C finalizers"}},
		{TSO, NULL, {[2] = ".stack", [4] = ".blocked on", [5] = ".blocked on"}},
		{PAP, NULL, {[1] = ".function"}},
		{AP, NULL, {[2] = ".function"}},
	};
	uint64_t index = offset / WORD - 1;
	for (size_t i = 0; i < LENGTH(known) && index < LENGTH(known[i].names); i++)
		if (known[i].type == info->type &&
		    (!known[i].constructor || equal(known[i].constructor, info->base_name)))
			return known[i].names[index];
	return NULL;
}

static const char *slot_name(const struct info *info, uint64_t offset, struct pool *pool)
{
	const char *name = known_name(info, offset);
	if (name)
		return name;
	if (info->type == STACK || info->type == AP_STACK || info->type == CONTINUATION)
		return ".frame";
	if (info->type == PAP || info->type == AP)
		return ".argument";
	uint64_t index = offset / WORD - (is_thunk(info) || info->type == THUNK_SELECTOR ? 2 : 1);
	return pool_format(pool, is_thunk(info) || is_function(info) ? ".captured %" PRIu64 : ".%" PRIu64, index);
}

// A stack's slots are asked for in order, so the search goes on from the last one's frame.
static const char *name_frame(struct ghc *ghc, const struct closure *stack, uint64_t slot)
{
	uint64_t frame = ghc->last_named.frame;
	if (ghc->last_named.stack != stack->address || frame > slot)
		frame = ghc_first_frame(ghc, stack->address);
	for (uint64_t size;
	     (size = ghc_frame_size(ghc, frame, stack->address + stack->size)) && frame + size <= slot;)
		frame += size;
	ghc->last_named.stack = stack->address;
	ghc->last_named.frame = frame;
	struct info *info = ghc_info_of(ghc, frame);
	if (info && !info->frame_name) {
		const char *function = ghc_function_at(ghc, info->code);
		info->frame_name = function ? pool_format(&ghc->heap->pool, ".frame of %s", function) : ".frame";
	}
	return info ? info->frame_name : ".frame";
}

const char *ghc_name_reference(struct heap *heap, uint32_t object, uint64_t offset)
{
	struct closure closure;
	if (!closure_of(heap, object, &closure) || (offset && closure.info->type == ARR_WORDS))
		return NULL;
	if (!offset)
		return ".<weak pointer>";
	if (closure.info->type == STACK)
		return name_frame(heap->state, &closure, closure.address + offset);
	return elements_of(closure.info) ? "[]" : slot_name(closure.info, offset, &heap->pool);
}

const char *ghc_name_element(struct heap *heap, uint32_t object, uint64_t offset)
{
	struct closure closure;
	uint64_t elements = closure_of(heap, object, &closure) ? elements_of(closure.info) : 0;
	return elements && offset >= elements ? element_name(offset - elements, &heap->pool) : NULL;
}

static void add_row(const struct describer *describer, struct field row, const struct text *value)
{
	row.value = pool_intern(describer->pool, text_string(value));
	vector_push(describer->rows, row);
}

static void describe_slot(void *context, enum slot_kind kind, uint64_t address, uint64_t value)
{
	struct describer *describer = context;
	struct ghc *ghc = describer->ghc;
	if (describer->rows->count >= MAX_FIELD_ROWS) {
		describer->left_out++;
		return;
	}
	const struct info *info = describer->closure.info;
	uint64_t offset = address - describer->closure.address, elements = elements_of(info);
	struct field row = {.offset = offset,
	                    .name = elements ? element_name(offset - elements, describer->pool)
	                                     : slot_name(info, offset, describer->pool) + 1};
	AUTO_TEXT text = {0};
	struct closure target;
	if (kind == SLOT_FRAME) {
		struct site site = ghc_code_site(ghc, value);
		row.type = "return address";
		text_format(&text, "%#" PRIx64 "%s%s", value, site.module ? " in " : "",
		            site.module ? site.module : "");
	} else if (kind == SLOT_RAW) {
		row.type = "unboxed word";
		row.target = heaps_object_at(ghc->heap->all, value) != NO_OBJECT ? value : 0;
		if (equal(row.name, "address"))
			text_format(&text, "0x%" PRIx64, value);
		else
			ghc_show_word(ghc, value, &text);
	} else {
		bool is_known = ghc_value(ghc, value, &target);
		row.type = is_known ? ghc_type_name(ghc, target.info) : "?";
		row.target = is_known && ghc_is_live(ghc, target.address) ? target.address : 0;
		ghc_show(ghc, value, &text);
	}
	add_row(describer, row, &text);
}

static void describe_bytes(const struct describer *describer)
{
	AUTO_TEXT text = {0};
	text_format(&text, "%" PRIu64, ghc_word(describer->ghc, describer->closure.address + WORD));
	add_row(describer, (struct field){.offset = WORD, .name = "size", .type = "unboxed word"}, &text);
	text_truncate(&text, 0);
	ghc_show_bytes(describer->ghc, &describer->closure, &text);
	add_row(describer, (struct field){.offset = BYTES_PAYLOAD, .name = "bytes", .type = "bytes"}, &text);
}

void ghc_describe(struct heap *heap, uint32_t object, struct pool *pool, field_vector *ret)
{
	struct ghc *ghc = heap->state;
	struct describer describer = {.ghc = ghc, .pool = pool, .rows = ret};
	const struct closure *closure = &describer.closure;
	if (!closure_of(heap, object, &describer.closure))
		return;
	AUTO_TEXT text = {0};
	ghc_show(ghc, closure->address, &text);
	add_row(&describer,
	        (struct field){.offset = 0, .name = "header", .type = ghc_type_name(ghc, closure->info)}, &text);
	if (closure->info->type == ARR_WORDS)
		describe_bytes(&describer);
	ghc_visit_slots(ghc, closure, &(struct slot_visitor){.visit = describe_slot, .context = &describer});
	if (describer.left_out)
		vector_push(ret, field_for_rest(pool, vector_last(ret)->offset + WORD, describer.left_out, 0));
}
