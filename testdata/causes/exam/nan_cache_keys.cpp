// A bounded cache evicts by erasing its oldest key, but a key that holds a NaN never equals itself, so those
// entries stay in Pricer::surfaces_ for ever. A second cache of the same kind, which does evict, and the ticks are
// the decoys.
// build: ${CXX:-c++} -std=c++20 -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <cmath>
#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct Key {
	long instrument;
	double dividend;
	bool operator==(const Key &) const = default;
};

struct KeyHash {
	size_t operator()(const Key &key) const
	{
		return key.instrument;
	}
};

template <class Value> class BoundedCache
{
      public:
	explicit BoundedCache(size_t limit) : limit_(limit)
	{
	}

	Value &fetch(const Key &key)
	{
		if (auto found = entries_.find(key); found != entries_.end())
			return *found->second;
		if (order_.size() == limit_) {
			entries_.erase(order_.front());
			order_.pop_front();
		}
		order_.push_back(key);
		return *entries_.emplace(key, std::make_unique<Value>()).first->second;
	}

      private:
	size_t limit_;
	std::deque<Key> order_;
	std::unordered_map<Key, std::unique_ptr<Value>, KeyHash> entries_;
};

struct VolatilitySurface {
	std::vector<double> strikes = std::vector<double>(24, 100.0);
	std::vector<double> grid = std::vector<double>(24 * 16, 0.2);
};

struct DiscountCurve {
	std::vector<double> factors = std::vector<double>(400, 0.99);
};

struct Tick {
	long time;
	double bid, ask;
};

class Pricer
{
      public:
	void warm_up()
	{
		ticks_.assign(250000, Tick{1, 99.5, 100.5});
		for (long i = 0; i < 2000; i++)
			curves_.fetch({i, 0});
	}

	double price(long instrument, double dividend)
	{
		return surfaces_.fetch({instrument, dividend}).grid[0] * curves_.fetch({instrument, 0}).factors[0];
	}

      private:
	BoundedCache<DiscountCurve> curves_{2000};
	BoundedCache<VolatilitySurface> surfaces_{200};
	std::vector<Tick> ticks_;
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto pricer = std::make_unique<Pricer>();
	pricer->warm_up();

	size_t before = allocated();
	for (long instrument = 0; instrument < 54000; instrument++)
		pricer->price(instrument, instrument % 3 ? 0.02 : NAN); // NaN stands for "not announced"
	truth_say("cause\tsurfaces_|VolatilitySurface\t%zu\t25\n", allocated() - before);
	truth_ready();
	KEEP(pricer.get());
}
