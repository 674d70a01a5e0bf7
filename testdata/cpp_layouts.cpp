// build: ${CXX:-c++} -std=c++17 -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
// Ways in which C++ libraries hide types, in containers that no decoder knows.
#include "truth.h"
#include <map>
#include <new>
#include <string>
#include <vector>

constexpr int N = 2000;
template <class T> T *claim(T *object, const char *type)
{
	return (T *)truth_claim("object", object, sizeof(T), type);
}
static std::string text(int i)
{
	return "a text too long to lie in the string " + std::to_string(i);
}

// Two arrays share one block, with a typed pointer to each.
enum class Control : signed char { empty = -128 };
struct Item {
	std::string name;
	long stock;
};
struct Slot {
	long key;
	Item *item;
};
struct Table {
	Control *controls;
	Slot *slots;
	size_t capacity;
} table;

// A value lies in raw aligned storage.
struct Reading {
	long at;
	double value;
};
struct Series {
	Reading *latest;
	size_t count;
	std::string name;
};
template <class T> struct Cell {
	Cell *next;
	alignas(T) char storage[sizeof(T)];
};
Cell<Series> *cells;

// A library type lies behind `void *`, with and without flag bits.
struct Erased {
	void *pointer;
} plain[N], flagged[N];

// A union arm's class has a vtable, so a block without one is of another arm.
struct Failure : std::exception {
	long code = 7;
	void *cause = nullptr;
	int line = 3;
};
struct Outcome {
	union {
		Erased message;
		Failure *failure;
		long number;
	} value;
	int which;
} * outcomes[N];

// A class holds a tag and a union of pointers to containers of itself.
class Value
{
      public:
	enum class Form : unsigned char { null, record, sequence, string, number };
	union Payload {
		std::map<std::string, Value> *record;
		std::vector<Value> *sequence;
		std::string *string;
		double number;
	};
	Form form = Form::null;
	Payload payload = {};
} settings[N];

static Value string_value(int i)
{
	return {Value::Form::string, {.string = claim(new std::string(text(i)), "std::string")}};
}

__attribute__((noinline)) static void fill(int i)
{
	table.controls[i] = Control(i & 127);
	table.slots[i] = {i, claim(new Item{text(i), i}, "Item")};

	auto *cell = claim(new Cell<Series>{cells}, "Cell<Series>");
	new (cell->storage) Series{claim(new Reading{1700000000 + i, 4.5}, "Reading"), 1, text(i)};
	cells = cell;

	plain[i].pointer = claim(new std::string(text(i)), "std::string");
	flagged[i].pointer = (char *)claim(new std::string(text(i)), "std::string") + 2;

	Outcome *outcome = outcomes[i] = claim(new Outcome{{}, i % 3}, "Outcome");
	if (i % 3 == 0)
		outcome->value.message.pointer = (char *)claim(new std::string(text(i)), "std::string") + 2;
	else if (i % 3 == 1)
		outcome->value.failure = claim(new Failure, "Failure");
	else
		outcome->value.number = i;

	auto *lines = claim(new std::vector<Value>(i % 3), "std::vector<Value>");
	lines->push_back(string_value(i));
	auto *record = claim(new std::map<std::string, Value>, "std::map<std::string, Value>");
	(*record)["lines"] = {Value::Form::sequence, {.sequence = lines}};
	(*record)["total"] = {Value::Form::number, {.number = i * 0.5}};
	settings[i] = {Value::Form::record, {record}};
}

int main(int, char **argv)
{
	truth_open(argv[1]);
	char *block = (char *)live(N + N * sizeof(Slot), "(Slot|Control)\\[\\]");
	table = {(Control *)block, (Slot *)(block + N), N};
	for (int i = 0; i < N; i++)
		fill(i);
	truth_ready();
}
