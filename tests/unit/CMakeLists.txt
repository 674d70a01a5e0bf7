pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Each test_NAME.c is a program.
file(GLOB UNIT_TESTS CONFIGURE_DEPENDS test_*.c)
if(NOT LIBUNWIND_FOUND)
	list(FILTER UNIT_TESTS EXCLUDE REGEX "/test_unwind.c$")
endif()
foreach(source ${UNIT_TESTS})
	get_filename_component(name ${source} NAME_WE)
	add_executable(${name} ${source})
	target_link_libraries(${name} PRIVATE heapwalkers PkgConfig::CMOCKA)
	add_test(NAME ${name} COMMAND ${name})
	set_tests_properties(${name} PROPERTIES TIMEOUT 120)
endforeach()

# These read their own types, whatever the build type.
target_compile_options(test_alignment PRIVATE -g2)
target_compile_options(test_inference PRIVATE -g2)
