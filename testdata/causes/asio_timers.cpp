/* Each closed Session stays alive because its heartbeat timer's pending handler holds a shared_ptr to it.
 * needs: libboost1.81-dev
 * build: ${CXX:-c++} -std=c++17 -g -O1 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/member.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index_container.hpp>
#include <memory>
#include <thread>
#include <vector>

namespace asio = boost::asio;
namespace mi = boost::multi_index;

struct Session : std::enable_shared_from_this<Session> {
	Session(asio::io_context &io, long id)
	    : id(id), user("user-with-number-" + std::to_string(id)), heartbeat(io)
	{
	}
	void beat()
	{
		heartbeat.expires_after(std::chrono::hours(1));
		heartbeat.async_wait([self = shared_from_this()](boost::system::error_code error) {
			if (!error)
				self->beat();
		});
	}
	long id;
	std::string user;
	asio::steady_timer heartbeat;
	std::vector<char> read_buffer = std::vector<char>(4096);
};

struct Server {
	asio::io_context io;
	mi::multi_index_container<
		std::shared_ptr<Session>,
		mi::indexed_by<mi::hashed_unique<mi::member<Session, long, &Session::id>>,
	                       mi::ordered_non_unique<mi::member<Session, std::string, &Session::user>>>>
		connected;
	void open(long id)
	{
		auto session = std::make_shared<Session>(io, id);
		connected.insert(session);
		session->beat();
	}
	void close(long id)
	{
		connected.erase(id);
	}
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	Server server;
	for (long id = 0; id < 2000; id++)
		server.open(id);
	std::thread loop([&] { server.io.run(); });
	size_t before = heap_used();
	for (long id = 2000; id < 22000; id++)
		server.open(id), server.close(id);
	truth_cause("wait_handler|timer_queue|deadline_timer|heartbeat|Session::beat", heap_used() - before);
	truth_ready();
	_exit(0);
}
