# Provides the targets dagr::dagr (shared) and dagr::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/dagr-targets.cmake)
