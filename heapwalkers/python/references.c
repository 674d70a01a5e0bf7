// Notes each object's type and references, and checks them against its reference count.
//
// We know where the built-in containers keep their references, and a class declares most of the others. Each of
// those is taken off its target's count. What remains is held by someone we do not understand, and that decides the
// doubtful cases:
//   - A word of an extension's object, or of a running frame's stack, is a reference only if some of its target's
//     count remains. Otherwise it is stale or borrowed.
//   - An object whose count is then explained has no holder in C. No other word that points at it means anything,
//     and if no root reaches it, it is garbage that the cycle collector will free.
//   - Any other object is left to the scan of C memory, which finds its holder, or else a missing Py_DECREF.
#include "heapwalkers/python/tally.h"

struct instance python_instance(struct python *python, uint32_t object)
{
	const struct blocks *objects = &python->heap->all->objects;
	uint64_t address = block_address(objects, object);
	return (struct instance){
		.address = address, .end = block_end(objects, object), .class = python_class_of(python, address)};
}

uint32_t tally_object(const struct tally *tally, uint64_t address)
{
	uint32_t object = heaps_object_at(tally->heaps, address);
	bool is_object = object != NO_OBJECT && tally->python->roles[object] >= ROLE_OBJECT &&
	                 block_address(&tally->heaps->objects, object) == address;
	return is_object ? object : NO_OBJECT;
}

static void explain(struct tally *tally, uint32_t object)
{
	if (tally->unexplained[object] && tally->unexplained[object] < IMMORTAL)
		tally->unexplained[object]--;
}

uint32_t tally_count(struct tally *tally, uint64_t word)
{
	// The frames of 3.14 tag their slots: 1 for a reference that is not counted, 3 for a plain number.
	uint32_t target = !word || word & 2 ? NO_OBJECT : heaps_object_at(tally->heaps, word & ~UINT64_C(1));
	if (target != NO_OBJECT && !(word & 1))
		explain(tally, target);
	return target;
}

static uint64_t offset_in(const struct tally *tally, uint32_t object, uint64_t address)
{
	return address - block_start(&tally->heaps->objects, object);
}

/** `owner` is the holder, or the object of which that is a part. Returns the target. */
static uint32_t add_sure(struct tally *tally, uint32_t owner, uint32_t holder, uint64_t slot)
{
	const uint8_t *roles = tally->python->roles;
	uint32_t target = tally_count(tally, python_word(tally->python, slot));
	bool lists_it =
		target != NO_OBJECT && roles[owner] == (roles[target] == ROLE_MODULE ? ROLE_REGISTRY : ROLE_MODULE);
	// Up to 3.10 a traceback leads back to frames that still run. Those are their thread's.
	if (target != NO_OBJECT && tally->python->layout.minor < 11 &&
	    map_get(&tally->python->is_active, python_word(tally->python, slot)))
		notes_add_weak_reference(tally->notes, holder, offset_in(tally, holder, slot), target);
	else if (lists_it || !tally_is_loaded(tally, target))
		notes_add_reference(tally->notes, holder, offset_in(tally, holder, slot), target);
	return target;
}

static void add_guess(struct tally *tally, uint32_t holder, uint64_t slot, bool may_own_memory)
{
	uint64_t word = python_word(tally->python, slot), offset = offset_in(tally, holder, slot);
	uint32_t target = heaps_object_at(tally->heaps, word);
	if (target == NO_OBJECT || offset > UINT32_MAX)
		return;
	bool is_object = tally->python->roles[target] >= ROLE_OBJECT;
	// Classes that mypyc has compiled keep a small int in the word itself, and mark a pointer to a large one.
	if (is_object && may_own_memory && word & 1 && python_has_shape(tally->python, word - 1, SHAPE_INT))
		word--;
	if (is_object ? block_address(&tally->heaps->objects, target) == word : may_own_memory)
		vector_push(&tally->guesses, (struct guess){.holder = holder, .target = target, .offset = offset});
}

static void add_run(struct tally *tally, uint32_t owner, uint32_t holder, const struct run *run)
{
	const struct blocks *objects = &tally->heaps->objects;
	uint8_t *roles = tally->python->roles;
	bool are_roots = roles[owner] == ROLE_NAMESPACE && run->names;
	uint64_t count =
		are_roots ? 0 : run_count_in(run, block_start(objects, holder), block_end(objects, holder));
	for (uint64_t i = 0; i < count; i++) {
		if (run->kind == RUN_UNSURE) {
			add_guess(tally, holder, run_slot(run, i), false);
			continue;
		}
		uint32_t target = add_sure(tally, owner, holder, run_slot(run, i));
		if (run->kind == RUN_DICT && target != NO_OBJECT && roles[target] == ROLE_OBJECT)
			roles[target] = ROLE_ATTRIBUTES;
	}
}

/** The block that holds the run, if the owner is the one to read it; else NO_OBJECT. */
static uint32_t take_part(struct tally *tally, uint32_t owner, struct class_info *class, const struct run *run)
{
	struct python *python = tally->python;
	uint32_t part = run->part ? heaps_object_at(tally->heaps, run->block) : owner;
	if (part == owner || part == NO_OBJECT)
		return part;
	bool is_ours = block_heap(&tally->heaps->objects, part) == python->heap->id;
	if (python->roles[part] == ROLE_PART && python->owners[part] == owner)
		return run->names ? part : NO_OBJECT; // a table's values follow its keys; else a chain has looped
	uint64_t offset = offset_in(tally, owner, run->pointer);
	if (run->part == PART_SHARED_KEYS && class->shape != SHAPE_TYPE)
		notes_add_weak_reference(tally->notes, owner, offset, part);
	else
		notes_add_reference(tally->notes, owner, offset, part);
	// A mapping, or a block that the data only lies within, may hold much else.
	bool is_whole = is_ours || (!heaps_is_mapping(tally->heaps, part) && !offset_in(tally, part, run->block));
	if (python->roles[part] == ROLE_PART || !is_whole)
		return NO_OBJECT;
	python->roles[part] = ROLE_PART;
	python->owners[part] = owner;
	tally_set_part_type(tally, part, class, run->part);
	return part;
}

// Their instance has counted them. The dict keeps them only if it outlives that.
static void add_borrowed_values(struct tally *tally, uint32_t dict, const struct run *run)
{
	const struct blocks *objects = &tally->heaps->objects;
	uint32_t instance = heaps_object_at(tally->heaps, run->block);
	uint64_t count = instance == NO_OBJECT
	                         ? 0
	                         : run_count_in(run, block_start(objects, instance), block_end(objects, instance));
	for (uint64_t i = 0; i < count; i++) {
		uint32_t value = tally_object(tally, python_word(tally->python, run_slot(run, i)));
		if (!tally_is_loaded(tally, value))
			notes_add_weak_reference(tally->notes, dict, offset_in(tally, dict, run->pointer), value);
	}
}

static void add_object(struct tally *tally, uint32_t object)
{
	struct python *python = tally->python;
	struct instance instance = python_instance(python, object);
	struct class_info *class = instance.class;
	// A class belongs to whoever defined it, not to its instances.
	if (class->flags & CLASS_ON_HEAP)
		notes_add_weak_reference(
			tally->notes, object,
			offset_in(tally, object, python_place(python, instance.address, OBJECT_TYPE)),
			tally_count(tally, class->address));
	bool may_own_memory = class->shape != SHAPE_FRAME && class->shape != SHAPE_GENERATOR;
	vector_each(attribute, &class->attributes) {
		uint64_t slot = instance.address + attribute->offset;
		if (slot + WORD > instance.end)
			break;
		if (attribute->is_sure)
			add_sure(tally, object, object, slot);
		else
			add_guess(tally, object, slot, may_own_memory);
	}
	python_find_runs(python, &instance, true);
	vector_each(run, &python->runs) {
		if (run->part == PART_BORROWED) {
			add_borrowed_values(tally, object, run);
			continue;
		}
		uint32_t holder = take_part(tally, object, class, run);
		if (holder != NO_OBJECT)
			add_run(tally, object, holder, run);
	}
}

/** Whether the dict begins as the table of interned strings does, with such strings that map to themselves. */
static bool maps_interned_strings(struct python *python, const struct instance *instance)
{
	enum { SAMPLE = 64 };
	if (instance->class->shape != SHAPE_DICT ||
	    python_member(python, instance->address, OBJECT_LENGTH) < SAMPLE)
		return false;
	struct run values = python_dict_values(python, instance->address);
	for (uint64_t i = 0; i < SAMPLE; i++) {
		uint64_t key = run_name(python, &values, i);
		if (key != python_word(python, run_slot(&values, i)) ||
		    (key && !(python_string_state(python, key) & STR_INTERNED)))
			return false;
	}
	return true;
}

// Its references are not counted, and a string leaves it when its last holder lets go.
static void add_interned_strings(struct tally *tally, uint32_t dict)
{
	const struct blocks *objects = &tally->heaps->objects;
	struct instance instance = python_instance(tally->python, dict);
	struct run values = python_dict_values(tally->python, instance.address);
	uint32_t table = take_part(tally, dict, instance.class, &values);
	uint64_t count = table == NO_OBJECT
	                         ? 0
	                         : run_count_in(&values, block_start(objects, table), block_end(objects, table));
	for (uint64_t i = 0; i < count; i++)
		notes_add_weak_reference(tally->notes, table, offset_in(tally, table, run_slot(&values, i)),
		                         tally_object(tally, python_word(tally->python, run_slot(&values, i))));
}

// A dead list or dict waits on a free list for its next use, and still has the address of the table that it has
// freed.
static void note_if_spare(struct tally *tally, uint32_t block)
{
	enum { GC_HEADER = 16 };
	struct python *python = tally->python;
	uint64_t address = python_payload(python, block_start(&tally->heaps->objects, block)) + GC_HEADER;
	if (python_word(python, address) || address + OBJECT_HEADER >= block_end(&tally->heaps->objects, block))
		return;
	bool is_list = python_has_shape(python, address, SHAPE_LIST);
	if (!is_list && !python_has_shape(python, address, SHAPE_DICT))
		return;
	notes_set_type(tally->notes, block,
	               notes_builtin_type(tally->notes, is_list ? "spare list" : "spare dict"));
	notes_set_precise(tally->notes, block);
}

/** Gives each object its role, type and count. Lists the modules. */
static void find_objects(struct tally *tally, u64_vector *modules)
{
	struct python *python = tally->python;
	const struct blocks *objects = &tally->heaps->objects;
	for (uint32_t i = 0; i < objects->count; i++) {
		struct instance instance;
		if (block_heap(objects, i) != python->heap->id)
			continue;
		if (!python_recognize(python, block_start(objects, i), block_end(objects, i), &instance) ||
		    instance.address != block_address(objects, i)) {
			note_if_spare(tally, i);
			continue;
		}
		python->roles[i] = ROLE_OBJECT;
		tally->unexplained[i] = python_reference_count(python, instance.address);
		if (instance.class->shape == SHAPE_MODULE)
			vector_push(modules, instance.address);
	}
}

static void add_objects(struct tally *tally)
{
	struct python *python = tally->python;
	u32_vector postponed = {0};
	for (uint32_t i = 0; i < tally->heaps->objects.count; i++) {
		if (python->roles[i] < ROLE_OBJECT)
			continue;
		struct instance instance = python_instance(python, i);
		tally_set_type(tally, i, &instance);
		if (maps_interned_strings(python, &instance))
			vector_push(&postponed, i);
		else
			add_object(tally, i);
	}
	// A dict of the program's own that looks the same has a holder in Python.
	vector_each(dict, &postponed) {
		if (tally->unexplained[*dict])
			add_interned_strings(tally, *dict);
		else
			add_object(tally, *dict);
	}
	vector_free(&postponed);
}

// If more words point at an object than its count allows, we cannot tell which are real, and so keep them all.
static void settle_guesses(struct tally *tally)
{
	vector_each(guess, &tally->guesses) {
		enum role role = tally->python->roles[guess->target];
		if ((role != ROLE_NONE && !tally->unexplained[guess->target]) ||
		    tally_is_loaded(tally, guess->target))
			continue;
		if (guess->is_root)
			notes_add_root_reference(tally->notes, guess->holder, NULL, guess->target);
		else if (role != ROLE_PART)
			notes_add_reference(tally->notes, guess->holder, guess->offset, guess->target);
	}
	vector_each(guess, &tally->guesses)
		explain(tally, guess->target);
}

void python_annotate(struct heap *heap, struct notes *notes)
{
	struct python *python = heap->state;
	size_t count = heap->all->objects.count;
	struct tally tally = {
		.python = python, .heaps = heap->all, .notes = notes, .unexplained = NEW_ARRAY(uint32_t, count)};
	python->roles = NEW_ARRAY(uint8_t, count);
	python->owners = NEW_ARRAY(uint32_t, count);
	u64_vector modules = {0};
	find_objects(&tally, &modules);
	vector_each(module, &modules)
		tally_find_modules(&tally, *module);
	tally_add_threads(&tally);
	add_objects(&tally);
	settle_guesses(&tally);
	for (uint32_t i = 0; i < count; i++)
		if (python->roles[i] == ROLE_PART || (python->roles[i] && !tally.unexplained[i]))
			notes_set_collected(notes, i);
	vector_free(&modules);
	free(tally.unexplained);
	vector_free(&tally.guesses);
	map_free(&tally.root_ids);
	map_free(&tally.own_modules);
	map_free(&tally.named_types);
}
