# Turns the HTML report's style and script into the strings page_css and page_js of export_assets.h.
set(declarations "")
foreach(asset page.css page.js)
	set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/${asset})
	file(READ ${CMAKE_CURRENT_LIST_DIR}/${asset} bytes HEX)
	string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
	string(MAKE_C_IDENTIFIER ${asset} name)
	string(APPEND declarations "static const char ${name}[] = \"${bytes}\";\n")
endforeach()
file(CONFIGURE OUTPUT generated/export_assets.h CONTENT "${declarations}")
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/html.c PROPERTIES
	INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
