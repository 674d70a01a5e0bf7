// A query service folds a filter whose first branch is constant by erasing that branch from its parent without
// deleting it, so the whole subtree of FilterNode leaks. The cache of compiled plans is the decoy.
// build: ${CXX:-c++} -std=c++17 -g -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

struct FilterNode {
	enum Kind : char { All, Any, Match } kind;
	FilterNode *parent;
	std::vector<FilterNode *> children;
	std::string term;
	bool constant = false;

	FilterNode(Kind kind, FilterNode *parent) : kind(kind), parent(parent)
	{
	}
	~FilterNode()
	{
		for (FilterNode *child : children)
			delete child;
	}
};

struct Step {
	char operation;
	long operand;
};

struct Plan {
	std::vector<Step> steps;
	std::string explanation;
};

static std::mutex plans_lock;
static std::map<unsigned, std::unique_ptr<Plan>> plans;

static FilterNode *parse(std::minstd_rand &dice, FilterNode *parent, int depth)
{
	auto *node = new FilterNode(depth ? FilterNode::Kind(depth % 2) : FilterNode::Match, parent);
	if (!depth)
		node->term = "region:" + std::string(dice() % 90, 'a' + dice() % 26);
	else
		for (int left = 2 + dice() % 2; left; left--)
			node->children.push_back(parse(dice, node, depth - 1));
	return node;
}

static void fold(FilterNode &node)
{
	if (node.children.front()->constant) {
		node.children.front()->parent = nullptr;
		node.children.erase(node.children.begin());
	}
}

static void compile(const FilterNode &node, Plan &plan)
{
	for (const FilterNode *child : node.children)
		compile(*child, plan);
	plan.steps.push_back({node.kind, long(node.term.size())});
}

static void serve(unsigned seed, int queries, bool with_constants)
{
	std::minstd_rand dice(seed);
	while (queries--) {
		std::unique_ptr<FilterNode> filter(parse(dice, nullptr, 3));
		filter->children.front()->constant = with_constants && dice() % 14 == 0;
		fold(*filter);
		auto plan = std::make_unique<Plan>();
		compile(*filter, *plan);
		plan->explanation = "index scan" + std::string(dice() % 250, ' ');
		std::lock_guard guard(plans_lock);
		plans[dice() % 10000] = std::move(plan);
	}
}

static void shift(unsigned seed, int queries, bool with_constants)
{
	std::thread helper(serve, seed + 1, queries / 2, with_constants);
	serve(seed, queries / 2, with_constants);
	helper.join();
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	shift(11, 70000, false);
	size_t before = heap_used();
	shift(4242, 420000, true);
	truth_cause("\\bFilterNode\\b", heap_used() - before);
	truth_ready();
}
