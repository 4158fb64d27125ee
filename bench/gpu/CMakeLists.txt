include_directories(../drivers)

# These link to the example, whose CUDA libraries are there if it found the toolkit.
if(TARGET tiled_cholesky)
    add_bench(cholesky_all cholesky_all.c LINK tiled_cholesky)
    get_target_property(cholesky_libraries tiled_cholesky INTERFACE_LINK_LIBRARIES)
    if(CUDA::cusolver IN_LIST cholesky_libraries)
        add_bench(cholesky_budget cholesky_budget.c LINK tiled_cholesky)
        add_bench(cholesky_vs_cusolver cholesky.c LINK tiled_cholesky)
    endif()
endif()

# The rest are built wherever nvcc is installed: running them needs a GPU, but building does not.
find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cudart_static OR NOT CMAKE_CXX_COMPILER)
    return()
endif()

set(CCCL_PREFIX "$ENV{CCCL_PREFIX}" CACHE PATH "Where CCCL, with CUDASTF, is installed")

# With no -arch, Dagr and the hand-written code give the driver the same PTX.
set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} $<$<BOOL:${DAGR_WERROR}>:-Werror=all-warnings>)

# add_cuda_bench(<name> <source> [FLAGS <flag>...] [LINK <library>...])
function(add_cuda_bench name source)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FLAGS;LINK")
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    compile_with(${object} ${source} ${nvcc} -c -Xcompiler=-fPIE ${arg_FLAGS})
    add_bench(${name} ${object} LINK CUDA::cudart_static ${arg_LINK})
    set_target_properties(bench-${name} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

# To g++, a field left out of a designated initialiser is a mistake; to Dagr it is the default.
set(flags -std=c++20 -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers)
set(dagr_flags ${flags} -I${PROJECT_SOURCE_DIR}/include -I${CMAKE_CURRENT_SOURCE_DIR}/../drivers)

add_bench_with(kernels.ptx kernels.cuh ${nvcc} -x cu -ptx)
add_cuda_bench(dagr-cuda-tasks dagr_tasks.cu FLAGS ${dagr_flags} LINK dagr)
add_dependencies(bench-dagr-cuda-tasks bench-kernels.ptx)
add_cuda_bench(dagr-cuda-transfers dagr_transfers.cu FLAGS ${dagr_flags} LINK dagr)
add_cuda_bench(cuda-floor cuda_floor.cu FLAGS ${flags})

find_path(CUDASTF_INCLUDE_DIR cuda/experimental/stf.cuh
    HINTS ${CCCL_PREFIX}/include ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl)
if(CUDASTF_INCLUDE_DIR AND TARGET CUDA::cuda_driver)
    add_cuda_bench(cudastf cudastf.cu LINK CUDA::cuda_driver
        FLAGS -std=c++17 --extended-lambda --expt-relaxed-constexpr -I${CUDASTF_INCLUDE_DIR})
endif()
