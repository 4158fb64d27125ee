# Every program lands in <build>/bench/, where run.py looks for it.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(harness ${CMAKE_CURRENT_SOURCE_DIR}/harness)
include_directories(${harness})

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
endif()

# add_bench(<name> <source>... [LINK <library>...]) adds the target bench-<name>.
function(add_bench name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
    add_executable(bench-${name} ${arg_UNPARSED_ARGUMENTS})
    set_target_properties(bench-${name} PROPERTIES OUTPUT_NAME ${name})
    target_link_libraries(bench-${name} PRIVATE ${arg_LINK})
endfunction()

# compile_with(<output> <source> <compiler> <flag>...) is for clang, icpx and nvcc, since a CMake
# project has only one compiler for each language.
function(compile_with output source compiler)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET output FILENAME name)
    set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${name}.d)
    add_custom_command(OUTPUT ${output}
        COMMAND ${compiler} -O2 -DNDEBUG -I${harness} ${ARGN} -MD -MF ${depfile} ${source} -o ${output}
        DEPENDS ${source} DEPFILE ${depfile} COMMENT "Building ${name}" COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

# add_bench_with(<file> <source> <compiler> <flag>...) adds the target bench-<file>.
function(add_bench_with file)
    set(output ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${file})
    compile_with(${output} ${ARGN})
    add_custom_target(bench-${file} ALL DEPENDS ${output})
endfunction()

add_bench(pingpong harness/pingpong.c LINK Threads::Threads)
add_bench(dagr drivers/patterns.c drivers/player.c LINK dagr)
add_bench(dagr-footprint drivers/footprint.c drivers/player.c LINK dagr)
add_bench(dagr-profiling drivers/profiling.c LINK dagr)
add_bench(dagr-calls drivers/calls.c LINK dagr)
add_bench(dagr-tiles drivers/tiles.c LINK dagr)
add_bench(dagr-boxes drivers/boxes.c LINK dagr)

add_subdirectory(peers)
add_subdirectory(gpu)
