/* Calls to a dead service are never answered, and only an answer removes a call's promise and callback from its
 * client.
 * build: ${CXX:-c++} -std=c++20 -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"
#include <array>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <thread>
#include <vector>

struct Waitable {
	virtual ~Waitable() = default;
	std::string topic;
};
template <class Reply> class Caller : public Waitable
{
      public:
	using Future = std::shared_future<std::shared_ptr<Reply>>;
	Future call(std::function<void(Future)> done)
	{
		auto promise = std::make_shared<std::promise<std::shared_ptr<Reply>>>();
		Future future = promise->get_future();
		awaiting[++sequence] = {promise, std::move(done), future};
		return future;
	}

      private:
	long sequence = 0;
	std::map<long, std::tuple<std::shared_ptr<std::promise<std::shared_ptr<Reply>>>,
	                          std::function<void(Future)>, Future>>
		awaiting;
};
struct Listener : Waitable {
	std::vector<std::vector<float>> recent_scans;
};
struct Plan {
	std::vector<double> path;
};
struct Robot {
	std::string name = "rover";
	std::vector<std::shared_ptr<Waitable>> entities;
};
struct Executor {
	std::vector<std::shared_ptr<Robot>> robots;
	void spin()
	{
		for (;;) {
			pause();
			KEEP(this);
		}
	}
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto robot = std::make_shared<Robot>();
	for (int i = 0; i < 4; i++) {
		auto listener = std::make_shared<Listener>();
		listener->recent_scans.assign(100, std::vector<float>(7000, 1));
		robot->entities.push_back(listener);
	}
	robot->entities.push_back(std::make_shared<Caller<Plan>>());
	Executor executor{{robot}};
	std::thread(&Executor::spin, &executor).detach();
	size_t before = heap_used();
	for (long i = 0; i < 130000; i++)
		static_cast<Caller<Plan> &>(*robot->entities.back())
			.call([goal = std::array<double, 7>{1. * i}](auto) { KEEP(&goal); });
	truth_cause("\\bawaiting\\b|promise", heap_used() - before);
	truth_ready();
	KEEP(robot.get());
}
