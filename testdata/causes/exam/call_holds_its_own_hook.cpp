// A telephony server gives each transferred call a hang-up hook that captures the call's own shared_ptr. The cycle
// keeps every such CallLeg and its audio after both indexes have let go. The registrar's bindings are the decoy.
// build: ${CXX:-c++} -std=c++17 -s -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace pbx
{
struct Binding {
	virtual ~Binding() = default;
	std::string contact;
	const void *last_call = nullptr;
};

class Exchange;

class CallLeg : public std::enable_shared_from_this<CallLeg>
{
      public:
	CallLeg(Exchange &exchange, long number)
	    : exchange(exchange), dialog("dialog-" + std::to_string(number * 7919) + "@edge-1")
	{
	}
	virtual ~CallLeg() = default;
	void hear(long tone)
	{
		jitter_.emplace_back(160 * (2 + tone % 4), static_cast<short>(tone * 31));
		if (jitter_.size() > 12)
			jitter_.pop_front();
	}
	void transfer(std::atomic<long> &billed)
	{
		on_hangup = [self = shared_from_this(), &billed] { billed += self->jitter_.size(); };
	}
	Exchange &exchange;
	const std::string dialog;
	std::function<void()> on_hangup;

      private:
	std::deque<std::vector<short>> jitter_;
};

class Exchange
{
      public:
	void handle(long n)
	{
		auto call = std::make_shared<CallLeg>(*this, n);
		for (long packet = 0; packet < 20; packet++)
			call->hear(n + packet);
		if (n % 19 == 0 && transfers_enabled)
			call->transfer(billed_);
		auto binding = std::make_unique<Binding>();
		binding->contact =
			"<sip:" + std::to_string(n) + "@phones.example>;path=" + std::string(100 + n % 150, 'r');
		binding->last_call = call.get();
		std::lock_guard guard(lock_);
		registrar_[n % 22000] = std::move(binding);
		by_dialog_[call->dialog] = call;
		active_[n] = call;
		if (active_.size() <= 100)
			return;
		auto ended = active_.extract(active_.begin()).mapped();
		by_dialog_.erase(ended->dialog);
		if (ended->on_hangup)
			ended->on_hangup();
	}
	std::atomic<bool> transfers_enabled{false};

      private:
	std::mutex lock_;
	std::map<long, std::shared_ptr<CallLeg>> active_;
	std::unordered_map<std::string, std::weak_ptr<CallLeg>> by_dialog_;
	std::unordered_map<long, std::unique_ptr<Binding>> registrar_;
	std::atomic<long> billed_{0};
};
} // namespace pbx

static std::atomic<long> calls, rush{45000};

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	auto exchange = std::make_unique<pbx::Exchange>();
	for (int i = 0; i < 3; i++)
		std::thread([&exchange] {
			for (;;) {
				long n = calls++;
				exchange->handle(n);
				if (n >= rush)
					usleep(120000);
			}
		}).detach();
	while (calls < rush)
		usleep(10000);
	size_t before = heap_used();
	exchange->transfers_enabled = true;
	for (rush += 64000; calls < rush;)
		usleep(10000);
	truth_cause("CallLeg", heap_used() - before);
	truth_ready();
	_exit(0);
}
