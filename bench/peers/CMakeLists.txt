# Each peer is built only if it is installed.
set(TASKFLOW_PREFIX "$ENV{TASKFLOW_PREFIX}" CACHE PATH "Where Taskflow is installed")
set(DPCPP_PREFIX "$ENV{DPCPP_PREFIX}" CACHE PATH "Where DPC++ is installed")

# Sets <result> to whether <compiler> can link an OpenMP program.
function(links_openmp result compiler)
    execute_process(
        COMMAND ${compiler} -fopenmp -I${harness} ${CMAKE_CURRENT_SOURCE_DIR}/openmp_forkjoin.c -o /dev/null
        RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    string(COMPARE EQUAL "${status}" 0 linked)
    set(${result} ${linked} PARENT_SCOPE)
endfunction()

add_bench(serial serial.c)

# gcc brings libgomp, and clang libomp.
find_program(OPENMP_GCC gcc DOC "The compiler for libgomp")
find_program(OPENMP_CLANG clang DOC "The compiler for libomp")
set(compilers ${OPENMP_GCC} ${OPENMP_CLANG})
set(runtimes libgomp libomp)
foreach(compiler runtime IN ZIP_LISTS compilers runtimes)
    links_openmp(usable ${compiler})
    if(usable)
        add_bench_with(${runtime} openmp.c ${compiler} -fopenmp ${warnings})
        add_bench_with(${runtime}-forkjoin openmp_forkjoin.c ${compiler} -fopenmp ${warnings})
    endif()
endforeach()

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
    pkg_search_module(STARPU QUIET IMPORTED_TARGET starpu-1.4 starpu-1.3)
    pkg_check_modules(TBB QUIET IMPORTED_TARGET tbb)
endif()

if(STARPU_FOUND)
    add_bench(starpu starpu.c LINK PkgConfig::STARPU)
    add_bench(starpu-insert starpu.c LINK PkgConfig::STARPU)
    target_compile_definitions(bench-starpu-insert PRIVATE USE_TASK_INSERT)
endif()

if(TBB_FOUND AND CMAKE_CXX_COMPILER)
    add_bench(tbb tbb.cpp LINK PkgConfig::TBB)
endif()

find_path(TASKFLOW_INCLUDE_DIR taskflow/taskflow.hpp HINTS ${TASKFLOW_PREFIX}/include)
if(TASKFLOW_INCLUDE_DIR AND CMAKE_CXX_COMPILER)
    add_bench(taskflow taskflow.cpp LINK Threads::Threads)
    target_include_directories(bench-taskflow SYSTEM PRIVATE ${TASKFLOW_INCLUDE_DIR})
endif()

if(DPCPP_PREFIX AND EXISTS ${DPCPP_PREFIX}/bin/icpx)
    set(icpx ${DPCPP_PREFIX}/bin/icpx -fsycl ${warnings} -L${DPCPP_PREFIX}/lib -Wl,-rpath,${DPCPP_PREFIX}/lib)
    add_bench_with(dpcpp-profiling dpcpp_profiling.cpp ${icpx})
    add_bench_with(dpcpp-kernel dpcpp.cpp ${icpx})
    foreach(variant dpcpp-host dpcpp-usm)
        file(CREATE_LINK dpcpp-kernel ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${variant} SYMBOLIC)
    endforeach()
    # Lets the runner point DPC++ at its own OpenCL driver without knowing the prefix.
    file(CREATE_LINK ${DPCPP_PREFIX}/etc/OpenCL/vendors ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/dpcpp-vendors SYMBOLIC)
endif()
