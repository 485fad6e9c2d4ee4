# The binary, and beside it the environment's libraries that it needs, so that it runs anywhere.
set_target_properties(kstage PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/kstage")
# Unlike a RUNPATH, an RPATH also serves the libraries' own dependencies.
target_link_options(kstage PRIVATE -Wl,--disable-new-dtags)
install(TARGETS kstage RUNTIME DESTINATION bin)
install(FILES LICENSE DESTINATION share/doc/kstage)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  ${PROJECT_SOURCE_DIR}/scripts/bundle-libraries.sh $<TARGET_FILE:kstage> ${KSTAGE_ENV}
  \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\")")
