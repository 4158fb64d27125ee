add_executable(saxpy saxpy.c)
target_link_libraries(saxpy PRIVATE dagr)

add_executable(heat heat.c)
target_link_libraries(heat PRIVATE dagr)

add_executable(histogram histogram.c)
target_link_libraries(histogram PRIVATE dagr m)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(OPENBLAS QUIET IMPORTED_TARGET openblas)
endif()
if(NOT OPENBLAS_FOUND)
    set(missing "The Cholesky example needs pkg-config and OpenBLAS (Debian's libopenblas-dev)")
    if(DAGR_BUILD_TESTS)
        message(FATAL_ERROR "${missing}")
    endif()
    message(WARNING "${missing}, and is left out")
    return()
endif()

# The sources get no CMakeLists.txt of their own: its build folder would take the program's name.
add_library(tiled_cholesky STATIC
    cholesky/blas_cpu.c
    cholesky/engine.c
    cholesky/factor.c
    cholesky/graph.c
    cholesky/profile.c
    cholesky/row_kernels.c
    cholesky/tiled_matrix.c)
target_include_directories(tiled_cholesky PUBLIC .)
target_link_libraries(tiled_cholesky PUBLIC dagr m PRIVATE PkgConfig::OPENBLAS)

# None of these libraries links to the driver, so the program starts on a machine without one.
find_package(CUDAToolkit 11.5 QUIET)
if(TARGET CUDA::cudart AND TARGET CUDA::cublas AND TARGET CUDA::cusolver)
    set(cholesky_cuda ON)
    target_sources(tiled_cholesky PRIVATE cholesky/blas_cuda.c)
    target_compile_definitions(tiled_cholesky PRIVATE CHOLESKY_CUDA)
    target_link_libraries(tiled_cholesky PUBLIC CUDA::cudart CUDA::cublas CUDA::cusolver)
    message(STATUS "Cholesky example: CPU and CUDA ${CUDAToolkit_VERSION}")
else()
    set(cholesky_cuda OFF)
    message(STATUS "Cholesky example: CPU only, as there is no CUDA toolkit with cuBLAS and cuSOLVER")
endif()

add_executable(cholesky
    cholesky/entries.c
    cholesky/main.c
    cholesky/matrix_market.c
    cholesky/options.c)
target_link_libraries(cholesky PRIVATE tiled_cholesky)

if(DAGR_BUILD_TESTS)
    add_subdirectory(tests)
endif()
