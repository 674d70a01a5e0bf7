# Run by cpack on the installed files: Debian compresses manuals, and has its own folder for packages' completions.
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
execute_process(COMMAND gzip -9n ${share}/man/man1/heapinspect.1 COMMAND_ERROR_IS_FATAL ANY)
