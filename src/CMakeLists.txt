# Layers, each of which includes only those before it.
set(layers base trace graph cpu device cuda opencl memory api)
list(TRANSFORM layers APPEND /*.c OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

include(GNUInstallDirs)

add_library(dagr_objects OBJECT ${sources})
set_target_properties(dagr_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    C_VISIBILITY_PRESET hidden
    UNITY_BUILD ${DAGR_UNITY}
    UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(dagr_objects PUBLIC . ../include)
target_compile_definitions(dagr_objects PRIVATE DAGR_VERSION_TEXT="${PROJECT_VERSION}")
target_compile_options(dagr_objects PRIVATE -fno-plt -fno-semantic-interposition)
target_link_libraries(dagr_objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

if(DAGR_TAGGING)
    target_compile_definitions(dagr_objects PRIVATE DAGR_TAGGING)
    target_link_libraries(dagr_objects PUBLIC tagging)
    set(tagging_archive ${ITTNOTIFY_LIBRARY})
endif()

add_library(dagr SHARED $<TARGET_OBJECTS:dagr_objects>)
set_target_properties(dagr PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
# Threads and exit handlers may outlive a dlclose.
target_link_options(dagr PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
target_link_libraries(dagr PRIVATE ${tagging_archive})

# An archive hides nothing, so its objects are joined into one whose internal names are made local.
set(joined ${CMAKE_CURRENT_BINARY_DIR}/dagr.o)
add_custom_command(OUTPUT ${joined}
    COMMAND ${CMAKE_LINKER} -r -o ${joined} $<TARGET_OBJECTS:dagr_objects> ${tagging_archive}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=dagr_* ${joined}
    DEPENDS dagr_objects $<TARGET_OBJECTS:dagr_objects>
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(dagr_static STATIC ${joined})
set_target_properties(dagr_static PROPERTIES OUTPUT_NAME dagr LINKER_LANGUAGE C EXPORT_NAME static)

foreach(library dagr dagr_static)
    set_target_properties(${library} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    target_include_directories(${library} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
add_library(dagr::dagr ALIAS dagr)
add_library(dagr::static ALIAS dagr_static)

include(../cmake/install.cmake)
