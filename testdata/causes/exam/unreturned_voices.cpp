// A synthesiser draws its voices from a pool that grows by slabs. A note that is struck again while it sounds
// overwrites its slot without giving the old Voice back, so voice_pool_ never stops growing. The score in its own
// pool and the wavetables are the decoys.
// build: ${CXX:-c++} -std=c++20 -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <array>
#include <memory>
#include <random>
#include <vector>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

template <class T> class SlabPool
{
      public:
	T *acquire()
	{
		if (!vacant_)
			grow();
		Cell *cell = vacant_;
		vacant_ = cell->next;
		return new (cell->storage) T();
	}

	void release(T *object)
	{
		object->~T();
		vacant_ = new (object) Cell{vacant_};
	}

      private:
	union Cell {
		Cell *next;
		alignas(T) std::byte storage[sizeof(T)];
	};
	static constexpr size_t cells_per_slab = 256;

	void grow()
	{
		Cell *slab = slabs_.emplace_back(std::make_unique<Cell[]>(cells_per_slab)).get();
		for (size_t i = 0; i < cells_per_slab; i++) {
			slab[i].next = vacant_;
			vacant_ = &slab[i];
		}
	}

	std::vector<std::unique_ptr<Cell[]>> slabs_;
	Cell *vacant_ = nullptr;
};

struct Wavetable {
	std::vector<float> samples = std::vector<float>(16384, 0.5f);
};

struct Voice {
	const Wavetable *table;
	double phase;
	std::array<float, 240> delay_line;
};

struct ScoreEvent {
	long tick;
	unsigned note;
	bool pressed;
};

class Synthesiser
{
      public:
	void load_score(long length)
	{
		std::minstd_rand random;
		for (long tick = 0; tick < length; tick++) {
			unsigned note = random() % sounding_.size();
			*score_.emplace_back(event_pool_.acquire()) = {tick, note, random() % 2 == 0};
		}
	}

	void play()
	{
		for (const ScoreEvent *event : score_) {
			Voice *&voice = sounding_[event->note];
			if (event->pressed) {
				voice = voice_pool_.acquire();
				voice->table = &wavetables_[event->note];
				voice->delay_line.fill(0.001f * event->note);
			} else if (voice) {
				voice_pool_.release(voice);
				voice = nullptr;
			}
		}
	}

      private:
	std::vector<Wavetable> wavetables_{88};
	SlabPool<ScoreEvent> event_pool_;
	SlabPool<Voice> voice_pool_;
	std::vector<ScoreEvent *> score_;
	std::array<Voice *, 88> sounding_{};
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto synthesiser = std::make_unique<Synthesiser>();
	synthesiser->load_score(240000);

	size_t before = allocated();
	synthesiser->play();
	truth_say("cause\tvoice_pool_|\\bVoice\\b\t%zu\t25\n", allocated() - before);
	truth_ready();
	KEEP(synthesiser.get());
}
