// Messages of Protocol Buffers, with each kind of field.
// build: protoc -I"$HERE" --cpp_out=. order.proto && ${CXX:-c++} $FLAGS -std=c++17 -g -O1 -I"$KIT" -I. "$SRC" -o "$OUT" $(pkg-config --libs protobuf)
#include "items.h"
#include "order.pb.cc"

shop::Order *orders[N];

static void fill_text(std::string *text)
{
	AS(R"(char\[\])", text->assign(40, '\1'));
}

static void fill_line(shop::Line *line)
{
	AS("std::string", fill_text(line->mutable_product()));
}

static void fill_order(shop::Order *order, int number)
{
	AS("std::string", fill_text(order->mutable_customer()));
	AS("*", order->mutable_by_shelf()); // some versions make a record for reflection
	for (int k = 0; k < number % 7; k++) {
		AS(R"(long\[\])", order->add_prices(k));
		AS(R"(shop::Line( \*\[\])?)", fill_line(order->add_lines()));
		AS(R"(std::string( \*\[\])?)", fill_text(order->add_notes()));
		AS("google::protobuf::Map<int, shop::Line> (node|buckets)",
		   fill_line(&(*order->mutable_by_shelf())[k]));
	}
	if (number % 3 == 0)
		order->set_cash(number);
	else if (number % 3 == 1)
		AS("std::string", fill_text(order->mutable_card()));
	else
		AS("shop::Line", fill_line(order->mutable_voucher()));
}

int main(int argc, char **argv)
{
	FILL("orders", N)
	{
		AS("shop::Order", orders[i] = new shop::Order);
		fill_order(orders[i], i);
	}
	tally_ready(argv[argc - 1]);
}
