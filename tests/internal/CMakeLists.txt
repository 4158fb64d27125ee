# Parts whose inputs the public API cannot choose: cgroup files, a device's clock, addresses, the way
# that a copy goes.
foreach(topic cores cost spans staging stopwatch timebase)
    add_executable(test_${topic} test_${topic}.c)
    target_link_libraries(test_${topic} PRIVATE dagr_objects PkgConfig::cmocka)
    set_target_properties(test_${topic} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..)
    add_test(NAME ${topic} COMMAND test_${topic})
endforeach()

# It loads PoCL, so it needs the suppressions.
target_link_libraries(test_staging PRIVATE test_support)
