# Installs the headers and libraries, with a CMake package and a pkg-config file.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/dagr)
install(TARGETS dagr dagr_static EXPORT dagr-targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/dagr TYPE INCLUDE)
install(EXPORT dagr-targets NAMESPACE dagr:: DESTINATION ${package_dir})
write_basic_package_version_file(dagr-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/dagr-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/dagr-config-version.cmake
        DESTINATION ${package_dir})

# Paths are relative to the file, so that the prefix can be chosen at install time.
file(RELATIVE_PATH pkgconfig_to_include
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/dagr.pc.in dagr.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/dagr.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
