// build: ${CXX:-c++} -std=c++17 -s -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
// Two tables whose nodes have no type, and whose values are named only by their vtables.
#include "causes/cause.h"
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

struct Entity {
	virtual ~Entity() = default;
	std::vector<long> figures = std::vector<long>(100, 7);
};

struct Quote : Entity {
};
struct Order : Entity {
};

std::unordered_map<int, std::unique_ptr<Quote>> quotes;
std::map<int, std::shared_ptr<Order>> orders;

int main(int, char **argv)
{
	truth_open(argv[1]);
	size_t before = heap_used();
	for (int i = 0; i < 9000; i++)
		quotes[i] = std::make_unique<Quote>();
	truth_cause("keeps 9,000 Quote", heap_used() - before);
	before = heap_used();
	for (int i = 0; i < 4000; i++)
		orders[i] = std::make_shared<Order>();
	truth_cause("keeps 4,000 \\S*<Order>", heap_used() - before);
	truth_ready();
}
