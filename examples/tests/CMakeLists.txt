pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(example_harness STATIC harness.c)
target_link_libraries(example_harness PUBLIC dagr m PkgConfig::CMOCKA)
target_compile_definitions(example_harness PUBLIC BUILT_WITH_CUDA=$<BOOL:${cholesky_cuda}>)

foreach(name saxpy heat cholesky matrix_market)
    add_executable(example_test_${name} test_${name}.c)
    target_link_libraries(example_test_${name} PRIVATE example_harness)
    set_target_properties(example_test_${name} PROPERTIES OUTPUT_NAME test_${name})
    add_dependencies(example_test_${name} saxpy heat cholesky)
    add_test(NAME example_${name} COMMAND example_test_${name})
    set_tests_properties(example_${name} PROPERTIES TIMEOUT 300)
endforeach()
