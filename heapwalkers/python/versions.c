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

/** The rest of a sentence that begins with its name, if it is one that we cannot read; else NULL. */
static const char *find_obstacle(struct python *python, unsigned minor)
{
	struct heap *heap = python->heap;
	if (heap->snapshot->word_size != WORD)
		return "is a 32-bit build";
	if (minor < layouts[0].minor || minor >= layouts[0].minor + LENGTH(layouts))
		return "is not a version that heapinspect knows";
	if (program_word(heap->program, python_place(python, python->type_type, OBJECT_TYPE)) != python->type_type)
		return "is an unusual build";
	return NULL;
}

static void report_unread(struct python *python, unsigned minor, const char *obstacle)
{
	struct heap *heap = python->heap;
	struct module *module = program_module_at(heap->program, python->type_type);
	heap_report_unread(
		heap,
		(struct unread_runtime){
			.name = minor ? pool_format(&heap->pool, "CPython 3.%u", minor) : "a Python older than 3.9",
			.obstacle = obstacle,
			.next_step = pool_format(&heap->pool,
	                                         "use tracemalloc; heapinspect reads 64-bit CPython 3.%u to 3.%u",
	                                         layouts[0].minor, layouts[LENGTH(layouts) - 1].minor),
			.module = module,
			.has_own_module = module && strstr(module->name, "python")});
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
		report_unread(python, minor, obstacle);
		return false;
	}
	python->layout = layouts[minor - layouts[0].minor];
	if (minor >= 13)
		read_published_offsets(python);
	if (minor >= 14 && python->is_free_threaded) // its frames say which thread's copy of the code they run
		python->layout.frame_owner += sizeof(uint32_t);
	return true;
}
