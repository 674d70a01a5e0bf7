// A mail search service (stripped) counts facets with Xapian. It makes a ValueCountMatchSpy for each query, hands
// it to the long-lived Enquire with release(), and never calls clear_matchspies(). The Enquire keeps every spy,
// each with its map of folder names to counts. The index, the snippets and the address book are healthy. The
// expectation is model-labelled.
// needs: libxapian-dev
// build: ${CXX:-c++} -std=c++17 -O2 -s -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lxapian
#include "causes/cause.h"
#include <list>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>
#include <xapian.h>

#define CAUSE "(?i:match.?sp(y|ies))|Enquire|Archive/Projects|correspondence-"

namespace mail
{

constexpr Xapian::valueno FOLDER = 0;
constexpr unsigned MESSAGES = 9000;

class Snippets
{
      public:
	const std::string &of(unsigned message)
	{
		auto [place, is_new] = texts_.try_emplace(message);
		if (is_new)
			for (int i = 0; i < 8; i++)
				place->second += "Thanks for your note, the figures are attached. ";
		return place->second;
	}

      private:
	std::unordered_map<unsigned, std::string> texts_;
};

class Index
{
      public:
	Index() : database_(std::string(), Xapian::DB_BACKEND_INMEMORY), enquire_(database_)
	{
	}
	void add(unsigned message)
	{
		Xapian::Document document;
		document.add_term("report");
		document.add_term("week" + std::to_string(message % 3));
		document.add_value(FOLDER, "Archive/Projects/correspondence-" + std::to_string(message));
		database_.add_document(document);
	}
	std::vector<unsigned> search(const std::string &word, size_t &matches)
	{
		auto *folders = new Xapian::ValueCountMatchSpy(FOLDER);
		enquire_.add_matchspy(folders->release());
		enquire_.set_query(Xapian::Query(word));
		Xapian::MSet found = enquire_.get_mset(0, 10, MESSAGES);
		matches = folders->get_total();
		std::vector<unsigned> messages;
		for (auto hit = found.begin(); hit != found.end(); ++hit)
			messages.push_back(*hit - 1);
		return messages;
	}

      private:
	Xapian::WritableDatabase database_;
	Xapian::Enquire enquire_;
};

struct Service {
	Index index;
	Snippets snippets;
	std::unordered_map<std::string, std::string> address_book;
	std::list<std::string> recent_pages;

	void answer(const std::string &word)
	{
		size_t matches;
		std::string page;
		for (unsigned message : index.search(word, matches))
			page += snippets.of(message).substr(0, 100);
		recent_pages.push_front(page + std::to_string(matches));
		if (recent_pages.size() > 50)
			recent_pages.pop_back();
	}
};

} // namespace mail

static std::unique_ptr<mail::Service> service;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	service = std::make_unique<mail::Service>();
	for (unsigned i = 0; i < mail::MESSAGES; i++) {
		service->index.add(i);
		service->snippets.of(i);
	}
	for (unsigned i = 0; i < 15000; i++)
		service->address_book["colleague" + std::to_string(i) + "@office.test"] = "Accounts, second floor";
	size_t before = heap_used();
	for (unsigned query = 0; query < 48; query++)
		service->answer("week" + std::to_string(query % 3));
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
