find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_package(OpenCL REQUIRED)
find_program(SPIRV_AS spirv-as REQUIRED)

# Objects rather than an archive, so that the sanitizers' hooks are linked in though nothing calls
# them.
add_library(test_support OBJECT
    support/boxes.c
    support/check.c
    support/child.c
    support/fixture.c
    support/gate.c
    support/grid.c
    support/kernels.c
    support/sanitizers.c
    support/suite.c
    support/system.c)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC dagr PkgConfig::cmocka Threads::Threads)

function(add_topic topic)
    add_executable(test_${topic} test_${topic}.c ${ARGN})
    target_link_libraries(test_${topic} PRIVATE test_support)
    add_test(NAME ${topic} COMMAND test_${topic})
endfunction()

foreach(topic
        bad_input barriers boxes buffers commute deadlock descriptors devices events eviction failure
        growth kernels large mappings movement order pitches placement pointers priorities process
        progress ranges reduce settings tags threads times tracking views)
    add_topic(${topic})
endforeach()

add_topic(random
    random/blend.c random/generate.c random/oracle.c random/order.c random/regions.c random/run.c
    random/traffic.c)

foreach(topic native own_streams)
    add_topic(${topic} support/cuda.c support/stream.c)
    target_compile_definitions(test_${topic} PRIVATE CL_TARGET_OPENCL_VERSION=200)
    target_link_libraries(test_${topic} PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
endforeach()

# The SPIR-V module is compiled in, so that the test needs no file at run time.
set(module ${CMAKE_CURRENT_BINARY_DIR}/add_spirv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS support/add.spvasm)
execute_process(
    COMMAND ${SPIRV_AS} --target-env spv1.0 -o ${module}.spv support/add.spvasm
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND_ERROR_IS_FATAL ANY)
embed_file(${module}.spv ${module}.inc)

add_topic(device_code support/cuda.c)
target_include_directories(test_device_code PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(test_device_code PRIVATE ${CMAKE_DL_LIBS})

add_subdirectory(internal)
add_subdirectory(package)
if(DAGR_BUILD_TOOLS AND DAGR_BUILD_EXAMPLES)
    add_subdirectory(profiling)
endif()
