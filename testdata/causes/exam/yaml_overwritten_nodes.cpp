// A long-lived YAML::Node has one key overwritten with each parsed report. yaml-cpp merges the nodes' memory and
// frees none. The message catalogue is innocent.
// needs: libyaml-cpp-dev clang
// build: clang++ -std=c++17 -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lyaml-cpp
#include "truth.h"
#include <yaml-cpp/yaml.h>

#define CAUSE "live_status|YAML::|m_pMemory|m_nodes"

static long allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return (long)(info.uordblks + info.hblkhd);
}

struct Agent {
	std::vector<std::string> catalogue;
	YAML::Node live_status;
};

static Agent *agent;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	agent = new Agent;
	for (int i = 0; i < 30000; i++)
		agent->catalogue.push_back("translation " + std::string(150, 't'));
	std::string report;
	for (int i = 0; i < 400; i++)
		report += "disk" + std::to_string(i) + ": [ok, 41]\n";
	long before = allocated();
	for (int i = 0; i < 70; i++)
		agent->live_status["latest"] = YAML::Load(report);
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, allocated() - before);
	truth_ready();
	_exit(0);
}
