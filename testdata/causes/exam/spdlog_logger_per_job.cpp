// Each job registers its own spdlog logger with a backtrace ring and never drops it, so the registry keeps them
// all. The job summaries are innocent.
// needs: libspdlog-dev
// build: ${CXX:-c++} -std=c++17 -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -DSPDLOG_COMPILED_LIB -DSPDLOG_SHARED_LIB -DSPDLOG_FMT_EXTERNAL -lspdlog -lfmt
#include "truth.h"
#include <spdlog/sinks/null_sink.h>
#include <spdlog/spdlog.h>

#define CAUSE "spdlog::(details::)?(registry|logger)|loggers_|backtracer|log_msg_buffer|tracer_"

static long allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return (long)(info.uordblks + info.hblkhd);
}

static std::vector<std::string> summaries;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	auto sink = std::make_shared<spdlog::sinks::null_sink_mt>();
	for (int i = 0; i < 4000; i++)
		summaries.push_back("finished " + std::string(1500, 's'));
	long before = allocated();
	for (int i = 0; i < 4000; i++) {
		auto log = std::make_shared<spdlog::logger>("job-" + std::to_string(i), sink);
		log->enable_backtrace(32);
		spdlog::register_logger(log);
		for (int step = 0; step < 20; step++)
			log->log(spdlog::level::debug, spdlog::string_view_t("step done"));
	}
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, allocated() - before);
	truth_ready();
	_exit(0);
}
