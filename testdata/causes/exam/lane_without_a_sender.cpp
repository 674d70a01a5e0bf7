// A stripped notifier queues messages in a lane for each channel. The pager channel lost its sender but not its
// lane, so every PagerAlert stays queued while mail and push drain. The table of preferences is the decoy.
// build: ${CXX:-c++} -std=c++17 -s -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

struct Notice {
	virtual ~Notice() = default;
	virtual const char *channel() const = 0;
	char priority = 0;
	std::string body;
	std::vector<std::pair<short, std::string>> fields;
	std::optional<std::string> failure;
};

struct MailNotice : Notice {
	const char *channel() const override
	{
		return "mail";
	}
	std::string subject = "Your weekly activity summary";
};

struct PushNotice : Notice {
	const char *channel() const override
	{
		return "push";
	}
	int badge = 1;
};

struct PagerAlert : Notice {
	const char *channel() const override
	{
		return "pager";
	}
	std::string rota = "escalate to the on-call engineer";
};

struct Preferences {
	virtual ~Preferences() = default;
	bool muted = false;
	std::vector<std::string> topics;
};

class Notifier
{
      public:
	void submit(bool incident)
	{
		std::unique_ptr<Notice> notice;
		if (incident && dice_() % 18 == 0)
			notice = std::make_unique<PagerAlert>();
		else if (dice_() % 2)
			notice = std::make_unique<MailNotice>();
		else
			notice = std::make_unique<PushNotice>();
		for (int parts = 1 + dice_() % 10; parts; parts--) {
			notice->body.append("Update: ").append(dice_() % 260, '-');
			notice->fields.emplace_back(parts, std::string(dice_() % 70, 'f'));
		}
		auto preferences = std::make_unique<Preferences>();
		for (int left = 1 + dice_() % 8; left; left--)
			preferences->topics.push_back("topic/" + std::string(dice_() % 90, 't'));
		preferences_[dice_() % 14000] = std::move(preferences);
		auto &lane = lanes_[notice->channel()];
		lane.push_back(std::move(notice));
	}
	void send()
	{
		for (const std::string &channel : senders_)
			for (auto &lane = lanes_[channel]; !lane.empty(); lane.pop_front())
				sent_ += lane.front()->body.size();
	}

      private:
	std::minstd_rand dice_;
	size_t sent_ = 0;
	std::vector<std::string> senders_{"mail", "push"};
	std::map<std::string, std::deque<std::unique_ptr<Notice>>> lanes_;
	std::unordered_map<unsigned, std::unique_ptr<Preferences>> preferences_;
};

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	auto notifier = std::make_unique<Notifier>();
	size_t before = 0;
	for (int n = 1; n <= 600000; n++) {
		notifier->submit(before != 0);
		if (n % 320 == 0)
			notifier->send();
		if (n == 96000)
			before = heap_used();
	}
	truth_cause("PagerAlert|on-call", heap_used() - before);
	truth_ready();
	KEEP(notifier.get());
}
