// A report service caches one ICU date formatter for each pattern, but callers splice the ticket's number into the
// pattern as a literal. Localiser::by_pattern_ gains a SimpleDateFormat, with all its symbols, for every ticket.
// needs: libicu-dev
// build: ${CXX:-c++} -std=c++20 -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -licui18n -licuuc
#include "truth.h"
#include <map>
#include <memory>
#include <string>
#include <unicode/smpdtfmt.h>
#include <unordered_map>
#include <vector>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

class Localiser
{
      public:
	void translate(const std::string &key, const std::string &text)
	{
		messages_[key] = icu::UnicodeString::fromUTF8(text);
	}

	icu::UnicodeString stamp(const std::string &pattern, UDate when)
	{
		auto &format = by_pattern_[pattern];
		if (!format) {
			UErrorCode status = U_ZERO_ERROR;
			format = std::make_unique<icu::SimpleDateFormat>(icu::UnicodeString::fromUTF8(pattern),
			                                                 icu::Locale::getGermany(), status);
			if (U_FAILURE(status))
				abort();
		}
		icu::UnicodeString text;
		return format->format(when, text);
	}

      private:
	std::unordered_map<std::string, icu::UnicodeString> messages_;
	std::map<std::string, std::unique_ptr<icu::DateFormat>> by_pattern_;
};

static Localiser &localiser()
{
	static auto *instance = new Localiser;
	return *instance;
}

int main(int, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 24000; i++)
		localiser().translate("help.topic." + std::to_string(i), std::string(100 + i % 120, 't'));
	localiser().stamp("d MMMM y", 1.7e12);
	size_t before = allocated();
	for (int ticket = 0; ticket % 50 || allocated() - before < 42 << 20; ticket++)
		localiser().stamp("'Ticket " + std::to_string(ticket) + ",' EEEE d MMMM y", 1.7e12 + ticket);
	truth_say("cause\tby_pattern_|DateFormat\t%zu\t30\n", allocated() - before);
	truth_ready();
}
