// In a stripped shop an Order owns its Shipments, a damaged Shipment owns a DamageClaim, and the claim holds the
// Order by shared_ptr. Each such ring leaks when the order is retired. The cache of price quotes is the decoy.
// build: ${CXX:-c++} -std=c++17 -s -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <deque>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

namespace shop
{
struct Entity {
	virtual ~Entity() = default;
	bool dirty = false;
};

struct Line {
	short quantity;
	std::string article;
	std::optional<std::string> gift_note;
};

struct Order;

struct DamageClaim : Entity {
	std::shared_ptr<Order> order;
	std::string statement;
};

struct Shipment : Entity {
	std::vector<Line> lines;
	std::string label;
	std::shared_ptr<DamageClaim> claim;
};

struct Order : Entity {
	std::string address;
	std::vector<std::shared_ptr<Shipment>> shipments;
};

struct Quote : Entity {
	std::vector<double> tiers;
	std::string terms;
};

class Store
{
      public:
	void checkout(bool claims_open)
	{
		auto order = std::make_shared<Order>();
		order->address = std::to_string(dice_() % 900) + " Harbour Street, Northfield";
		for (int boxes = 1 + dice_() % 3; boxes; boxes--) {
			auto box = std::make_shared<Shipment>();
			for (int lines = 1 + dice_() % 9; lines; lines--)
				box->lines.push_back(
					{1, "article/kitchen/" + std::to_string(dice_()), std::nullopt});
			box->label.reserve(512);
			box->label.append("^XA^FD").append(order->address).append(dice_() % 300, '0');
			order->shipments.push_back(std::move(box));
		}
		auto quote = std::make_unique<Quote>();
		for (int tiers = 2 + dice_() % 40; tiers; tiers--)
			quote->tiers.push_back(tiers * 1.25);
		quote->terms = "net thirty days" + std::string(dice_() % 300, '.');
		quotes_[dice_() % 15000] = std::move(quote);
		if (claims_open && dice_() % 20 == 0) {
			auto claim = std::make_shared<DamageClaim>();
			claim->order = order;
			claim->statement = "arrived crushed" + std::string(dice_() % 200, '!');
			order->shipments.back()->claim = std::move(claim);
		}
		open_.push_back(std::move(order));
		if (open_.size() > 300)
			open_.pop_front();
	}

      private:
	std::minstd_rand dice_;
	std::deque<std::shared_ptr<Order>> open_;
	std::unordered_map<unsigned, std::unique_ptr<Quote>> quotes_;
};
} // namespace shop

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	auto store = std::make_unique<shop::Store>();
	for (int n = 0; n < 110000; n++)
		store->checkout(false);
	size_t before = heap_used();
	for (int n = 0; n < 360000; n++)
		store->checkout(true);
	truth_cause("\\b(Order|Shipment|DamageClaim)\\b", heap_used() - before);
	truth_ready();
	KEEP(store.get());
}
