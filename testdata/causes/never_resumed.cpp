/* Fire-and-forget coroutines wait for a reply whose waiter is dropped on timeout, so their frames are never
 * resumed or destroyed.
 * build: ${CXX:-c++} -std=c++20 -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"
#include <coroutine>
#include <map>
#include <string>
#include <vector>

struct Detached {
	struct promise_type {
		Detached get_return_object()
		{
			return {};
		}
		std::suspend_never initial_suspend()
		{
			return {};
		}
		std::suspend_never final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
			abort();
		}
	};
};
struct Gateway {
	std::map<int, std::coroutine_handle<>> waiting;
	std::map<int, std::vector<float>> calibration;
	long total = 0;
	struct Reply {
		Gateway &gateway;
		int id;
		bool await_ready()
		{
			return false;
		}
		void await_suspend(std::coroutine_handle<> waiter)
		{
			gateway.waiting[id] = waiter;
		}
		void await_resume()
		{
		}
	};
	void answer(int id)
	{
		waiting.extract(id).mapped().resume();
	}
	void time_out(int id)
	{
		waiting.erase(id);
	}
};

Detached poll_device(Gateway &gateway, int id)
{
	char packet[512] = {1};
	std::vector<int> registers(200, id);
	std::string label = "device on the far bus, number " + std::to_string(id);
	co_await Gateway::Reply{gateway, id};
	gateway.total += packet[id % 512] + registers[3] + label.size();
}

int main(int, char **argv)
{
	truth_open(argv[1]);
	static Gateway gateway;
	for (int i = 0; i < 500; i++)
		gateway.calibration[i].assign(6000, 1);
	size_t before = heap_used();
	for (int id = 0; id < 60000; id++) {
		poll_device(gateway, id);
		if (id >= 20)
			id % 2 ? gateway.answer(id - 20) : gateway.time_out(id - 20);
	}
	truth_cause("poll_device", heap_used() - before);
	truth_ready();
}
