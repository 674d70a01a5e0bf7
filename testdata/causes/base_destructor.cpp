/* Boxes are deleted through a base class without a virtual destructor, so each layout leaks the derived class's
 * vector.
 * build: ${CXX:-c++} -std=c++20 -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -w -fno-sized-deallocation
 */
#include "cause.h"
#include <memory>
#include <string>
#include <vector>

struct Font {
	std::string family;
	std::vector<unsigned char> atlas;
};
struct PlacedWord {
	const Font *font;
	const std::string *text;
	float x, y, width, height;
};
struct Box {
	virtual float height() const = 0;
	float top = 0;
};
struct LineBox : Box {
	std::vector<PlacedWord> words;
	float height() const override
	{
		return words.front().height;
	}
};
struct Viewer {
	std::vector<std::unique_ptr<Font>> fonts;
	std::vector<std::string> text;
	std::vector<std::unique_ptr<Box>> boxes;
	void lay_out(size_t per_line)
	{
		boxes.clear();
		for (size_t i = 0; i + per_line <= text.size(); i += per_line) {
			auto line = std::make_unique<LineBox>();
			line->words.reserve(per_line);
			for (size_t j = 0; j < per_line; j++)
				line->words.push_back(
					{fonts[j % 4].get(), &text[i + j], j * 40.f, i * 1.f, 38, 12});
			boxes.push_back(std::move(line));
		}
	}
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto viewer = std::make_unique<Viewer>();
	for (int i = 0; i < 4; i++)
		viewer->fonts.push_back(std::make_unique<Font>("serif", std::vector<unsigned char>(2500000, 1)));
	viewer->text.assign(5000, "word");
	viewer->lay_out(12);
	size_t before = heap_used();
	for (int resize = 0; resize < 250; resize++)
		viewer->lay_out(8 + resize % 14);
	truth_cause("PlacedWord|LineBox", heap_used() - before);
	truth_ready();
	KEEP(viewer.get());
}
