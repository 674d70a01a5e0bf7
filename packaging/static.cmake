option(HEAPINSPECT_STATIC "Link one binary that needs no library; it cannot load plug-ins or use debuginfod" OFF)
if(NOT HEAPINSPECT_STATIC)
	return()
endif()
if(HEAPINSPECT_SANITIZE)
	message(FATAL_ERROR "Sanitizers need shared libraries; drop HEAPINSPECT_STATIC or HEAPINSPECT_SANITIZE")
endif()

set_property(SOURCE heapwalkers/plugin/load.c ui/debuginfod.c
	APPEND PROPERTY COMPILE_DEFINITIONS HEAPINSPECT_STATIC)

# The imported targets hold the paths of shared libraries. Given names, the linker takes the archives.
set_property(TARGET PkgConfig::LIBRARIES PROPERTY INTERFACE_LINK_LIBRARIES ${LIBRARIES_STATIC_LIBRARIES})
set_property(TARGET OpenMP::OpenMP_C PROPERTY INTERFACE_LINK_LIBRARIES ${OpenMP_C_LIB_NAMES})
target_link_directories(heapinspect PRIVATE ${LIBRARIES_STATIC_LIBRARY_DIRS})
target_sources(heapinspect PRIVATE ${CMAKE_CURRENT_LIST_DIR}/no_dlopen.c)
target_link_options(heapinspect PRIVATE -static -Wl,--wrap=dlopen)
