// Which CPython this is, and where it keeps things. The offsets are those in the DWARF of each version's releases.
#include "heapwalkers/python/python.h"

enum { PUBLISHED_FREE_THREADED = 16, FREE_THREADED_HEADER = 32 };

// clang-format off
static const struct layout layouts[] = {
	//    str         tuple class  interpreter  thread frame                  code
	{ 9,  48, 72, 56,  24,  864,   32, 0,  8,   24,    32, 24, 48,  0, 360,   112, 72, 32},
	{10,  48, 72, 56,  24,  872,   32, 0,  8,   24,    32, 24, 48,  0, 352,   112, 72, 32},
	{11,  48, 72, 56,  24,  872,   40, 0, 16,   56,    32, 48,  8, 69,  72,   128, 96, 68},
	{12,  40, 56, 48,  24,  880,   40, 0, 72,   56,     0,  8, 24, 70,  72,   128, 96, 64},
	{13,  40, 56, 48,  24,  880,    0, 0,  0,   72,     0,  8, 24, 70,  72,   128, 96, 64},
	{14,  40, 56, 48,  32,  880,    0, 0,  0,   72,     0,  8, 24, 74,  80,   128, 96, 64},
	{15,  40, 56, 48,  32,  888,    0, 0,  0,   72,     0,  8, 24, 74,  80,   128, 96, 64},
};
// clang-format on

/** 0 for all before 3.9. */
static unsigned find_minor_version(struct program *program)
{
	uint64_t version = program_find_symbol(program, "Py_Version");
	if (version)
		return program_word(program, version) >> 16 & 0xff;
	// Earlier versions do not export their number, but each brought new names.
	if (program_find_symbol(program, "Py_NewRef"))
		return 10;
	return program_find_symbol(program, "PyCMethod_Type") ? 9 : 0;
}

// From 3.13 the runtime's state begins with a table of offsets for debuggers.
static void read_published_offsets(struct python *python)
{
	python->layout.first_interpreter = python_word(python, python->runtime + 40);
	python->layout.next_interpreter = python_word(python, python->runtime + 64);
	python->layout.first_thread = python_word(python, python->runtime + 72);
}

/** What kind of CPython this is, if it is one that we cannot read; else NULL. */
static const char *find_obstacle(struct python *python, unsigned minor)
{
	struct heap *heap = python->heap;
	if (heap->snapshot->word_size != WORD)
		return "a 32-bit CPython";
	if (!minor)
		return "a Python older than 3.9";
	if (minor < layouts[0].minor || minor >= layouts[0].minor + LENGTH(layouts))
		return pool_format(&heap->pool, "CPython 3.%u", minor);
	if (program_word(heap->program, python_place(python, python->type_type, OBJECT_TYPE)) != python->type_type)
		return pool_format(&heap->pool, "an unusual build of CPython 3.%u", minor);
	return NULL;
}

bool python_identify(struct python *python)
{
	struct program *program = python->heap->program;
	python->type_type = program_find_symbol(program, "PyType_Type");
	if (!python->type_type)
		return false;
	python->runtime = program_find_symbol(program, "_PyRuntime");
	unsigned minor = find_minor_version(program);
	python->is_free_threaded =
		minor >= 13 && python_word(python, python->runtime + PUBLISHED_FREE_THREADED) == 1;
	python->header_extra = python->is_free_threaded ? FREE_THREADED_HEADER - OBJECT_HEADER : 0;
	const char *obstacle = find_obstacle(python, minor);
	if (obstacle) {
		journal_blind_spot(
			python->heap->journal, BLIND_SPOT_HEAP,
			"this is %s, whose objects heapinspect cannot read: their memory shows as untyped "
			"blocks; use a 64-bit build of CPython 3.%u to 3.%u",
			obstacle, layouts[0].minor, layouts[LENGTH(layouts) - 1].minor);
		return false;
	}
	python->layout = layouts[minor - layouts[0].minor];
	if (minor >= 13)
		read_published_offsets(python);
	if (minor >= 14 && python->is_free_threaded) // its frames say which thread's copy of the code they run
		python->layout.frame_owner += sizeof(uint32_t);
	return true;
}
