// Types the objects that no declaration reaches: those behind a closure or an unsafe pointer, garbage, and in a
// stripped program all that a global or a local holds.
//
// Some tell their own type: an interface has it beside the pointer, a large object in its header, a closure by its
// code. For the others we use that the binary describes every type that the program can allocate. Each with the
// right size and bitmap is tried on the object and on what it points at, where a contradiction rules it out and
// each object that fits exactly is a point for it. Only a single best candidate wins. The result is remembered for
// the place that the pointer is in, so that few objects need the full search.
#include "heapwalkers/go/go.h"

enum { STEPS_FOR_A_CANDIDATE = 48, DEEPEST_TRIAL = 6, SEARCHES_FOR_A_PLACE = 4, ALL_STEPS = 20000000 };
enum { CONTRADICTED = -1, LONGEST_CONSTANT = 1 << 30, MAP_SIZE = 48 };

typedef VECTOR(struct go_type *) go_type_vector;

struct inference {
	struct map winners, searches; // by place
	struct map shapes;            // by size and bitmap: one more than an index into `candidates`
	VECTOR(go_type_vector) candidates;
	uint64_t steps;
};

struct trial {
	struct go *go;
	int steps;
};

static int try_object(struct trial *trial, const struct go_object *object, struct go_type *type, uint64_t pointer,
                      int depth);

/** Whether the words beside a pointer suit the leaf. `available` counts the bytes from it to its target's end. */
static bool has_sound_bounds(struct go *go, struct go_type *leaf, uint64_t address, uint64_t available)
{
	uint64_t second = read_u64(&go->reader, address + WORD);
	if (leaf->kind == GO_STRING)
		return second <= available;
	if (leaf->kind == GO_INTERFACE) {
		uint64_t first = read_u64(&go->reader, address);
		return first ? go_dynamic_type(&go->types, first) != NULL || go_object_at(go, first).span : !second;
	}
	const struct go_type *element = leaf->kind == GO_SLICE ? go_complete(&go->types, leaf)->element : NULL;
	uint64_t capacity = read_u64(&go->reader, address + 2 * (uint64_t)WORD);
	return !element || (second <= capacity && (!element->size || capacity <= available / element->size));
}

static bool is_exact(struct go *go, struct go_type *leaf, uint64_t address, const struct go_object *target)
{
	if (leaf->kind != GO_SLICE && leaf->kind != GO_STRING)
		return true;
	uint64_t count = read_u64(&go->reader, address + (leaf->kind == GO_SLICE ? 2 * WORD : WORD));
	uint64_t bytes = count * (leaf->kind == GO_SLICE ? leaf->element->size : 1);
	return bytes == target->size || go_rounded_size(go, bytes, target->span->has_pointers) == target->size;
}

/** The points for a leaf of that type at the address, or CONTRADICTED. */
static int try_leaf(struct trial *trial, struct go_type *leaf, uint64_t address,
                    int depth) // NOLINT(misc-no-recursion): DEEPEST_TRIAL
{
	struct go *go = trial->go;
	uint64_t pointer = read_u64(&go->reader, address + (leaf->kind == GO_INTERFACE ? WORD : 0));
	struct go_object target = go_object_at(go, pointer);
	uint64_t available = target.span ? target.address + target.size - pointer : pointer ? LONGEST_CONSTANT : 0;
	if (!has_sound_bounds(go, leaf, address, available))
		return CONTRADICTED;
	if (leaf->kind == GO_INTERFACE)
		return pointer != 0;
	if (!target.span)
		return leaf->kind == GO_FUNC && pointer &&
		                       !range_holds(go->binary.text, go_constant(&go->binary, pointer, WORD))
		               ? CONTRADICTED
		               : 0;
	struct go_type *type = go_target_type(go, leaf, address), *known = go->type_of[target.index];
	if (!type)
		return leaf->kind == GO_FUNC ? CONTRADICTED : 0;
	if (type == known)
		return 2;
	bool must_be_whole = leaf->kind != GO_POINTER && leaf->kind != GO_SLICE && leaf->kind != GO_STRING;
	bool is_known_otherwise =
		known && known->kind == GO_STRUCT && type->kind == GO_STRUCT && !equal(known->name, type->name);
	if (leaf->kind == GO_CHAN &&
	    go_type_at(&go->types, read_u64(&go->reader, pointer + go->layout.channel_element)) != leaf->element)
		return CONTRADICTED;
	if (is_known_otherwise ||
	    !go_can_be(go, &target, type, pointer)) { // then it can only be a part of the object
		bool can_be_part = type->size <= available && (target.span->has_pointers || !type->pointer_bytes);
		return must_be_whole || !can_be_part ? CONTRADICTED : 0;
	}
	int points = try_object(trial, &target, type, pointer, depth + 1);
	return points == CONTRADICTED ? CONTRADICTED : points + is_exact(go, leaf, address, &target);
}

/** The same for the pointers in an object that can have the type. */
static int try_object(struct trial *trial, const struct go_object *object, struct go_type *type, uint64_t pointer,
                      int depth) // NOLINT(misc-no-recursion)
{
	enum { LEAVES_OF_AN_ARRAY = 6 };
	struct go *go = trial->go;
	uint64_t header = go_header_of(go, object),
		 descriptor = (type->kind == GO_ELEMENTS ? type->element : type)->descriptor;
	if (header && descriptor && header != descriptor && type->kind != GO_ARRAY)
		return CONTRADICTED;
	int points = header == descriptor && header, leaves = 0;
	uint64_t mask = depth < DEEPEST_TRIAL && !type->is_open ? go_mask(&go->types, type) : 0;
	for (; mask && trial->steps > 0 && (type->kind != GO_ELEMENTS || leaves < LEAVES_OF_AN_ARRAY);
	     mask &= mask - 1) {
		uint64_t offset = (uint64_t)__builtin_ctzll(mask) * WORD;
		if (pointer + offset >= object->address + object->size)
			break;
		bool is_nil = !read_u64(&go->reader, pointer + offset);
		if (is_nil && type->kind == GO_ELEMENTS)
			continue;
		leaves++;
		trial->steps -= !is_nil;
		struct go_leaf leaf = go_word_leaf(&go->types, type, offset);
		int found = try_leaf(trial, leaf.type, pointer + leaf.offset, depth);
		if (found == CONTRADICTED)
			return CONTRADICTED;
		points += found;
	}
	return points;
}

bool go_contradicts(struct go *go, struct go_type *leaf, uint64_t address)
{
	return try_leaf(&(struct trial){.go = go, .steps = STEPS_FOR_A_CANDIDATE}, leaf, address, 0) ==
	       CONTRADICTED;
}

static int try_candidate(struct go *go, const struct go_object *object, struct go_type *type, uint64_t pointer)
{
	struct trial trial = {.go = go, .steps = STEPS_FOR_A_CANDIDATE};
	int points =
		go_can_be(go, object, type, pointer) ? try_object(&trial, object, type, pointer, 0) : CONTRADICTED;
	go->inference->steps += STEPS_FOR_A_CANDIDATE + 1 - trial.steps;
	return points;
}

/** A map type with a name of its own cannot be told from the one that it stands for, so it goes by that one's. */
static struct go_type *map_header(struct go *go, struct go_type *map)
{
	struct go_type *bucket = map ? go_complete(&go->types, map)->element : NULL;
	if (!bucket || !ends_with(bucket->name, " entries"))
		return NULL;
	if (!bucket->container) {
		const char *name =
			pool_intern_part(&go->heap->pool, bucket->name, strlen(bucket->name) - strlen(" entries"));
		bucket->container = go_new_type(&go->types, (struct go_type){.name = name,
		                                                             .kind = GO_MAP,
		                                                             .size = WORD,
		                                                             .pointer_bytes = WORD,
		                                                             .element = bucket});
	}
	return go_storage(&go->types, bucket->container);
}

static void consider(struct go *go, const struct go_object *object, struct go_type *type, go_type_vector *ret)
{
	// A closure would have been known by its code.
	if (type && !starts_with(type->name, "struct { F uintptr;") && go_can_be(go, object, type, object->address))
		vector_push(ret, type);
}

/** The types that an object of this size and bitmap can have: as an array of that capacity, or with 0 as one value.
 */
static const go_type_vector *candidates_for(struct go *go, const struct go_object *object, uint64_t capacity)
{
	struct inference *inference = go->inference;
	uint64_t mask = go_object_mask(go, object);
	// Arrays whose elements have the same size share a list.
	uint64_t key = capacity ? hash_pair(low_bits(mask, object->size / capacity / WORD),
	                                    ~(object->size / capacity / WORD))
	                        : hash_pair(mask, object->size);
	if (map_get(&inference->shapes, key))
		return &inference->candidates.items[map_get(&inference->shapes, key) - 1];
	go_type_vector found = {0};
	inference->steps += go->types.all.count / 16;
	vector_each(descriptor, &go->types.all) {
		if (!descriptor->has_pointers || descriptor->size > object->size)
			continue;
		if (capacity && descriptor->size / WORD == object->size / capacity / WORD &&
		    descriptor->kind != GO_ARRAY)
			consider(go, object, go_elements(&go->types, go_type_at(&go->types, descriptor->address)),
			         &found);
		if (!capacity && descriptor->kind == GO_MAP && object->size == MAP_SIZE)
			consider(go, object, map_header(go, go_type_at(&go->types, descriptor->address)), &found);
		// A pointer or a map is seldom an object by itself, and there are thousands that look alike.
		if (!capacity && descriptor->size > WORD && descriptor->kind != GO_ARRAY &&
		    go_rounded_size(go, descriptor->size, true) == object->size)
			consider(go, object, go_type_at(&go->types, descriptor->address), &found);
	}
	map_put(&inference->shapes, key, inference->candidates.count + 1);
	return vector_push(&inference->candidates, found);
}

/** What can be said of an object that two types fit equally well, such as "map[...]"; or NULL. */
static struct go_type *either(struct go *go, struct go_type *first, struct go_type *second)
{
	if (!first || equal(first->name, second->name))
		return first;
	int length = (int)strcspn(first->name, "[");
	if (!length || !first->name[length] || strncmp(first->name, second->name, length + 1) != 0)
		return NULL;
	// Generic code has a copy of a type for itself.
	bool is_copy = strstr(first->name, "go.shape.");
	if (!first->is_open && is_copy != (strstr(second->name, "go.shape.") != NULL))
		return is_copy ? second : first;
	bool is_bucket = ends_with(first->name, " entries");
	if (is_bucket != ends_with(second->name, " entries"))
		return NULL;
	if (first->is_open)
		return first;
	const char *name =
		pool_format(&go->heap->pool, "%.*s[...]%s", length, first->name, is_bucket ? " entries" : "");
	return go_new_type(&go->types, (struct go_type){.name = name,
	                                                .kind = GO_STRUCT,
	                                                .size = WORD,
	                                                .is_storage = first->is_storage,
	                                                .is_open = true});
}

static struct go_type *search(struct go *go, const struct go_object *object, uint64_t capacity)
{
	struct go_type *best = NULL;
	int most = CONTRADICTED;
	vector_each(candidate, candidates_for(go, object, capacity)) {
		int points = try_candidate(go, object, *candidate, object->address);
		if (points == CONTRADICTED || points < most)
			continue;
		best = points > most ? *candidate : either(go, best, *candidate);
		most = points;
	}
	return best;
}

static struct go_type *own_type(struct go *go, const struct go_object *object, uint64_t capacity)
{
	struct go_type *type = go_type_at(&go->types, go_header_of(go, object));
	if (type)
		return capacity || go_rounded_size(go, type->size, true) != object->size
		               ? go_elements(&go->types, type)
		               : type;
	type = go_closure_type(go, object);
	if (type || object->size < go->layout.channel_element + WORD)
		return type;
	// A channel has its elements' type, and their size as a short number after its buffer.
	enum { CHANNEL_ELEMENT_SIZE = 24 };
	struct go_type *element =
		go_type_at(&go->types, read_u64(&go->reader, object->address + go->layout.channel_element));
	if (!element || read_unsigned(&go->reader, object->address + CHANNEL_ELEMENT_SIZE, 2) != element->size ||
	    !read_u64(&go->reader, object->address + 2 * (uint64_t)WORD) ||
	    read_u64(&go->reader, object->address) > read_u64(&go->reader, object->address + WORD) ||
	    read_u64(&go->reader, object->address + WORD) > UINT32_MAX)
		return NULL;
	if (!element->container)
		element->container = go_new_type(&go->types, (struct go_type){.name = "",
		                                                              .kind = GO_CHAN,
		                                                              .size = WORD,
		                                                              .pointer_bytes = WORD,
		                                                              .element = element});
	return go_storage(&go->types, element->container);
}

static struct go_type *type_at_place(struct go *go, const struct go_object *object, uint64_t capacity,
                                     uint64_t place)
{
	struct inference *inference = go->inference;
	place = hash_pair(hash_pair(place, capacity ? 0 : object->size), capacity ? 0 : go_object_mask(go, object));
	struct go_type *type = map_get_pointer(&inference->winners, place);
	if (type && go_can_be(go, object, type, object->address) &&
	    try_object(&(struct trial){.go = go, .steps = STEPS_FOR_A_CANDIDATE / 8}, object, type, object->address,
	               DEEPEST_TRIAL - 1) != CONTRADICTED)
		return type;
	uint64_t searches = map_get(&inference->searches, place);
	if (searches >= SEARCHES_FOR_A_PLACE || inference->steps > ALL_STEPS)
		return NULL;
	map_put(&inference->searches, place, searches + 1);
	type = search(go, object, capacity);
	if (type)
		map_put_pointer(&inference->winners, place, type);
	return type;
}

/** Of what a pointer without pointers behind it is to: a string or bytes, if the numbers that follow it say so. */
static struct go_type *plain_type(struct go *go, const struct go_object *object, uint64_t length, uint64_t capacity)
{
	if (capacity >= length && capacity > object->size / 2 &&
	    go_rounded_size(go, capacity, false) == object->size)
		return go->types.bytes;
	return length && go_rounded_size(go, length, false) == object->size && capacity != length ? go->types.text
	                                                                                          : NULL;
}

static void settle(struct go *go, const struct go_object *object, uint64_t capacity, uint64_t place)
{
	if (!go->inference)
		go->inference = NEW(struct inference);
	if (!go_give_type(go, object->address, own_type(go, object, capacity)) && object->span->has_pointers)
		go_give_type(go, object->address, type_at_place(go, object, capacity, place));
	go_follow_types(go);
}

void go_infer(struct go *go, uint64_t slot, uint64_t place)
{
	uint64_t pointer = read_u64(&go->reader, slot), before = read_u64(&go->reader, slot - WORD);
	struct go_object object = go_object_at(go, pointer);
	if (!object.span || go->type_of[object.index])
		return;
	struct go_type interface = {.name = "", .kind = GO_INTERFACE, .is_complete = true};
	if (before && !go_object_at(go, before).span &&
	    go_give_type(go, pointer, go_target_type(go, &interface, slot - WORD))) {
		go_follow_types(go);
		return;
	}
	uint64_t length = read_u64(&go->reader, slot + WORD),
		 capacity = read_u64(&go->reader, slot + 2 * (uint64_t)WORD);
	if (!object.span->has_pointers && pointer == object.address && !own_type(go, &object, 0) &&
	    go_give_type(go, pointer, plain_type(go, &object, length, capacity)))
		return;
	uint64_t available = object.address + object.size - pointer;
	bool is_slice = length <= capacity && capacity && capacity <= available / WORD;
	if (is_slice && pointer != object.address) // a queue, whose front has been cut off
		capacity += (pointer - object.address) / align_down(available / capacity, WORD);
	settle(go, &object, is_slice ? capacity : 0, place);
	if (is_slice && !go->type_of[object.index]) // those may just be numbers that follow a pointer
		settle(go, &object, 0, place);
}

void go_infer_object(struct go *go, uint32_t index)
{
	struct go_object object = go_object(go, index);
	if (object.span && !go->type_of[index])
		settle(go, &object, 0, 0);
}

void go_inference_free(struct inference *inference)
{
	if (!inference)
		return;
	map_free(&inference->winners);
	map_free(&inference->searches);
	map_free(&inference->shapes);
	vector_each(list, &inference->candidates)
		vector_free(list);
	vector_free(&inference->candidates);
	free(inference);
}
