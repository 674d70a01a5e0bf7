cmake_minimum_required(VERSION 3.19)
project(heapinspect VERSION 0.1.0 LANGUAGES C)

option(HEAPINSPECT_WERROR "Treat warnings as errors" OFF)
option(HEAPINSPECT_TESTS "Build the unit tests, which need cmocka" OFF)
option(HEAPINSPECT_FUZZ "Build the fuzzers, which need clang and HEAPINSPECT_SANITIZE" OFF)
set(HEAPINSPECT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
	-Wno-missing-field-initializers -Wno-unused-parameter -Wno-format-nonliteral)
if(HEAPINSPECT_WERROR)
	add_compile_options(-Werror)
endif()
if(HEAPINSPECT_SANITIZE)
	add_compile_options(-fsanitize=${HEAPINSPECT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
	add_link_options(-fsanitize=${HEAPINSPECT_SANITIZE})
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
	add_compile_options(-mpopcnt) # the address index counts bits for every pointer
	add_compile_options(-fno-jump-tables) # hosts that guard against Spectre predict no indirect jump
endif()

find_package(OpenMP REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
# Debian's libc++-dev brings LLVM's libunwind in place of this one, and that cannot unwind another process.
set(UNWINDER libunwind-ptrace libunwind-generic)
pkg_check_modules(LIBUNWIND QUIET ${UNWINDER})
if(LIBUNWIND_FOUND)
	set_property(SOURCE inspector/snapshot/live/unwind.c PROPERTY COMPILE_DEFINITIONS HEAPINSPECT_LIBUNWIND)
else()
	message(NOTICE "Building without libunwind: a stack ends at the first frame whose binary is missing")
	set(UNWINDER "")
endif()
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
	libdw>=0.188 libelf ${UNWINDER} libzstd liblzma liblz4 zlib libdeflate libmd ncursesw
	sqlite3>=3.38)
find_library(IBERTY iberty REQUIRED)

# A new file joins the build by lying in its folder.
file(GLOB_RECURSE INSPECTOR_SOURCES CONFIGURE_DEPENDS inspector/*.c)
file(GLOB_RECURSE WALKER_SOURCES CONFIGURE_DEPENDS heapwalkers/*.c)
file(GLOB_RECURSE UI_SOURCES CONFIGURE_DEPENDS ui/*.c)

add_library(inspector STATIC ${INSPECTOR_SOURCES})
target_include_directories(inspector PUBLIC inspector)
target_link_libraries(inspector PUBLIC PkgConfig::LIBRARIES ${IBERTY} OpenMP::OpenMP_C Threads::Threads
	${CMAKE_DL_LIBS} m)

add_library(heapwalkers STATIC ${WALKER_SOURCES})
target_include_directories(heapwalkers PUBLIC .)
target_link_libraries(heapwalkers PUBLIC inspector)

add_executable(heapinspect ${UI_SOURCES})
target_compile_definitions(heapinspect PRIVATE HEAPINSPECT_VERSION="${PROJECT_VERSION}")
target_link_libraries(heapinspect PRIVATE heapwalkers)
include(inspector/values/libraries.cmake)
include(ui/export/assets.cmake)

add_subdirectory(client)
include(packaging/packaging.cmake)

if(HEAPINSPECT_TESTS)
	enable_testing()
	add_subdirectory(tests/unit)
endif()
if(HEAPINSPECT_FUZZ)
	add_subdirectory(tests/fuzz)
endif()
