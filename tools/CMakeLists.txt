include(GNUInstallDirs)

# The build folder is laid out as an installation is, so the command finds the collector in both.
set(collector_folder ${CMAKE_INSTALL_LIBDIR}/dagr)
set(core ${PROJECT_SOURCE_DIR}/src)

# It has its own copy of the trace writer, since the program that loads it may not have Dagr.
set(writer base/error.c base/settings.c trace/file.c trace/label.c trace/records.c
    trace/stopwatch.c trace/writer.c)
list(TRANSFORM writer PREPEND ${core}/)
add_library(dagr-itt MODULE collector/collector.c collector/itt.c ${writer})
target_include_directories(dagr-itt PRIVATE ${core} ../include)
target_link_libraries(dagr-itt PRIVATE Threads::Threads)
target_link_options(dagr-itt PRIVATE LINKER:-z,nodelete
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/collector/exports.map)
set_target_properties(dagr-itt PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${collector_folder})
install(TARGETS dagr-itt DESTINATION ${collector_folder})

find_package(PkgConfig REQUIRED)
pkg_check_modules(command_libraries REQUIRED IMPORTED_TARGET glib-2.0>=2.68 jansson libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/perfetto.pb-c.c ${generated}/perfetto.pb-c.h
    COMMAND ${PROTOC_C} --c_out=${generated} perfetto.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/dagr/export
    DEPENDS dagr/export/perfetto.proto VERBATIM)
add_library(perfetto_messages OBJECT ${generated}/perfetto.pb-c.c)
set_target_properties(perfetto_messages PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(perfetto_messages SYSTEM PUBLIC ${generated})
target_link_libraries(perfetto_messages PUBLIC PkgConfig::command_libraries)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS dagr/page/page.css dagr/page/page.js)
embed_file(dagr/page/page.css ${generated}/page_css.inc)
embed_file(dagr/page/page.js ${generated}/page_js.inc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS dagr/*.c)
file(RELATIVE_PATH command_to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
add_executable(dagr-command ${sources})
add_dependencies(dagr-command dagr-itt)
target_include_directories(dagr-command PRIVATE dagr ${core})
target_compile_definitions(dagr-command PRIVATE
    COLLECTOR_PATH="${command_to_libraries}/dagr/$<TARGET_FILE_NAME:dagr-itt>")
target_link_libraries(dagr-command PRIVATE dagr perfetto_messages)
set_target_properties(dagr-command PROPERTIES
    OUTPUT_NAME dagr
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}
    INSTALL_RPATH $ORIGIN/${command_to_libraries})
install(TARGETS dagr-command)
