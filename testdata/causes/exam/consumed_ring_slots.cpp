// The consumer of a large ring copies each entry out and advances, but leaves the slot as it is. The ring is empty,
// yet every slot of Pipeline::handoff still owns the DecodedInvoice that last passed through it.
// build: ${CXX:-c++} -std=c++20 -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <atomic>
#include <deque>
#include <memory>
#include <string>
#include <thread>
#include <unordered_map>
#include <variant>
#include <vector>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct Customer {
	std::string name, address;
};

struct Line {
	std::string description;
	long cents;
};

struct DecodedInvoice {
	std::shared_ptr<Customer> customer;
	std::vector<Line> lines;
};

struct Tick {
	long at;
};

using Event = std::variant<std::monostate, Tick, std::shared_ptr<const DecodedInvoice>>;

template <class T> class Ring
{
      public:
	explicit Ring(size_t count) : mask_(count - 1), storage_(aligned_alloc(64, count * sizeof(Cell)))
	{
		std::uninitialized_value_construct_n(cells(), count);
	}

	void push(T value)
	{
		cells()[head_ & mask_].value = std::move(value);
		head_++;
	}

	bool pop(T &value)
	{
		if (tail_ == head_)
			return false;
		value = cells()[tail_ & mask_].value;
		tail_++;
		return true;
	}

      private:
	struct alignas(64) Cell {
		T value;
	};

	Cell *cells()
	{
		return static_cast<Cell *>(storage_);
	}

	size_t mask_;
	void *storage_;
	alignas(64) std::atomic<size_t> head_{0};
	alignas(64) std::atomic<size_t> tail_{0};
};

struct Pipeline {
	std::unordered_map<int, std::shared_ptr<Customer>> customers;
	std::deque<long> totals;
	Ring<Event> handoff{16384};
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto pipeline = std::make_unique<Pipeline>();
	for (int i = 0; i < 36000; i++)
		pipeline->customers[i] = std::make_shared<Customer>(std::string(40, 'n'), std::string(150, 'a'));
	size_t before = allocated();
	for (int n = 0; n < 24000; n++) {
		auto invoice = std::make_shared<DecodedInvoice>(pipeline->customers[n]);
		invoice->lines.assign(5 + n % 40, Line{std::string(70, 'd'), n});
		pipeline->handoff.push(n % 16 ? Event(invoice) : Event(Tick{n}));
		for (Event event; pipeline->handoff.pop(event);)
			pipeline->totals.push_back(event.index());
	}
	truth_say("cause\thandoff|DecodedInvoice\t%zu\t30\n", allocated() - before);
	truth_ready();
	KEEP(pipeline.get());
}
