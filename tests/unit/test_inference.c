// Candidates, weighing and tags, on blocks of this test's own structs, which its DWARF describes.
#include "child.h"
#include "typing/facts/tags.h"
#include "typing/labels.h"
#include "typing/weighing/ranking.h"

#include <ctype.h>

struct base {
	int kind;
	struct base *next;
};
struct counter {
	struct base base;
	long hits, misses;
};
struct handler {
	struct base base;
	void (*run)(int);
	bool is_armed;
};
struct ring {
	struct ring *next, *previous;
};
struct waiter {
	double deadline;
	long id;
	struct ring ring;
};
struct point {
	double x, y;
};
struct message {
	double sent_at; // a length alone would have twins in the libraries
	size_t length;
	char text[];
};
struct value {
	unsigned serial : 27, form : 2, colour : 3;
	void *payload;
};

enum { ROUNDING = 16, MAX_BLOCKS = 256, VALUES = 96, TEXT_LENGTH = 70 };

// An allocator that rounds as glibc's does.
static uint64_t arena[4096];
static struct range blocks[MAX_BLOCKS];
static size_t block_count, words_used;

static void *make(size_t size)
{
	size_t span = align_up(max_u64(size, ROUNDING) + sizeof(uint64_t), ROUNDING) - sizeof(uint64_t);
	uint64_t *block = arena + words_used + 1;
	words_used += span / sizeof(uint64_t) + 1;
	blocks[block_count++] = (struct range){(uintptr_t)block, (uintptr_t)block + span};
	return block;
}

static bool walk(struct heap *heap)
{
	unsigned id = heap_add_arena(heap, (struct arena){.name = "arena"});
	heap_add_space(heap, id, (uintptr_t)arena, (uintptr_t)(arena + LENGTH(arena)));
	for (size_t i = 0; i < block_count; i++)
		heap_add_block(heap, blocks[i].start, blocks[i].end - blocks[i].start, 0);
	return true;
}

static uint64_t smallest_request(const struct heap *heap, uint64_t size)
{
	return size - ROUNDING + 1;
}

static struct counter *counter;
static struct handler *handler, *handler_of_27;
static struct waiter *waiter;
static struct point *points, *point_after_header;
static struct message *message;
static struct value *values;

static void run(int status)
{
	_exit(status);
}

static void build_heap(void)
{
	*(counter = make(sizeof *counter)) = (struct counter){.base.kind = 1, .hits = 3, .misses = 7};
	*(handler = make(sizeof *handler)) = (struct handler){.base.kind = 2, .run = run, .is_armed = true};
	*(handler_of_27 = make(sizeof *handler)) = (struct handler){0};
	memset(&handler_of_27->is_armed, 27, 1);
	waiter = make(sizeof *waiter);
	*waiter = (struct waiter){
		.deadline = 2.5, .id = 9, .ring = {.next = &waiter->ring, .previous = &waiter->ring}};
	points = make(5 * sizeof *points);
	for (int i = 0; i < 5; i++)
		points[i] = (struct point){.x = i + 0.5, .y = -1.25};
	*(point_after_header = (struct point *)make(4 * sizeof *points) + 3) = (struct point){.x = 1.5, .y = 2.5};
	message = make(sizeof *message + TEXT_LENGTH + 1);
	message->sent_at = 12.5;
	message->length = TEXT_LENGTH;
	memset(message->text, 'm', TEXT_LENGTH);
	values = make(VALUES * sizeof *values);
	uint64_t seed = 0;
	for (unsigned i = 0; i < VALUES; i++) {
		unsigned form = random_below(&seed, 3);
		values[i] = (struct value){.serial = i,
		                           .form = form,
		                           .colour = random_below(&seed, 8),
		                           .payload = make((size_t)(form + 1) * 2 * ROUNDING)};
	}
}

static struct child target;
static struct heaps *heaps;
static struct graph *graph;
static struct typing typing;
static struct fact_store facts;
static struct catalog catalog;
static struct habits habits;
static struct methods methods;
static struct ranker ranker;

static int inspect(void **state)
{
	static const struct heap_walker walker = {
		.name = "test", .is_malloc = true, .walk = walk, .smallest_request = smallest_request};
	build_heap();
	child_inspect(&target, child_wait);
	assert_no_error(heaps_walk(target.program, (const struct heap_walker *const[]){&walker, NULL}, &heaps));
	assert_no_error(graph_scan(heaps, &graph));
	typing = (struct typing){.graph = graph,
	                         .types = &target.program->types,
	                         .label_of = packed_new(graph->object_count, 0),
	                         .values = values_create(graph, NULL)};
	vector_push(&typing.labels, (struct label){0});
	fact_store_init(&facts, graph);
	catalog_begin(&catalog, typing.values);
	habits = (struct habits){.catalog = &catalog, .typing = &typing};
	methods.graph = graph;
	ranker.weigher = (struct weigher){.catalog = &catalog,
	                                  .facts = &facts,
	                                  .typing = &typing,
	                                  .habits = &habits,
	                                  .methods = &methods,
	                                  .looks_ahead = true};
	return 0;
}

static int release(void **state)
{
	ranker_free(&ranker);
	habits_free(&habits);
	methods_free(&methods);
	catalog_end(&catalog);
	fact_store_free(&facts);
	values_destroy(typing.values);
	vector_free(&typing.labels);
	packed_free(&typing.label_of);
	graph_destroy(graph);
	heaps_destroy(heaps);
	child_free(&target);
	return 0;
}

static struct type *type_named(const char *name)
{
	struct type *type = name ? types_find(typing.types, name) : typing.types->void_type;
	assert_non_null(type);
	return type;
}

/** The block, as a pointer to the type sees it. NULL stands for void. */
static void point_at(const void *pointer, const char *type, struct subject *ret)
{
	uint32_t object = heaps_object_at(heaps, (uintptr_t)pointer);
	struct fact fact = {.type = type_named(type),
	                    .offset = (uintptr_t)pointer - graph_start(graph, object),
	                    .holder = NO_NODE,
	                    .claim = type ? CLAIM_DECLARED : CLAIM_ADDRESS};
	subject_open(&facts, object, &fact, ret);
}

static bool is_listed(const void *pointer, const char *pointee, enum reach reach, const char *type, enum form form)
{
	struct subject subject;
	point_at(pointer, pointee, &subject);
	candidate_vector list = {0};
	candidates_list(&catalog, &subject, reach, &list);
	bool is_there = false;
	vector_each(candidate, &list)
		is_there |= candidate->type == type_named(type) && candidate->form == form;
	vector_free(&list);
	return is_there;
}

/** Without a type if there is no clear winner. */
static struct candidate winner_for(const void *pointer, const char *pointee)
{
	struct subject subject;
	struct ranking ranking;
	point_at(pointer, pointee, &subject);
	rank_candidates(&ranker, &subject, 1, &(struct circumstances){0}, &(struct candidate){0}, &ranking);
	struct verdict verdict = ranking_verdict(&ranker.weigher, &ranking, &subject, WEIGHT_LEAST_MARGIN);
	return verdict.winner ? verdict.winner->candidate : (struct candidate){0};
}

static void assert_winner(const void *pointer, const char *pointee, const char *type, enum form form,
                          uint64_t offset)
{
	struct candidate winner = winner_for(pointer, pointee);
	assert_string_equal(winner.type ? winner.type->name : "none", type);
	assert_int_equal(winner.form, form);
	assert_int_equal(winner.offset, offset);
}

static void a_named_type_may_be_one_many_or_a_part(void **state)
{
	assert_true(is_listed(points, "struct point", REACH_NAMED, "struct point", FORM_ARRAY));
	assert_true(is_listed(points, "struct point", REACH_NAMED, "struct point", FORM_TAILED));
	assert_true(is_listed(points, "struct point", REACH_NAMED, "struct point", FORM_PART));
	assert_false(is_listed(points, "struct point", REACH_NAMED, "struct point", FORM_ONE));
}

static void related_types_have_the_pointee_in_the_right_place(void **state)
{
	assert_true(is_listed(counter, "struct base", REACH_RELATED, "struct counter", FORM_ONE));
	assert_true(is_listed(counter, "struct base", REACH_RELATED, "struct handler", FORM_ONE));
	assert_false(is_listed(counter, "struct base", REACH_RELATED, "struct waiter", FORM_ONE));
	assert_true(is_listed(&waiter->ring, "struct ring", REACH_RELATED, "struct waiter", FORM_ONE));
	assert_false(is_listed(waiter, "struct ring", REACH_RELATED, "struct waiter", FORM_ONE));
}

static void contents_suggest_arrays_and_tails(void **state)
{
	assert_true(is_listed(message, NULL, REACH_ALL, "struct message", FORM_TAILED));
	assert_true(is_listed(values, NULL, REACH_ALL, "struct value", FORM_ARRAY));
}

static void contents_choose_between_siblings(void **state)
{
	assert_winner(counter, "struct base", "struct counter", FORM_ONE, 0);
	assert_winner(handler, "struct base", "struct handler", FORM_ONE, 0);
}

static void headers_arrays_and_tails_are_found(void **state)
{
	assert_winner(&waiter->ring, "struct ring", "struct waiter", FORM_ONE, 0);
	assert_winner(points, "struct point", "struct point", FORM_ARRAY, 0);
	assert_winner(message->text, "char", "struct message", FORM_TAILED, 0);
	assert_ptr_equal(winner_for(point_after_header, "struct point").type, type_named("struct point"));
}

static void an_impossible_value_vetoes_a_declaration(void **state)
{
	assert_ptr_not_equal(winner_for(handler_of_27, "struct handler").type, type_named("struct handler"));
	assert_ptr_not_equal(winner_for(counter, "struct handler").type, type_named("struct handler")); // it runs 3
}

static void known_blocks_teach_others(void **state)
{
	struct type *type = type_named("struct counter");
	struct sample like, unlike;
	sample_open(graph, heaps_object_at(heaps, (uintptr_t)counter), &like);
	sample_open(graph, heaps_object_at(heaps, (uintptr_t)handler), &unlike);
	struct habits taught = {.catalog = &catalog, .typing = &typing};
	for (int i = 0; i < 10; i++)
		habits_learn(
			&taught,
			&(struct lesson){.winner = {.type = type, .form = FORM_ONE}, .is_first_of_group = true},
			&like);
	assert_true(habits_weigh(&taught, type, &like, 0).bits > weight_bits(WEIGHT_STRONG));
	assert_true(habits_weigh(&taught, type, &unlike, 0).bits < 0);
	habits_free(&taught);
}

static void a_tag_is_found_in_some_bits_of_a_word(void **state)
{
	struct tag_example examples[VALUES];
	for (unsigned i = 0; i < VALUES; i++) {
		struct subject subject;
		point_at(values[i].payload, NULL, &subject);
		subject.facts[0].holder = heaps_object_at(heaps, (uintptr_t)values);
		subject.facts[0].holder_offset = i * sizeof *values + offsetof(struct value, payload);
		examples[i] = tag_example_of(&subject);
	}
	tag_bits_vector members = {0};
	vector_push(&members, (struct tag_bits){.type = typing.types->word_type,
	                                        .offset = -(int32_t)offsetof(struct value, payload),
	                                        .width = 27});
	assert_null(tag_find(graph, &members, examples, VALUES).type); // a serial number predicts nothing
	members.items[0].width = 29;
	struct tag_bits tag = tag_find(graph, &members, examples, VALUES);
	for (unsigned i = 0; i < VALUES; i++)
		assert_int_equal(tag_read(graph, &tag, &examples[i]), values[i].form);
	vector_free(&members);
}

static void text_ends_at_any_byte_that_is_not_printable(void **state)
{
	uint8_t bytes[20];
	for (size_t at = 0; at < sizeof bytes; at++) {
		for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
			memset(bytes, at % 2 ? ' ' : '~', sizeof bytes);
			bytes[at] = byte;
			bool is_text = byte < 0x80 && (isprint(byte) || isspace(byte));
			assert_int_equal(text_length(bytes, sizeof bytes), is_text ? sizeof bytes : at);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_named_type_may_be_one_many_or_a_part),
		cmocka_unit_test(related_types_have_the_pointee_in_the_right_place),
		cmocka_unit_test(contents_suggest_arrays_and_tails),
		cmocka_unit_test(contents_choose_between_siblings),
		cmocka_unit_test(headers_arrays_and_tails_are_found),
		cmocka_unit_test(an_impossible_value_vetoes_a_declaration),
		cmocka_unit_test(known_blocks_teach_others),
		cmocka_unit_test(text_ends_at_any_byte_that_is_not_printable),
		cmocka_unit_test(a_tag_is_found_in_some_bits_of_a_word),
	};
	return cmocka_run_group_tests(tests, inspect, release);
}
