// An import scheduler keeps a shared_future for every job, on the status board and in the jobs that depend on it.
// A result is a few bytes. A failed job's future holds its exception, though, and RowError carries a cursor for
// printing context, which shares the whole StagingTable with its rows. So every failed import stays in memory, and
// neither holder frees it alone. The currency rates and the customer index are healthy. The expectation is
// model-labelled.
// build: ${CXX:-c++} -std=c++17 -g -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <deque>
#include <future>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#define CAUSE "RowError|Staging(Table|Row)|RowCursor|exception|_M_error|\\boutcomes\\b|prerequisite|shared_future"

struct Customer {
	std::string name;
	unsigned long orders = 0;
};

struct StagingRow {
	std::shared_ptr<Customer> customer;
	std::string line;
	long quantity;
};

struct StagingTable {
	std::string source;
	std::vector<StagingRow> rows;
};

struct RowCursor {
	std::shared_ptr<const StagingTable> table;
	size_t row;
};

struct RowError : std::runtime_error {
	RowCursor where;
	RowError(const char *problem, RowCursor cursor) : std::runtime_error(problem), where(std::move(cursor))
	{
	}
};

struct Totals {
	size_t rows;
	long quantity;
};

struct FollowUp {
	unsigned due;
	std::shared_future<Totals> prerequisite;
};

struct StatusBoard {
	std::map<unsigned, std::shared_future<Totals>> outcomes;
	unsigned failures = 0;
};

struct Scheduler {
	std::unordered_map<unsigned, std::shared_ptr<Customer>> customers;
	std::map<std::string, std::vector<double>> rates;
	std::shared_ptr<StatusBoard> board = std::make_shared<StatusBoard>();
	std::deque<FollowUp> month_end;

	std::shared_ptr<StagingTable> stage(unsigned job)
	{
		auto table = std::make_shared<StagingTable>();
		table->source = "uploads/orders-" + std::to_string(job) + ".csv";
		unsigned count = 1200 + job * 53 % 1500;
		table->rows.reserve(count);
		for (unsigned row = 0; row < count; row++) {
			long quantity = job % 5 == 2 && row == count / 2 ? -1L : long(row % 40);
			std::string line = "ORD" + std::to_string(job * 10000 + row) +
			                   ";pallet;dock 4;deliver before noon;net 30 days;" +
			                   std::to_string(quantity);
			table->rows.push_back({customers.at((job * 7 + row) % customers.size()), line, quantity});
		}
		return table;
	}

	Totals import(unsigned job)
	{
		std::shared_ptr<const StagingTable> table = stage(job);
		Totals totals{table->rows.size(), 0};
		for (size_t row = 0; row < table->rows.size(); row++) {
			if (table->rows[row].quantity < 0)
				throw RowError("negative quantity", {table, row});
			totals.quantity += table->rows[row].quantity;
		}
		for (const StagingRow &row : table->rows)
			row.customer->orders++;
		return totals;
	}

	void submit(unsigned job)
	{
		std::promise<Totals> promise;
		std::shared_future<Totals> outcome = promise.get_future().share();
		board->outcomes.emplace(job, outcome);
		month_end.push_back({job + 30, outcome});
		try {
			promise.set_value(import(job));
		} catch (...) {
			board->failures++;
			promise.set_exception(std::current_exception());
		}
	}
};

static std::unique_ptr<Scheduler> scheduler;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	scheduler = std::make_unique<Scheduler>();
	for (unsigned id = 0; id < 40000; id++)
		scheduler->customers[id] =
			std::make_shared<Customer>(Customer{"Trading company " + std::to_string(id)});
	for (unsigned pair = 0; pair < 160; pair++)
		scheduler->rates["pair " + std::to_string(pair)].assign(4000, 1 + pair * 0.01);
	size_t before = heap_used();
	for (unsigned job = 0; job < 1200; job++)
		scheduler->submit(job);
	KEEP(&scheduler);
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
