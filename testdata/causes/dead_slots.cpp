/* Disconnecting only marks a slot, and a signal that is never raised never sweeps them, so every clone leaves one
 * behind.
 * build: ${CXX:-c++} -std=c++20 -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

template <class... Args> class Signal
{
      public:
	struct Slot {
		std::function<void(Args...)> call;
		bool connected = true;
	};
	std::weak_ptr<Slot> connect(std::function<void(Args...)> call)
	{
		return *slots.insert(std::make_shared<Slot>(std::move(call))).first;
	}
	void raise(Args... args)
	{
		std::erase_if(slots, [](auto &slot) { return !slot->connected; });
		for (auto &slot : slots)
			slot->call(args...);
	}

      private:
	std::set<std::shared_ptr<Slot>> slots;
};
struct Vertex {
	float position[3], normal[3];
};
struct Shape {
	virtual ~Shape() = default;
	Signal<int> version_changed;
};
struct Mesh : Shape {
	std::vector<Vertex> vertices;
};
struct Body {
	Body(std::shared_ptr<Shape> shape, std::string name) : shape(shape), name(name)
	{
		link = shape->version_changed.connect([this, name](int v) { version = v + name.size(); });
	}
	~Body()
	{
		if (auto slot = link.lock())
			slot->connected = false;
	}
	std::shared_ptr<Shape> shape;
	std::string name;
	std::weak_ptr<Signal<int>::Slot> link;
	int version = 0;
};
struct World {
	std::vector<std::unique_ptr<Body>> robot;
	std::vector<double> terrain;
	void rollout() const
	{
		std::vector<std::unique_ptr<Body>> clone;
		for (auto &body : robot)
			clone.push_back(std::make_unique<Body>(body->shape, body->name));
	}
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	World world;
	world.terrain.assign(700000, 1.0);
	for (int i = 0; i < 12; i++) {
		auto mesh = std::make_shared<Mesh>();
		mesh->vertices.resize(20000);
		world.robot.push_back(std::make_unique<Body>(mesh, "link" + std::to_string(i)));
	}
	size_t before = heap_used();
	for (int i = 0; i < 20000; i++)
		world.rollout();
	truth_cause("version_changed|\\bslots\\b|\\bSlot\\b", heap_used() - before);
	truth_ready();
	KEEP(&world);
}
