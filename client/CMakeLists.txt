# The recorder is loaded into other programs. So it has no sanitizer, and brings no library but the C library.
add_library(heapinspect-recorder MODULE
	recorder/frame_rules.c recorder/malloc.c recorder/operators.c recorder/table.c recorder/unwind.c)
set_target_properties(heapinspect-recorder PROPERTIES
	C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(heapinspect-recorder PRIVATE -O2 -fno-sanitize=all -fno-builtin -fasynchronous-unwind-tables)
target_link_options(heapinspect-recorder PRIVATE -fno-sanitize=all -static-libgcc -Wl,-z,now,--exclude-libs,ALL)
target_link_libraries(heapinspect-recorder PRIVATE ${CMAKE_DL_LIBS})

# `--record` looks beside the binary, and then here.
install(TARGETS heapinspect-recorder LIBRARY DESTINATION lib/heapinspect)
install(FILES heapinspect.h heapinspect_walker.h DESTINATION include)
