# The programs that these tests trace. The tests are in Python, and use the dagr command as users do.
include_directories(${PROJECT_SOURCE_DIR}/src) # for its clock

add_executable(scenes scenes.c planted.c stage.c ../support/sanitizers.c)
target_include_directories(scenes PRIVATE ..)
target_link_libraries(scenes PRIVATE dagr Threads::Threads)

find_library(DNNL_LIBRARY dnnl REQUIRED)
add_executable(uses_dnnl uses_dnnl.c relu.c)
add_executable(dnnl_in_a_task dnnl_in_a_task.c relu.c stage.c)
target_link_libraries(uses_dnnl PRIVATE ${DNNL_LIBRARY})
target_link_libraries(dnnl_in_a_task PRIVATE ${DNNL_LIBRARY} dagr)

enable_language(CXX)
find_package(TBB REQUIRED)
add_executable(uses_tbb uses_tbb.cpp)
target_link_libraries(uses_tbb PRIVATE TBB::tbb)

if(DAGR_TAGGING)
    add_library(spy MODULE spy.c ${PROJECT_SOURCE_DIR}/tools/collector/itt.c)
    target_include_directories(spy PRIVATE ${PROJECT_SOURCE_DIR}/tools)
    target_include_directories(spy SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
endif()

find_program(PYTEST pytest HINTS ${PROJECT_SOURCE_DIR}/.deps/venv/bin REQUIRED)
foreach(topic collector command export page report tagging trace)
    add_test(NAME profiling_${topic}
        COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
    set_tests_properties(profiling_${topic} PROPERTIES
        ENVIRONMENT "TEST_BUILD=${PROJECT_BINARY_DIR};TEST_SANITIZER=${DAGR_SANITIZE}")
endforeach()
