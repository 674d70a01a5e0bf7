// Pointers that wait to be followed, sorted by the part of the objects that they lead to. As a disk's elevator
// does, it serves the parts up and down in turn, a few neighbours at each stop. Most pointers of a field run one
// way, to older blocks or to newer ones, so one sweep follows most chains to their end, and comes to each part only
// once.
#pragma once

#include "typing/writing/writer.h"

enum { ELEVATOR_PARTS = 1024, ELEVATOR_LANES = 8, POINTERS_IN_BUNDLE = 200 };

/** A pointer to the start of its target. */
struct bulk_pointer {
	uint32_t target, holder, slot;
	struct route route;
};

typedef VECTOR(struct bulk_pointer) bulk_pointer_vector;

struct bundle {
	struct bundle *next;
	size_t count;
	struct bulk_pointer items[POINTERS_IN_BUNDLE];
};

/** Each part of a stop has a lane. Threads may use different lanes at once. */
struct lane {
	struct range objects; // of its part
	struct bundle *due;   // the pointers to those
	size_t due_count;
	size_t arrived; // how many of them the last move has made due

	// By part: what has been added in this lane, and how full its first bundle is; 0 if it is full.
	struct bundle *departed[ELEVATOR_PARTS];
	uint8_t filled[ELEVATOR_PARTS];
	size_t count;             // added less taken, which may wrap around
	char padding[CACHE_LINE]; // or threads would write to the same lines
};

struct elevator {
	unsigned shift; // from an object to its part
	unsigned stop;
	bool is_rising;
	struct lane lanes[ELEVATOR_LANES];
	struct bundle *left[ELEVATOR_PARTS]; // what was still due when it moved on
	struct bundle *spare;
	VECTOR(struct bundle *) slabs;
	size_t unused_count; // of the bundles in the last slab
};

struct elevator *elevator_new(uint32_t object_count);
void elevator_destroy(struct elevator *elevator);

/** The pointers that wait. It may be NULL. */
size_t elevator_count(const struct elevator *elevator);

void elevator_add(struct elevator *elevator, struct lane *lane, const struct bulk_pointer *pointers, size_t count);

/** Goes to a stop at which pointers wait, and makes them due. Returns whether they are many. Some must wait. */
bool elevator_move(struct elevator *elevator);

/** Drops the first of the lane's due bundles. */
void elevator_take(struct elevator *elevator, struct lane *lane);

enum { FEWEST_SORTED = 1 << 12 };

/** Pointers that wait: in a plain list, or in an elevator once they are many. Zeroed, it is empty. */
struct pointer_queue {
	bulk_pointer_vector unsorted;
	struct elevator *elevator; // NULL until then
};

static inline size_t pointer_queue_count(const struct pointer_queue *queue)
{
	return queue->unsorted.count + elevator_count(queue->elevator);
}

/** Puts all into the elevator. */
void pointer_queue_sort(struct pointer_queue *queue, uint32_t object_count);
/** Takes all out of it. */
void pointer_queue_unsort(struct pointer_queue *queue);
/** Whether more pointers would only take memory. Sorts them if they are many. */
bool pointer_queue_is_full(struct pointer_queue *queue, uint32_t object_count);
void pointer_queue_free(struct pointer_queue *queue);
