// A building controller keeps its status page in a Boost property tree. It updates each chiller's last reading with
// add() where put() was meant, so every poll appends a sibling of the same name, which get() never sees. The
// settings tree, the trend logs and the alarm texts are healthy. The program is stripped. The expectation is
// model-labelled.
//
// needs: libboost1.81-dev
// build: ${CXX:-c++} -std=c++17 -O2 -s -Wall -Wextra $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <boost/property_tree/ptree.hpp>
#include <deque>
#include <map>
#include <vector>

#define CAUSE "last_compressor_reading|suction=|ptree|property_tree"

namespace
{
constexpr int chillers = 48;

class Controller
{
      public:
	Controller()
	{
		for (int zone = 0; zone < 3000; zone++) {
			std::string path = "zones.z" + std::to_string(zone);
			settings.put(path + ".setpoint", 19 + zone % 5);
			settings.put(path + ".schedule", "weekdays from 07:00 to 19:00");
		}
		for (int code = 0; code < 15000; code++)
			alarm_texts[code] =
				"Alarm " + std::to_string(code) + ": call the engineer" + std::string(120, '.');
		for (auto &trend : trends)
			trend.assign(10080, 0.5);
	}

	void poll(int chiller, int tick)
	{
		char reading[128];
		double suction = 3 + (tick * 7 + chiller) % 90 / 100.0;
		snprintf(reading, sizeof reading, "suction=%.2fbar discharge=%.2fbar load=%d%% uptime=%ds", suction,
		         suction * 3.4, tick % 100, tick * 10);
		std::string path = "plant.chiller" + std::to_string(chiller);
		status.put(path + ".polls", tick);
		status.add(path + ".last_compressor_reading", std::string(reading));
		trends[chiller].pop_front();
		trends[chiller].push_back(suction);
	}

      private:
	boost::property_tree::ptree settings, status;
	std::map<int, std::string> alarm_texts;
	std::vector<std::deque<double>> trends{chillers};
};
} // namespace

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	auto controller = std::make_unique<Controller>();
	size_t before = heap_used();
	for (int tick = 0; tick < 4200; tick++)
		for (int chiller = 0; chiller < chillers; chiller++)
			controller->poll(chiller, tick);
	KEEP(controller.get());
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
