# What `cmake --install` and `cpack` deliver. client/ installs the headers and the recorder.
include(GNUInstallDirs)
include(${CMAKE_CURRENT_LIST_DIR}/static.cmake)

# After `sudo cmake --install` the list is root's, and a later install or cpack could not write it.
install(CODE "file(REMOVE \"${CMAKE_BINARY_DIR}/install_manifest.txt\")")

# `--record` looks in ../lib/heapinspect, so the binary's folder is no choice.
install(TARGETS heapinspect RUNTIME DESTINATION bin)
install(FILES man/heapinspect.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${CMAKE_CURRENT_LIST_DIR}/completion.bash RENAME heapinspect
	DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/completion.zsh RENAME _heapinspect
	DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The heapinspect maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "heap browser for running processes and core files")
set(CPACK_PACKAGE_DESCRIPTION "Shows what is in a program's heap, by type, and which variable keeps it alive.
It needs no change to the program.")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_layout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libc6-dbg)
if(NOT HEAPINSPECT_STATIC)
	set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libdebuginfod1) # loaded on demand, so dpkg-shlibdeps does not see it
endif()
include(CPack)
