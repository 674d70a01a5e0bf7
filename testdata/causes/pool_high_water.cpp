/* Each pool thread builds one large reply in its own malloc arena, and a small survivor keeps every arena at its
 * peak.
 * build: ${CXX:-c++} -std=c++20 -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"
#include <latch>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

struct SharedFile {
	std::string name, digest;
	long size;
};
struct Api {
	std::vector<SharedFile> library;
	std::mutex lock;
	std::list<std::string> access_log;
	void list_files(int client)
	{
		std::lock_guard guard(lock);
		std::list<std::string> reply;
		for (size_t i = 0; i < 30000; i++)
			reply.push_back("{" + library[i].name + library[i].digest + "}");
		access_log.push_back(std::string(2000, 'l') + std::to_string(client));
	}
};
Api api;

int main(int, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 60000; i++)
		api.library.push_back({std::string(90, 'n'), std::string(64, 'd'), i});
	size_t before = resident();
	static std::latch served(8);
	for (int i = 0; i < 8; i++)
		std::thread([i] {
			api.list_files(i);
			served.count_down();
			for (;;)
				pause();
		}).detach();
	served.wait();
	truth_cause("free.*(arenas|ARENA_MAX|trim would give)", resident() - before);
	truth_ready();
}
