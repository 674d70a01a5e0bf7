// The reader, on a heap that is made by hand, with types that descriptions declare.
#include "unit.h"
#include "values/catalogue.h"
#include "values/contents.h"
#include "values/description.h"
#include "values/reader.h"

#include <inttypes.h>

// Each object has WORDS words, and the value under test is the first.
enum { WORD = 8, WORDS = 16, SIZE = WORD * WORDS, OBJECTS = 8, BASE = 0x100000 };

#define AT(object, word) (BASE + (uint64_t)(object)*SIZE + (uint64_t)(word)*WORD)

struct world {
	uint64_t memory[OBJECTS][WORDS];
	struct journal journal;
	struct snapshot snapshot;
	struct program program;
	struct heap heap;
	struct heaps heaps;
	struct graph graph;
	uint32_t first[OBJECTS + 1];
	struct hints hints;
	struct values *values;
	struct type *type;
	struct text heard;
};

static void find_pointers(struct world *world)
{
	world->graph.pointers.count = 0;
	for (uint32_t object = 0; object < OBJECTS; object++) {
		for (uint32_t slot = 0; slot < WORDS; slot++) {
			uint64_t value = world->memory[object][slot];
			uint32_t target = heaps_object_at(&world->heaps, value);
			if (target != NO_OBJECT && target != object)
				vector_push(&world->graph.pointers,
				            (struct pointer){.target = target,
				                             .slot = slot,
				                             .is_start = value == AT(target, 0)});
		}
		world->first[object + 1] = world->graph.pointers.count;
	}
}

/** `description` is of a type called `subject`. */
static struct world *world_new(const char *description)
{
	static const struct heap_walker walker = {.name = "made"};
	struct world *world = NEW(struct world);
	world->snapshot.word_size = WORD;
	vector_push(&world->snapshot.extents,
	            (struct extent){.start = BASE, .end = AT(OBJECTS, 0), .bytes = (const uint8_t *)world->memory});
	world->program =
		(struct program){.snapshot = &world->snapshot, .journal = &world->journal, .is_indexed = true};
	type_table_init(&world->program.types, &world->program, WORD);
	world->heap.walker = &walker;
	world->heaps = (struct heaps){.snapshot = &world->snapshot, .program = &world->program};
	vector_push(&world->heaps.list, &world->heap);
	for (unsigned object = 0; object < OBJECTS; object++)
		blocks_add(&world->heaps.objects,
		           &(struct block){.start = AT(object, 0), .end = AT(object + 1, 0), .size = SIZE});
	address_index_build(&world->heaps.index, &world->heaps.objects, WORD);
	world->graph = (struct graph){.heaps = &world->heaps,
	                              .objects = &world->heaps.objects,
	                              .word_size = WORD,
	                              .word_shift = 3,
	                              .object_count = OBJECTS,
	                              .node_count = OBJECTS,
	                              .first = world->first};
	vector_reserve(&world->graph.pointers, 1);
	assert_null(hints_add(&world->hints, description));
	world->values = values_create(&world->graph, &world->hints);
	assert_int_equal(world->journal.warnings.count, 0);
	world->type = type_opaque(&world->program.types, "subject");
	return world;
}

static void world_destroy(struct world *world)
{
	values_destroy(world->values);
	hints_free(&world->hints);
	vector_free(&world->graph.pointers);
	address_index_free(&world->heaps.index);
	blocks_free(&world->heaps.objects);
	vector_free(&world->heaps.list);
	type_table_free(&world->program.types);
	vector_free(&world->snapshot.extents);
	journal_free(&world->journal);
	text_free(&world->heard);
	free(world);
}

static void hear_pointer(struct reading *reading, const struct pointer_field *field)
{
	assert_true(field->offset < SIZE);
	text_format(reading->context, "%s %u[%" PRIu64 "]; ", link_name(field->link), field->node,
	            field->offset / WORD);
}

static bool hear_storage(struct reading *reading, const struct storage *storage)
{
	assert_true(storage->capacity.start <= storage->used.start && storage->used.start <= storage->used.end);
	assert_true(storage->used.end <= storage->capacity.end && storage->capacity.end <= SIZE);
	text_format(reading->context, "block %u uses %" PRIu64 " of %" PRIu64 "; ", storage->from.pointer->target,
	            (storage->used.end - storage->used.start) / WORD,
	            (storage->capacity.end - storage->capacity.start) / WORD);
	return true;
}

static void hear_run(struct reading *reading, const struct value_run *run)
{
	assert_true(run->count <= SIZE && run->offset + run->count * run->type->size <= SIZE);
	text_format(reading->context, "run %u[%" PRIu64 "] of %" PRIu64 "; ", run->node, run->offset / WORD,
	            run->count);
}

static const char *read_subject(struct world *world)
{
	static const struct listener listener = {.pointer = hear_pointer, .storage = hear_storage, .run = hear_run};
	find_pointers(world);
	text_truncate(&world->heard, 0);
	values_read(&(struct reading){.values = world->values, .listener = &listener, .context = &world->heard},
	            (struct value_run){.link = LINK_PLAIN, .count = 1, .type = world->type});
	return text_string(&world->heard);
}

static const struct example {
	const char *description;
	uint64_t memory[OBJECTS][WORDS];
	const char *heard;
} examples[] = {
	{"subject: a: void * owns; b: void * shares; c: void *; d: void * borrows; e: $iword",
         {{AT(1, 0), AT(2, 0), AT(3, 0), AT(4, 0), AT(5, 0)}},
         "plain 0[2]; owning 0[0]; counted 0[1]; borrowed 0[3]; "},
	{"subject: items: void **; count: $iword; room: $iword; items holds count of room",
         {{AT(1, 0), 3, 10}},
         "block 1 uses 3 of 10; run 1[0] of 3; "},
	{"subject: items: void **; count: $iword; room: $iword; items holds count of room",
         {{AT(1, 0), 3, 17}},
         ""},
	{"subject: items: void **; count: $iword; items holds count", {{AT(1, 0), 0}}, ""}, // empty, and in place
	{"container subject: items: void **; count: $iword; own: void *[4]; items holds count each owns",
         {{AT(0, 2), 2, AT(1, 0), AT(2, 0), AT(3, 0)}},
         "owning 0[2]; owning 0[3]; "},
	{"subject: items: void **; count: $iword; head: $iword; items holds count of 8 from head",
         {{AT(1, 0), 5, 6}},
         "block 1 uses 5 of 8; run 1[6] of 2; run 1[0] of 3; "},
	{"subject: slots: void **; marks: $iword; slots holds some of 8 where marks >> $index & 1",
         {{AT(1, 0), 0x8d}},
         "block 1 uses 4 of 8; run 1[0] of 1; run 1[2] of 2; run 1[7] of 1; "},
	{"subject: map: void ***; count: $iword; skip: $iword; map holds count from skip per 16 of 3 as void *",
         {{AT(1, 0), 20, 10}, {AT(2, 0), AT(3, 0), AT(4, 0)}},
         "block 1 uses 3 of 16; block 2 uses 6 of 16; run 2[10] of 6; block 3 uses 14 of 16; run 3[0] of 14; "
         "block 4 uses 0 of 16; "},
	{"subject: tag: $iword; first: void * is used if tag == 1; second: void * owns if tag == 2",
         {{2, AT(1, 0), AT(2, 0)}},
         "owning 0[2]; "},
	{"subject: struct job { id: $iword; link: void * }; head: void * chains job from 8 of 8",
         {{AT(1, 1)}, {0, AT(2, 1)}, {0, AT(3, 1)}, {0, AT(1, 1)}},
         "plain 0[0]; plain 1[1]; plain 2[1]; "},
};

static void each_form_reports_what_is_in_use(void **state)
{
	for (size_t i = 0; i < LENGTH(examples); i++) {
		struct world *world = world_new(examples[i].description);
		memcpy(world->memory, examples[i].memory, sizeof world->memory);
		assert_string_equal(read_subject(world), examples[i].heard);
		world_destroy(world);
	}
}

static uint64_t random_word(uint64_t *seed)
{
	const uint64_t choices[] = {random_below(seed, 20), -random_below(seed, 20), hash_number(*seed),
	                            UINT64_C(1) << random_below(seed, 64),
	                            AT(0, random_below(seed, (uint64_t)OBJECTS * WORDS))};
	return choices[random_below(seed, LENGTH(choices))];
}

// The listener checks the bounds of all that it hears.
static void damage_leads_outside_no_block(void **state)
{
	uint64_t seed = 0;
	for (size_t i = 0; i < LENGTH(examples); i++) {
		struct world *world = world_new(examples[i].description);
		for (unsigned round = 0; round < 2000; round++) {
			memcpy(world->memory, examples[i].memory, sizeof world->memory);
			for (unsigned count = 0; count < 3; count++)
				world->memory[random_below(&seed, 3)][random_below(&seed, 4)] = random_word(&seed);
			read_subject(world);
			value_contents(world->values, (struct typed_value){.type = world->type},
			               &(struct contents){0});
		}
		world_destroy(world);
	}
}

// `from 0` changes nothing, but takes the way that any array can.
static void a_simple_buffer_is_read_as_any_other(void **state)
{
	struct world *simple = world_new(
		"subject: at: void **; count: $iword; room: $iword; at holds count of room if count != 7");
	struct world *other = world_new(
		"subject: at: void **; count: $iword; room: $iword; at holds count of room from 0 if count != 7");
	uint64_t seed = 0;
	unsigned buffers = 0;
	for (unsigned round = 0; round < 5000; round++) {
		const uint64_t words[] = {AT(random_below(&seed, OBJECTS), 0), random_below(&seed, 20),
		                          random_below(&seed, 20)};
		for (size_t i = 0; i < LENGTH(words); i++)
			simple->memory[0][i] = other->memory[0][i] =
				random_below(&seed, 5) ? words[i] : random_word(&seed);
		assert_string_equal(read_subject(simple), read_subject(other));
		buffers += simple->heard.count != 0;
	}
	assert_true(buffers > 500);
	world_destroy(simple);
	world_destroy(other);
}

#define SAME_AS_C(expression)                                                                                      \
	{                                                                                                          \
#expression, expression                                                                            \
	}

static void expressions_are_those_of_c(void **state)
{
	const int64_t a = 1000, b = -7, c = 3;
	const struct {
		const char *text;
		int64_t value;
	} cases[] = {
		SAME_AS_C(a - b * c - 1),
		SAME_AS_C(a / c / 2 + -b),
		SAME_AS_C((a & ~15) | 1 << c),
		SAME_AS_C(b < c   ? a >> 2
	                  : a > c ? 1
	                          : 2),
		SAME_AS_C(!a || (b <= c && a != 0x3e8)),
		SAME_AS_C((a + b) / (c - 1) >= 496),
	};
	for (size_t i = 0; i < LENGTH(cases); i++) {
		AUTO_FREE char *text =
			string_format("subject: a: $iword; b: $i32; c: $u8 at 16; length %s", cases[i].text);
		struct world *world = world_new(text);
		memcpy(world->memory, (int64_t[]){a, b, c}, 3 * sizeof a);
		struct contents contents;
		assert_true(value_contents(world->values, (struct typed_value){.type = world->type}, &contents));
		assert_int_equal(contents.length, cases[i].value);
		world_destroy(world);
	}
}

static void wide_text_becomes_utf8(void **state)
{
	struct world *world = world_new("subject: count: $iword; letters: $u16[8] spells count");
	const uint16_t letters[] = {'a', 0xe9, 0x20ac, 0xd83d, 0xde00, 'z', 'z'};
	world->memory[0][0] = 6;
	memcpy(&world->memory[0][1], letters, sizeof letters);
	bool is_cut;
	assert_true(
		value_text(world->values, (struct typed_value){.type = world->type}, 100, &world->heard, &is_cut));
	assert_string_equal(world->heard.items, "a\u00e9\u20ac\U0001F600z");
	assert_false(is_cut);
	world_destroy(world);
}

static void every_built_in_description_parses(void **state)
{
	AUTO(hints_free) struct hints hints = {0};
	hints_add_trusted(&hints, built_in_descriptions);
	size_t headings = 0; // each ends a line with its colon
	for (const char *at = built_in_descriptions; (at = strstr(at, ":\n")); at++) {
		const char *line = memrchr(built_in_descriptions, '\n', at - built_in_descriptions);
		headings += line && line[1] != '#';
	}
	assert_int_equal(hints.list.count, headings);
	vector_each(hint, &hints.list) {
		AUTO_FREE char *fault = description_check(hint->body);
		if (fault)
			fail_msg("%s %s", hint->text, fault);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_form_reports_what_is_in_use),
		cmocka_unit_test(damage_leads_outside_no_block),
		cmocka_unit_test(a_simple_buffer_is_read_as_any_other),
		cmocka_unit_test(expressions_are_those_of_c),
		cmocka_unit_test(wide_text_becomes_utf8),
		cmocka_unit_test(every_built_in_description_parses),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
