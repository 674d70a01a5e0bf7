# Turns the descriptions in libraries/ into the string library_descriptions of library_descriptions.h.
file(GLOB libraries CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/libraries/*.hints)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${libraries})
set(text "")
foreach(library ${libraries})
	file(READ ${library} bytes HEX)
	string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
	string(APPEND text "${bytes}")
endforeach()
file(CONFIGURE OUTPUT generated/library_descriptions.h CONTENT "static const char library_descriptions[] = \"${text}\";\n")
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/catalogue.c PROPERTIES
	INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
