// A chat server's sessions, with every kind of field that a query can read. tests/test_queries.py knows its
// numbers.
// build: ${CXX:-g++} -std=c++17 -g -O1 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

enum { SESSIONS = 11000, OPEN_ONES = 1000, STUCK = 77, STUCK_MESSAGES = 4000, KEYS = 20000, LARGE = 8 << 20 };

enum State { OPEN, DRAINING, CLOSED };

struct Peer {
	std::string host;
	unsigned short port;
};

struct Message {
	Message *next;
	char *text;
};

struct Session {
	long id;
	State state;
	int fd;
	unsigned is_admin : 1;
	int balance : 7;
	double ratio;
	std::atomic<int> hits;
	std::shared_ptr<Peer> peer;
	std::optional<long> deadline;
	std::vector<int> rooms;
	short corner[2];
	char tag[8];
	Message *outbox;
};

std::vector<Session *> sessions;
std::vector<Session *> connected;
std::map<std::string, std::vector<char>> blobs;
std::unordered_map<long, std::string> names;

static void post(Session *session, const char *text)
{
	session->outbox = new Message{session->outbox, strdup(text)};
}

__attribute__((noinline)) static void fill()
{
	auto near = std::make_shared<Peer>(Peer{"near.example", 80});
	auto far = std::make_shared<Peer>(Peer{"a-host-with-a-long-name.example", 443});
	for (long id = 0; id < SESSIONS; id++) {
		Session *session = sessions.emplace_back(new Session());
		session->id = id;
		session->state = id < OPEN_ONES ? OPEN : CLOSED;
		session->fd = id < OPEN_ONES ? id : -1;
		session->is_admin = id == 5;
		session->balance = -3;
		session->ratio = 0.25;
		session->hits = id % 2;
		session->peer = id % 4 ? near : far;
		session->rooms = {10, 20, 30};
		session->corner[1] = 9;
		strcpy(session->tag, id == 5 ? "=1+\"\033[J" : "chat");
		if (id < OPEN_ONES) {
			session->deadline = 1000 + id;
			connected.push_back(session);
		}
	}
	for (int i = 0; i < STUCK_MESSAGES; i++)
		post(sessions[STUCK], std::string(300, 'm').c_str());
	post(sessions[5], "hello");
	for (long key = 0; key < KEYS; key++) {
		blobs["key-" + std::to_string(key)].resize(16);
		names[key] = "name";
	}
	blobs["key-12345"].resize(LARGE);
	names[-7].append(LARGE / 2, 'n');
	for (int i = 0; i < 10; i++)
		KEEP(strdup("a leaked line of text, long enough to be told from others"));
}

int main(int, char **argv)
{
	truth_open(argv[1]);
	fill();
	truth_ready();
}
