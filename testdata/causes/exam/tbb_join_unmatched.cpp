// An inspection line pairs each camera scan with its weighing in a key-matching join_node of a oneTBB flow graph.
// The scale skips light parts, so their scans wait for ever in the join's hash buffer. The part catalogue, the
// gallery of recent rejects and the tallies are healthy. The expectation is model-labelled.
// needs: libtbb-dev
// build: ${CXX:-c++} -std=c++17 -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -ltbb
#include "causes/cause.h"
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <unordered_map>
#include <vector>

#define CAUSE "pairing_|join_node|key_matching|hash_buffer|\\bScan\\b|height_profile"

namespace plant
{
namespace flow = tbb::flow;

struct Part {
	std::string description;
	std::vector<float> template_points;
};

struct Scan {
	unsigned long serial;
	const Part *part;
	std::vector<unsigned short> height_profile;
};

struct Weighing {
	unsigned long serial;
	float grams;
};

struct Reject {
	std::string reason;
	std::vector<unsigned char> thumbnail;
};

class Inspector
{
	using ScanRef = std::shared_ptr<const Scan>;
	using Pair = std::tuple<ScanRef, Weighing>;

      public:
	Inspector()
	    : pairing_(
		      graph_, [](const ScanRef &scan) { return scan->serial; },
		      [](const Weighing &weighing) { return weighing.serial; }),
	      judge_(graph_, flow::serial, [this](const Pair &pair) { return judge(pair); })
	{
		flow::make_edge(pairing_, judge_);
	}
	void scanned(ScanRef scan)
	{
		flow::input_port<0>(pairing_).try_put(scan);
	}
	void weighed(Weighing weighing)
	{
		flow::input_port<1>(pairing_).try_put(weighing);
	}
	void settle()
	{
		graph_.wait_for_all();
	}

      private:
	flow::continue_msg judge(const Pair &pair)
	{
		const auto &[scan, weighing] = pair;
		tallies_[scan->part]++;
		if (weighing.grams > 95) {
			gallery_.push_back(
				{"overweight " + scan->part->description, std::vector<unsigned char>(4096, 127)});
			if (gallery_.size() > 500)
				gallery_.pop_front();
		}
		return {};
	}

	flow::graph graph_;
	flow::join_node<Pair, flow::key_matching<unsigned long>> pairing_;
	flow::function_node<Pair> judge_;
	std::deque<Reject> gallery_;
	std::map<const Part *, unsigned> tallies_;
};

class Line
{
      public:
	Line()
	{
		for (unsigned i = 0; i < 5000; i++)
			catalogue_[i] = {"pressed bracket, pattern " + std::to_string(i),
			                 std::vector<float>(200, i)};
	}
	void pass(unsigned long serial, float grams)
	{
		inspector_.scanned(std::make_shared<Scan>(
			Scan{serial, &catalogue_.at(serial % 5000),
		             std::vector<unsigned short>(900 + serial % 700, serial % 4000)}));
		if (grams >= 20)
			inspector_.weighed({serial, grams});
		inspector_.settle();
	}

      private:
	std::unordered_map<unsigned, Part> catalogue_;
	Inspector inspector_;
};

} // namespace plant

static std::unique_ptr<plant::Line> line;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	tbb::global_control serial_only(tbb::global_control::max_allowed_parallelism, 1);
	line = std::make_unique<plant::Line>();
	unsigned long serial = 0;
	for (; serial < 15000; serial++)
		line->pass(serial, 20 + serial % 81);
	size_t before = resident();
	for (; serial < 135000; serial++)
		line->pass(serial, serial * 37 % 101);
	truth_cause(CAUSE, resident() - before);
	truth_ready();
	_exit(0);
}
