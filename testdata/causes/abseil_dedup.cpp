/* Ingester::seen_, an absl::flat_hash_map that filters duplicate messages, never forgets an entry.
 * needs: libabsl-dev
 * build: ${CXX:-c++} -std=c++17 -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --libs absl_flat_hash_map absl_btree absl_cord absl_hash)
 */
#include "cause.h"
#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/strings/cord.h>
#include <memory>
#include <string>

struct Receipt {
	long offset;
	std::string producer;
	absl::InlinedVector<int, 2> replicas;
};
struct Topic {
	std::string name;
	absl::Cord tail;
};

class Ingester
{
      public:
	void add_topic(int id)
	{
		auto topic = std::make_unique<Topic>();
		topic->name = "telemetry/region/" + std::to_string(id);
		for (int i = 0; i < 8; i++)
			topic->tail.Append(std::string(900, 'a' + i));
		topics_[id] = std::move(topic);
	}
	void checkpoint(long offset)
	{
		checkpoints_[offset] = "checkpoint-file-" + std::to_string(offset);
	}
	void accept(long offset)
	{
		auto receipt = std::make_unique<Receipt>(
			Receipt{offset, "producer-on-host-" + std::to_string(offset % 97), {1, 2, 3}});
		seen_.try_emplace("message-id-0123456789abcdef-" + std::to_string(offset), std::move(receipt));
	}

      private:
	absl::flat_hash_map<int, std::unique_ptr<Topic>> topics_;
	absl::btree_map<long, std::string> checkpoints_;
	absl::flat_hash_map<std::string, std::unique_ptr<Receipt>> seen_;
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	Ingester ingester;
	for (int i = 0; i < 1000; i++)
		ingester.add_topic(i);
	for (int i = 0; i < 50000; i++)
		ingester.checkpoint(i);
	size_t before = heap_used();
	for (long i = 0; i < 400000; i++)
		ingester.accept(i);
	truth_cause("seen_|Receipt", heap_used() - before);
	truth_ready();
	KEEP(&ingester);
}
