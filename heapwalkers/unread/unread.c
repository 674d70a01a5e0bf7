// The runtimes for which there is no walker. Each is known by a variable that it exports, even when stripped, and
// sets as it starts. This walker lists nothing: it says that they are there, and what to use instead.
#include "heap/unread.h"
#include "base/text.h"

struct runtime {
	const char *name;
	const char *started_symbol;
	const char *version_symbol; // a string; NULL if there is none
	const char *tool;
};

static const struct runtime runtimes[] = {
	{.name = "the JVM",
         .started_symbol = "gHotSpotVMStructs",
         .tool = "`jcmd PID GC.heap_dump FILE` and Eclipse MAT"},
	{.name = "Ruby",
         .started_symbol = "ruby_current_vm_ptr",
         .version_symbol = "ruby_version",
         .tool = "ObjectSpace.dump_all, from `require 'objspace'`"},
	{.name = "Perl", .started_symbol = "PL_curinterp", .tool = "Devel::MAT"},
	{.name = "PHP", .started_symbol = "zend_write", .tool = "the extension meminfo or memprof"},
	{.name = "Erlang/OTP",
         .started_symbol = "etp_otp_release",
         .version_symbol = "etp_otp_release",
         .tool = "erlang:memory(), observer or recon"},
};

static const char *full_name(struct heap *heap, const struct runtime *runtime)
{
	struct short_text version;
	uint64_t address =
		runtime->version_symbol ? program_find_symbol(heap->program, runtime->version_symbol) : 0;
	if (!address || !program_read_string(heap->program, address, version.text, sizeof version.text) ||
	    !version.text[0] || version.text[strspn(version.text, "0123456789.")])
		return runtime->name;
	return pool_format(&heap->pool, "%s %s", runtime->name, version.text);
}

static bool walk(struct heap *heap)
{
	for (const struct runtime *runtime = runtimes; runtime < runtimes + LENGTH(runtimes); runtime++) {
		uint64_t started = program_find_symbol(heap->program, runtime->started_symbol);
		if (!started || !program_word(heap->program, started))
			continue;
		heap_report_unread(heap, (struct unread_runtime){
						 .name = full_name(heap, runtime),
						 .obstacle = "has a heap that heapinspect cannot read",
						 .next_step = pool_format(&heap->pool, "use %s", runtime->tool),
						 .module = program_module_at(heap->program, started),
						 .has_own_module = true});
	}
	return false;
}

const struct heap_walker unread_walker = {
	.name = "unread",
	.walk = walk,
};
