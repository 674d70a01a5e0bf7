// A query gateway describes each result's rows with a protobuf message type that it builds on the spot, under a new
// name, in one long-lived DescriptorPool. Neither the pool nor the DynamicMessageFactory can forget a type. The
// catalogue, the sessions and the bounded cache of replies are healthy. The expectation is model-labelled.
//
// needs: libprotobuf-dev
// build: ${CXX:-c++} -std=c++17 -g -O1 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lprotobuf
#include "causes/cause.h"
#include <deque>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>

#define CAUSE "row_types_|DescriptorPool|(File|Field)Descriptor"

namespace pb = google::protobuf;

struct Table {
	std::vector<std::string> columns;
};

struct Session {
	std::string user;
	std::vector<char> receive_buffer;
};

class RowEncoder
{
      public:
	std::string encode(int query, const std::vector<std::string> &columns)
	{
		pb::FileDescriptorProto file;
		file.set_name("results/query_" + std::to_string(query) + ".proto");
		file.set_package("gateway.results");
		pb::DescriptorProto *type = file.add_message_type();
		type->set_name("Row" + std::to_string(query));
		for (const std::string &column : columns) {
			pb::FieldDescriptorProto *field = type->add_field();
			field->set_name(column);
			field->set_number(type->field_size());
			field->set_type(pb::FieldDescriptorProto::TYPE_INT64);
			field->set_label(pb::FieldDescriptorProto::LABEL_OPTIONAL);
		}
		const pb::Descriptor *descriptor = row_types_.BuildFile(file)->message_type(0);
		std::unique_ptr<pb::Message> row(factory_.GetPrototype(descriptor)->New());
		for (int i = 0; i < descriptor->field_count(); i++)
			row->GetReflection()->SetInt64(row.get(), descriptor->field(i), query * 31 + i);
		return row->SerializeAsString();
	}

      private:
	pb::DescriptorPool row_types_;
	pb::DynamicMessageFactory factory_;
};

struct Gateway {
	std::vector<Table> catalogue;
	std::map<int, Session> sessions;
	std::deque<std::string> recent_replies;
	RowEncoder encoder;

	void answer(int query)
	{
		recent_replies.push_back(encoder.encode(query, catalogue[query * 7 % catalogue.size()].columns));
		if (recent_replies.size() > 2000)
			recent_replies.pop_front();
	}
};

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	auto gateway = std::make_unique<Gateway>();
	gateway->catalogue.resize(3000);
	for (int table = 0; table < 3000; table++)
		for (int column = 0; column < 8 + table % 24; column++)
			gateway->catalogue[table].columns.push_back("monthly_revenue_" + std::to_string(column));
	for (int id = 0; id < 300; id++)
		gateway->sessions[id] = {"analyst" + std::to_string(id), std::vector<char>(16384)};
	size_t before = heap_used();
	for (int query = 0; query < 9000; query++)
		gateway->answer(query);
	KEEP(gateway.get());
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
