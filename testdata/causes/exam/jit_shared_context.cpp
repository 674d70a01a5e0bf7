// A query compiler reuses one IR context. Each query's module is destroyed, but the constants that it uniqued in
// Context::aggregates_ stay for ever. Values, uses, types and the context all point at one another.
// build: ${CXX:-c++} -std=c++20 -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

class Context;
struct Value;

struct Type {
	Context *context;
	unsigned bits;
};

struct Use {
	Value *value = nullptr, *user = nullptr;
	Use *next = nullptr, **previous = nullptr;
	void set(Value *to, Value *by);

	~Use()
	{
		if (previous && (*previous = next))
			next->previous = previous;
	}
};

struct Value {
	explicit Value(Type *type) : type(type)
	{
	}

	virtual ~Value() = default;
	Type *type;
	Use *uses = nullptr;
};

void Use::set(Value *to, Value *by)
{
	value = to;
	user = by;
	if ((next = to->uses))
		next->previous = &next;
	*(previous = &to->uses) = this;
}

struct User : Value {
	User(Type *type, const std::vector<Value *> &inputs) : Value(type), operands(new Use[inputs.size()])
	{
		for (size_t i = 0; i < inputs.size(); i++)
			operands[i].set(inputs[i], this);
	}

	std::unique_ptr<Use[]> operands;
};

struct Integer : Value {
	using Value::Value;
	long number = 0;
};

struct ConstantArray : User {
	using User::User;
};
struct Module;

struct Instruction : User {
	using User::User;
	Module *parent = nullptr;
	std::string location;
};

struct Module {
	Context *context;
	std::list<Instruction> body;
};

class Context
{
      public:
	Value *integer(long number)
	{
		auto &slot = integers_.try_emplace(number, &word).first->second;
		slot.number = number;
		return &slot;
	}

	Value *array(const std::vector<Value *> &elements)
	{
		size_t hash = 0;
		for (Value *element : elements)
			hash = hash * 1000003 ^ std::hash<Value *>()(element);
		auto &slot = aggregates_[hash];
		if (!slot)
			slot = std::make_unique<ConstantArray>(&word, elements);
		return slot.get();
	}

	void emit(Module &module, const std::vector<Value *> &inputs)
	{
		Instruction &instruction = module.body.emplace_back(&word, inputs);
		instruction.parent = &module;
		instruction.location = "runtime/support.c:" + std::to_string(module.body.size());
	}

	Type word{this, 64};
	std::vector<Module *> modules;

      private:
	std::map<long, Integer> integers_;
	std::unordered_map<size_t, std::unique_ptr<Value>> aggregates_;
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto *context = new Context;
	auto *runtime = context->modules.emplace_back(new Module{context, {}});
	for (long i = 0; i < 50000; i++)
		context->emit(*runtime, {context->integer(i % 2000), context->integer(i % 7)});
	size_t before = allocated();
	unsigned seed = 1;
	for (int query = 0; query < 40000; query++) {
		Module module{context, {}};
		std::vector<Value *> in_list(10 + query % 40);
		for (Value *&element : in_list)
			element = context->integer(rand_r(&seed) % 2000);
		context->emit(module, {context->array(in_list)});
	}
	truth_say("cause\taggregates_|ConstantArray\t%zu\t30\n", allocated() - before);
	truth_ready();
	KEEP(context);
}
