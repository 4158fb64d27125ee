# ITT and NVTX, for DAGR_TAGGING. `make` installs them into .deps; elsewhere use CMAKE_PREFIX_PATH.
set(deps ${PROJECT_SOURCE_DIR}/.deps/tagging)
find_path(ITTNOTIFY_INCLUDE_DIR ittnotify.h HINTS ${deps}/include)
find_library(ITTNOTIFY_LIBRARY libittnotify.a HINTS ${deps}/lib)
file(GLOB nvtx_folders ${deps}/targets/*/include)
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${nvtx_folders} /usr/local/cuda/include)

include(CMakeDependentOption)
cmake_dependent_option(DAGR_TAGGING "Show tasks to VTune and Nsight" ON
    "ITTNOTIFY_INCLUDE_DIR;ITTNOTIFY_LIBRARY;NVTX_INCLUDE_DIR" OFF)

if(DAGR_TAGGING)
    add_library(tagging INTERFACE)
    target_include_directories(tagging SYSTEM INTERFACE ${ITTNOTIFY_INCLUDE_DIR} ${NVTX_INCLUDE_DIR})
    target_link_libraries(tagging INTERFACE ${ITTNOTIFY_LIBRARY} ${CMAKE_DL_LIBS})
endif()
