// Heaps of the shapes that make a naive analysis quadratic. Usage: shapes SHAPE COUNT, which is about the number of
// objects. It prints `ready`, and ends when its stdin closes.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <pthread.h>
#include <random>
#include <string>
#include <sys/prctl.h>
#include <unistd.h>
#include <vector>

struct Node {
	Node *next, *previous;
	long number;
};

struct Client {
	void *context;
	long number;
};

struct Vertex {
	Vertex *edges[6];
};

Node *list;
Vertex *graph;
std::vector<Client *> clients;
std::vector<char *> buffers;
std::map<std::string, std::vector<std::string>> index_of_words;
static pthread_barrier_t started;

static void keep(void *pointer)
{
	__asm__ volatile("" : : "r"(pointer) : "memory");
}

static Node *make_list(long count)
{
	Node *first = nullptr;
	for (long i = 0; i < count; i++) {
		first = new Node{first, nullptr, i};
		if (first->next)
			first->next->previous = first;
	}
	return first;
}

static void make_graph(long count)
{
	std::mt19937_64 random(1);
	std::vector<Vertex *> all(count);
	for (Vertex *&vertex : all)
		vertex = new Vertex;
	for (Vertex *vertex : all)
		for (Vertex *&edge : vertex->edges)
			edge = all[random() % count];
	graph = all[0];
}

static void *hold_list(void *count)
{
	Node *own = make_list(reinterpret_cast<intptr_t>(count));
	pthread_barrier_wait(&started);
	pause();
	keep(own);
	return nullptr;
}

static void start_threads(long count)
{
	pthread_barrier_init(&started, nullptr, count + 1);
	for (pthread_t thread; count--;)
		if (pthread_create(&thread, nullptr, hold_list, reinterpret_cast<void *>(100)))
			abort();
	pthread_barrier_wait(&started);
}

int main(int, char **argv)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	std::string shape = argv[1];
	long count = atol(argv[2]);
	if (shape == "list")
		list = make_list(count);
	else if (shape == "graph")
		make_graph(count);
	else if (shape == "threads")
		start_threads(count);
	for (long i = 0; shape == "leaks" && i < count; i += 2)
		keep(make_list(2));
	for (long i = 0; shape == "contexts" && i < count; i++)
		clients.push_back(new Client{i ? clients[0]->context : new Node{}, i});
	for (long i = 0; shape == "buffers" && i < 4; i++)
		buffers.push_back(static_cast<char *>(memset(malloc(count << 18), 'x', count << 18)));
	for (long i = 0; shape == "maps" && i < count; i += 5)
		index_of_words["a key too long to be kept in place " + std::to_string(i)].assign(
			2, std::string(40, 'v'));
	char byte;
	if (write(1, "ready\n", 6) != 6)
		return 1;
	while (read(0, &byte, 1) > 0) {
	}
}
