// The containers and hierarchies that cpp_stl.cpp leaves out, and what must own nothing.
// build: ${CXX:-c++} -std=c++17 -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"

#include <forward_list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

namespace app
{
struct Blob {
	long numbers[20];
};
struct Base {
	virtual ~Base() = default;
	std::unique_ptr<Blob> blob;
};
struct Left : virtual Base {
	long left = 1;
};
struct Right : virtual Base {
	long right = 2;
};
struct Diamond : Left, Right {
	long own = 3;
};
struct Plain {
	long id;
	Plain *next;
};
struct Named : Plain {
	std::string name;
	double weight;
};
struct Shape {
	virtual ~Shape() = default;
	long corners = 4;
};
enum class Colour { red, green };
struct Card {
	std::string name;
	std::vector<int> scores;
	Colour colour;
	std::optional<long> age;
};

std::forward_list<Blob> blobs;
std::multimap<std::string, int> votes;
std::multiset<double> prices;
std::unordered_set<std::string> words;
std::vector<Right *> diamonds;
Plain *plains;
Named *none; // without a use of the type, the compiler leaves it out of the DWARF
std::vector<Shape> shapes;
std::vector<std::shared_ptr<Blob>> owners;
std::vector<std::weak_ptr<Blob>> watchers;
std::vector<Blob *> popped;
std::vector<Blob *> keepers;
std::vector<long> roomy;
Card *card;
} // namespace app
using namespace app;

static const char *claim_type;
void *operator new(size_t size)
{
	void *block = calloc(1, size);
	return claim_type ? truth_claim("object", block, size, claim_type) : block;
}
void operator delete(void *block) noexcept
{
	free(block);
}
void operator delete(void *block, size_t) noexcept
{
	free(block);
}
#define AS(type, ...) (claim_type = type, (void)(__VA_ARGS__), claim_type = nullptr)

constexpr int N = 300;

int main(int argc, char **argv)
{
	truth_open(argv[argc - 1]);
	words.reserve(N), diamonds.reserve(N), popped.reserve(N), watchers.reserve(N);
	AS(R"(app::Shape\[\])", shapes.resize(N));
	for (int i = 0; i < N; i++) {
		AS("std::forward_list<app::Blob> node", blobs.emplace_front());
		AS("std::multimap<std::string, int> node", votes.emplace("yes", i));
		AS("std::multiset<double> node", prices.insert(i % 7));
		AS("std::unordered_set<std::string> node", words.insert(std::to_string(i)));
		AS("app::Diamond", diamonds.push_back(new Diamond));
		AS("app::Blob", diamonds.back()->blob.reset(new Blob));
		AS("app::Named", plains = new Named{{i, plains}, "short", i + 0.5});
	}

	truth_bytes = 0;
	AS(R"(std::shared_ptr<app::Blob>\[\])", owners.reserve(N));
	for (int i = 0; i < N; i++) {
		AS("std::shared_ptr<app::Blob> block", owners.push_back(std::make_shared<Blob>()));
		watchers.push_back(owners.back());
	}
	truth_retained("app::owners");

	AS(R"(app::Blob \*\[\])", keepers.reserve(N));
	for (int i = 0; i < N; i++) {
		AS("app::Blob", keepers.push_back(new Blob));
		popped.push_back(keepers.back());
	}
	KEEP(popped.data());
	popped.clear();
	truth_retained("app::keepers");

	roomy.reserve(100000), roomy.resize(1000);
	card = new Card{"a name too long to be kept in place", {1, 2, 3}, Colour::green, 41};
	truth_ready();
}
