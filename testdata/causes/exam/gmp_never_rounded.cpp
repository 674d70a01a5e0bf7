// A lending service keeps money as exact GMP rationals. Postings are rounded to cents, but the compounded interest
// never is, so its numerator and denominator gain digits every day in every loan. No container grows. The
// customers, the index by branch and the recent postings are healthy. The expectation is model-labelled.
// needs: libgmp-dev
// build: ${CXX:-c++} -std=c++17 -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lgmpxx -lgmp
#include "causes/cause.h"
#include <deque>
#include <gmpxx.h>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#define CAUSE "compounded_|\\bAccrual\\b|accrual_"

namespace lending
{

struct Customer {
	std::string name, address;
};

struct Posting {
	unsigned loan;
	mpq_class amount;
	std::string memo;
};

class Accrual
{
      public:
	void apply(const mpq_class &factor)
	{
		compounded_ *= factor;
	}
	mpq_class due(const mpq_class &principal) const
	{
		mpz_class cents(principal * compounded_ * 100);
		mpq_class rounded(mpz_class(cents.get_si()), 100);
		rounded.canonicalize();
		return rounded;
	}

      private:
	mpq_class compounded_ = 1;
};

struct Loan {
	std::shared_ptr<Customer> holder;
	mpq_class principal, fee;
	Accrual accrual_;
};

class Book
{
      public:
	void open(unsigned number, std::shared_ptr<Customer> holder)
	{
		auto loan = std::make_unique<Loan>();
		loan->holder = std::move(holder);
		loan->principal = 1000 + number % 9000;
		loan->fee = mpq_class(number % 40 * 2 + 1, 4);
		by_branch_.emplace(number % 60, loan.get());
		loans_.emplace(number, std::move(loan));
	}
	void close_period(const mpq_class &factor)
	{
		for (auto &[number, loan] : loans_)
			loan->accrual_.apply(factor);
	}
	Posting statement(unsigned number) const
	{
		const Loan &loan = *loans_.at(number);
		return {number, loan.accrual_.due(loan.principal), "statement for " + loan.holder->name};
	}

      private:
	std::unordered_map<unsigned, std::unique_ptr<Loan>> loans_;
	std::multimap<unsigned, Loan *> by_branch_;
};

struct Service {
	std::vector<std::shared_ptr<Customer>> customers;
	Book book;
	std::deque<Posting> recent;
};

} // namespace lending

static std::unique_ptr<lending::Service> service;

// The product of a year's daily rates, each quoted to eighteen places.
static mpq_class yearly_factor(unsigned year)
{
	const unsigned long unit = 1000000000000000000;
	mpq_class factor = 1;
	for (unsigned long day = 0; day < 365; day++) {
		mpq_class daily(unit + 109589041095891 + (year * 365 + day) * 7919000010, unit);
		daily.canonicalize();
		factor *= daily;
	}
	return factor;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	service = std::make_unique<lending::Service>();
	for (unsigned i = 0; i < 25000; i++)
		service->customers.push_back(std::make_shared<lending::Customer>(
			lending::Customer{"Customer number " + std::to_string(i),
		                          std::to_string(i) + " Orchard Lane, Upper Northfield"}));
	for (unsigned i = 0; i < 4000; i++)
		service->book.open(i, service->customers[i * 6]);
	for (unsigned i = 0; i < 12000; i++)
		service->recent.push_back(service->book.statement(i % 4000));
	size_t before = heap_used();
	for (unsigned year = 0; year < 2; year++)
		service->book.close_period(yearly_factor(year));
	for (unsigned i = 0; i < 200; i++) {
		service->recent.pop_front();
		service->recent.push_back(service->book.statement(i));
	}
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
