/* Each exchange stores an error handler that holds a shared_ptr to that same exchange, so closed ones never die.
 * build: ${CXX:-c++} -std=c++20 -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Request {
	std::string path;
	std::multimap<std::string, std::string> headers;
	std::vector<unsigned char> body;
};
class Exchange : public std::enable_shared_from_this<Exchange>
{
      public:
	explicit Exchange(int id) : id(id), request(std::make_unique<Request>())
	{
	}
	void start()
	{
		request->path = "/inventory/items/by-number/" + std::to_string(id);
		request->headers.emplace("accept", "application/json; charset=utf-8");
		request->body.assign(1500 + id % 900, 'b');
		on_error = std::bind(&Exchange::fail, shared_from_this(), std::placeholders::_1);
	}
	void fail(int code)
	{
		status = code;
	}

      private:
	int id, status = 0;
	std::unique_ptr<Request> request;
	std::function<void(int)> on_error;
};
struct Asset {
	std::string type;
	std::vector<char> content;
};
struct Service {
	std::map<std::string, Asset> assets;
	std::map<int, std::shared_ptr<Exchange>> open;
	void accept(int id)
	{
		(open[id] = std::make_shared<Exchange>(id))->start();
		open.erase(id - 50);
	}
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto service = std::make_unique<Service>();
	for (int i = 0; i < 300; i++)
		service->assets["/static/" + std::to_string(i)] = {"image/png", std::vector<char>(40000, 'a')};
	size_t before = heap_used();
	for (int id = 0; id < 18000; id++)
		service->accept(id);
	truth_cause("\\bExchange\\b|on_error", heap_used() - before);
	truth_ready();
	KEEP(service.get());
}
