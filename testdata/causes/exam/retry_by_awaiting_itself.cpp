// After each dropped link the coroutine keep_mirroring awaits a new call of itself instead of looping. Every
// earlier frame stays suspended, with its listing, and only coroutine handles lead from one to the next.
// build: ${CXX:-c++} -std=c++20 -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <coroutine>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct Loop {
	std::deque<std::coroutine_handle<>> runnable;

	struct Yield : std::suspend_always {
		Loop *loop;

		void await_suspend(std::coroutine_handle<> self)
		{
			loop->runnable.push_back(self);
		}
	};

	Yield yield()
	{
		return {{}, this};
	}

	void step()
	{
		auto next = runnable.front();
		runnable.pop_front();
		next.resume();
	}
};

struct Task {
	struct promise_type {
		std::coroutine_handle<> continuation = std::noop_coroutine();

		struct Finish : std::suspend_always {
			std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept
			{
				return self.promise().continuation;
			}
		};

		Task get_return_object()
		{
			return Task(std::coroutine_handle<promise_type>::from_promise(*this));
		}

		std::suspend_always initial_suspend()
		{
			return {};
		}

		Finish final_suspend() noexcept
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

	explicit Task(std::coroutine_handle<promise_type> frame) : frame(frame)
	{
	}

	Task(Task &&other) : frame(std::exchange(other.frame, {}))
	{
	}

	~Task()
	{
		if (frame)
			frame.destroy();
	}

	bool await_ready()
	{
		return false;
	}

	std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller)
	{
		frame.promise().continuation = caller;
		return frame;
	}

	void await_resume()
	{
	}

	std::coroutine_handle<promise_type> frame;
};

struct RemoteFile {
	std::string path;
	long size, modified;
};

struct Mirror {
	Loop loop;
	std::map<std::string, std::string> checksums;
	std::vector<Task> jobs;
};

static Task keep_mirroring(Mirror &mirror, int attempt)
{
	std::vector<RemoteFile> listing;
	for (int i = 0; i < 10 + attempt % 20; i++)
		listing.push_back({"pool/main/packages/archive-" + std::to_string(i) + ".tar", i, attempt});
	co_await mirror.loop.yield();
	co_await keep_mirroring(mirror, attempt + 1);
}

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto *mirror = new Mirror;
	for (int i = 0; i < 50000; i++)
		mirror->checksums["local/objects/file-" + std::to_string(i)].assign(64, 'e');
	for (int i = 0; i < 3; i++)
		mirror->loop.runnable.push_back(mirror->jobs.emplace_back(keep_mirroring(*mirror, 0)).frame);
	size_t before = allocated();
	for (int i = 0; i < 19000; i++)
		mirror->loop.step();
	truth_say("cause\tkeep_mirroring|\\blisting\\b|RemoteFile\t%zu\t30\n", allocated() - before);
	truth_ready();
	KEEP(mirror);
}
