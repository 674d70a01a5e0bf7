// A container of the program's own that keeps its elements behind `void *`, and a class that memalign() rounds up.
// build: ${CXX:-c++} -std=c++17 -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"

template <class T> struct Buffer {
	void *storage;
	size_t count;

	void fill(size_t size, T value, const char *type)
	{
		storage = live((count = size) * sizeof(T), type);
		for (size_t i = 0; i < count; i++)
			static_cast<T *>(storage)[i] = value;
	}
};
struct Point {
	int x, y;
};
struct Extent {
	int width, height;
};
struct Queue {
	alignas(64) long head = 1;
	alignas(64) long tail = 2;
};

Buffer<Point> paths[20];
Buffer<Extent> layouts[20];
Queue *queues[20];
void *between[20];

int main(int, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 20; i++) {
		paths[i].fill(10 + i, {i + 1, 7}, "Point\\[\\]");
		layouts[i].fill(10 + i, {i + 1, 7}, "Extent\\[\\]");
		between[i] = malloc(16 * i);
		queues[i] = (Queue *)truth_claim("object", new Queue, sizeof(Queue), "Queue");
	}
	truth_ready();
}
