// A fleet monitor (stripped) keeps one status message for each machine and merges every heartbeat into it. The
// schema it knows has only singular fields, so a merge used to overwrite. Newer agents also send field 9, a health
// report; the monitor does not know that field, so protobuf appends each one to the message's unknown fields. The
// load history and the inventory are healthy. The expectation is model-labelled.
// needs: libprotobuf-dev
// build: ${CXX:-c++} -std=c++17 -O2 -s -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lprotobuf
#include "causes/cause.h"
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/text_format.h>
#include <map>
#include <memory>
#include <string>
#include <vector>

#define CAUSE "(?i:unknown_?field)|protobuf|DynamicMessage|health-report|smart=passed|reallocated="

namespace pb = google::protobuf;

constexpr unsigned MACHINES = 400, ROUNDS = 380;

constexpr char SCHEMA[] = R"(name: "fleet.proto" package: "fleet" message_type { name: "Status"
	field { name: "uptime" number: 1 type: TYPE_UINT32 label: LABEL_OPTIONAL }
	field { name: "load" number: 2 type: TYPE_UINT32 label: LABEL_OPTIONAL } })";

struct Machine {
	std::unique_ptr<pb::Message> status;
	std::vector<double> load_history = std::vector<double>(1440);
};

class Monitor
{
	pb::DescriptorPool pool;
	pb::DynamicMessageFactory factory;
	const pb::Message *prototype;
	std::map<unsigned, Machine> machines;
	std::map<std::string, std::string> inventory;

      public:
	Monitor()
	{
		pb::FileDescriptorProto file;
		if (!pb::TextFormat::ParseFromString(SCHEMA, &file))
			abort();
		prototype = factory.GetPrototype(pool.BuildFile(file)->message_type(0));
	}

	void enrol(unsigned id)
	{
		machines[id].status.reset(prototype->New());
		for (unsigned part = 0; part < 60; part++)
			inventory["asset/" + std::to_string(id) + "/component/" + std::to_string(part)] =
				"purchased under order " + std::to_string(id * 97 + part) +
				", five years of warranty";
	}

	void heartbeat(unsigned id, const std::string &wire)
	{
		Machine &machine = machines.at(id);
		pb::Message &status = *machine.status;
		if (!status.MergeFromString(wire))
			abort();
		auto number = [&](int field) {
			return status.GetReflection()->GetUInt32(status, status.GetDescriptor()->field(field));
		};
		machine.load_history[number(0) % machine.load_history.size()] = number(1) / 100.0;
	}
};

static void put_varint(std::string &wire, size_t value)
{
	for (; value > 127; value >>= 7)
		wire += char(value | 128);
	wire += char(value);
}

static std::string agent_heartbeat(unsigned id, unsigned uptime)
{
	std::string wire;
	for (unsigned value : {1u << 3, uptime, 2u << 3, (id + uptime) % 800})
		put_varint(wire, value);
	if (id % 4 == 0) // not upgraded yet
		return wire;
	std::string report = "health-report seq=" + std::to_string(uptime);
	for (unsigned disk = 0; disk < 6 + id % 14; disk++)
		report += " disk" + std::to_string(disk) + "{smart=passed reallocated=" + std::to_string(id % 9) +
		          "}";
	put_varint(wire, 9 << 3 | 2);
	put_varint(wire, report.size());
	return wire + report;
}

static Monitor *monitor;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	monitor = new Monitor;
	for (unsigned id = 0; id < MACHINES; id++)
		monitor->enrol(id);
	size_t before = heap_used();
	for (unsigned uptime = 0; uptime < ROUNDS; uptime++)
		for (unsigned id = 0; id < MACHINES; id++)
			monitor->heartbeat(id, agent_heartbeat(id, uptime));
	KEEP(&monitor);
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
