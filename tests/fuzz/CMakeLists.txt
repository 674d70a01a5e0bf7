target_compile_options(inspector PRIVATE -fsanitize=fuzzer-no-link)
target_compile_options(heapwalkers PRIVATE -fsanitize=fuzzer-no-link)

# Each fuzz_NAME.c is a libFuzzer target.
file(GLOB FUZZERS CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${FUZZERS})
	get_filename_component(name ${source} NAME_WE)
	add_executable(${name} ${source})
	target_link_libraries(${name} PRIVATE heapwalkers)
	target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
