// A signing gateway runs each request on a thread of its own and detaches it at the deadline. Those for a key that
// is offline wait for ever in sign_document, each holding its SigningJob's pages. The audit trail is the decoy.
// build: ${CXX:-c++} -std=c++17 -g -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

struct KeySlot {
	std::mutex lock;
	std::condition_variable changed;
	bool online = true;
	const struct SigningJob *last_job = nullptr;
};

struct SigningJob {
	class Gateway *gateway;
	KeySlot *key;
	std::vector<std::vector<unsigned char>> scanned_pages;
	std::promise<unsigned> signature;
};

static void sign_document(std::unique_ptr<SigningJob> job)
{
	std::unique_lock guard(job->key->lock);
	job->key->last_job = job.get();
	job->key->changed.wait(guard, [&] { return job->key->online; });
	guard.unlock();
	unsigned digest = 0;
	for (const auto &page : job->scanned_pages)
		digest = std::accumulate(page.begin(), page.begin() + 512, digest * 31);
	job->signature.set_value(digest);
}

class Gateway
{
      public:
	Gateway()
	{
		for (long n = 0; n < 100000; n++)
			record(n, "imported");
	}
	void handle(long n)
	{
		auto job = std::make_unique<SigningJob>(SigningJob{this, &keys_[n % 24], {}, {}});
		for (long page = 0; page < 5 + n % 11; page++)
			job->scanned_pages.emplace_back(12000 + (n * 131 + page * 977) % 24000, 200 + page);
		auto answer = job->signature.get_future();
		std::thread(sign_document, std::move(job)).detach();
		bool in_time = answer.wait_for(std::chrono::milliseconds(15)) == std::future_status::ready;
		record(n, in_time ? "signed " + std::to_string(answer.get()) : "deadline exceeded");
	}
	void take_offline(int key)
	{
		std::lock_guard guard(keys_[key].lock);
		keys_[key].online = false;
	}

      private:
	void record(long n, const std::string &outcome)
	{
		std::lock_guard guard(lock_);
		audit_trail_.push_back(std::to_string(n) + " " + outcome +
		                       " chain=" + std::string(90 + n % 130, 'c'));
		if (audit_trail_.size() > 30000)
			audit_trail_.pop_front();
	}
	KeySlot keys_[24];
	std::mutex lock_;
	std::deque<std::string> audit_trail_;
};

static std::unique_ptr<Gateway> gateway;
static std::atomic<long> requests, rush{2000};

static void accept_requests()
{
	for (;;) {
		long n = requests++;
		gateway->handle(n);
		if (n >= rush)
			usleep(1100000);
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	gateway = std::make_unique<Gateway>();
	for (int i = 0; i < 3; i++)
		std::thread(accept_requests).detach();
	while (requests < rush)
		usleep(10000);
	size_t before = heap_used();
	gateway->take_offline(17);
	for (rush += 4800; requests < rush;)
		usleep(10000);
	truth_cause("sign_document|SigningJob|scanned_pages", heap_used() - before);
	truth_ready();
	_exit(0);
}
