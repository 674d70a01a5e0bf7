// Each pointer that enters the elevator leaves it once, in the lane of its target's part.
#include "typing/writing/elevator.h"
#include "unit.h"

enum { AT_FIRST = 30000, IN_ALL = 100000 };

struct ride {
	struct elevator *elevator;
	uint64_t seed;
	uint32_t object_count, added;
	uint32_t targets[IN_ALL]; // by the pointer's holder, which is its number
	uint8_t times_taken[IN_ALL];
};

static void add_one(struct ride *ride, struct lane *lane)
{
	uint32_t target = ride->targets[ride->added] = random_below(&ride->seed, ride->object_count);
	elevator_add(ride->elevator, lane, &(struct bulk_pointer){.target = target, .holder = ride->added++}, 1);
}

// As a task does, it adds pointers while it takes them, and now and then it leaves some.
static size_t serve(struct ride *ride, struct lane *lane)
{
	size_t taken = 0;
	for (; lane->due && random_below(&ride->seed, 8); elevator_take(ride->elevator, lane)) {
		for (size_t i = 0; i < lane->due->count; i++, taken++) {
			struct bulk_pointer pointer = lane->due->items[i];
			assert_int_equal(pointer.target, ride->targets[pointer.holder]);
			assert_true(range_holds(lane->objects, pointer.target));
			ride->times_taken[pointer.holder]++;
			if (ride->added < IN_ALL)
				add_one(ride, lane);
		}
	}
	return taken;
}

static void every_pointer_is_due_once(void **state)
{
	const uint32_t object_counts[] = {1, ELEVATOR_PARTS - 1, ELEVATOR_PARTS, 70001, MAX_OBJECTS};
	for (size_t i = 0; i < LENGTH(object_counts); i++) {
		AUTO_FREE struct ride *ride = NEW(struct ride);
		ride->object_count = object_counts[i];
		ride->elevator = elevator_new(ride->object_count);
		while (ride->added < AT_FIRST)
			add_one(ride, ride->elevator->lanes);
		for (size_t taken = 0; taken < IN_ALL;) {
			assert_int_equal(elevator_count(ride->elevator), ride->added - taken);
			elevator_move(ride->elevator);
			for (size_t lane = 0; lane < ELEVATOR_LANES; lane++)
				taken += serve(ride, &ride->elevator->lanes[lane]);
		}
		assert_int_equal(elevator_count(ride->elevator), 0);
		for (size_t holder = 0; holder < IN_ALL; holder++)
			assert_int_equal(ride->times_taken[holder], 1);
		elevator_destroy(ride->elevator);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(every_pointer_is_due_once)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
