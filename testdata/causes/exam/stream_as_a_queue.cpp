// Each serial link uses a std::stringstream as its queue of received bytes. Reading never discards anything and
// clear() only resets the flags, so every LineDecoder::inbound holds all that the link has ever received.
// build: ${CXX:-c++} -std=c++20 -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

static size_t resident(void)
{
	size_t pages = 0;
	FILE *statm = fopen("/proc/self/statm", "r");
	if (!statm || fscanf(statm, "%*u %zu", &pages) != 1)
		abort();
	fclose(statm);
	return pages * sysconf(_SC_PAGESIZE);
}

struct Stage {
	virtual ~Stage() = default;
	virtual void accept(const std::string &bytes) = 0;
	std::unique_ptr<Stage> downstream;
};

struct Counter : Stage {
	void accept(const std::string &) override
	{
		sentences++;
	}

	long sentences = 0;
};

struct LineDecoder : Stage {
	void accept(const std::string &bytes) override
	{
		inbound << bytes;
		for (std::string line; std::getline(inbound, line);)
			downstream->accept(line);
		inbound.clear();
	}

	std::stringstream inbound;
};

struct Sounding {
	double latitude, longitude, depth;
};

struct Station {
	std::map<int, std::function<void(const std::string &)>> ports;
	std::list<std::vector<Sounding>> chart;
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto station = std::make_unique<Station>();
	station->chart.assign(500, std::vector<Sounding>(1000, {54.1, 7.9, 22}));
	for (int port = 0; port < 24; port++) {
		std::shared_ptr<Stage> first = std::make_shared<LineDecoder>();
		first->downstream = std::make_unique<Counter>();
		station->ports[port] = [first](const std::string &bytes) { first->accept(bytes); };
	}
	size_t before = resident();
	for (auto &[port, deliver] : station->ports)
		for (int n = 0; n < 29000; n++)
			deliver("$GPGGA," + std::to_string(100000 + n) +
			        ",5410.038,N,00753.000,E,1,08,0.9,5.4,M,46.9,M,,*47\n");
	truth_say("cause\t\\binbound\\b|LineDecoder|stringstream|stringbuf\t%zu\t30\n", resident() - before);
	truth_ready();
	KEEP(station.get());
}
