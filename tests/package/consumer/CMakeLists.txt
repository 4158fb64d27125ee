# A user's project, built against the installed package.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C CXX)
find_package(dagr 0.1 REQUIRED)
add_compile_options(-Wall -Wpedantic -Werror)

add_executable(readme_shared ${README_PROGRAM})
target_link_libraries(readme_shared PRIVATE dagr::dagr)
add_executable(readme_static ${README_PROGRAM})
target_link_libraries(readme_static PRIVATE dagr::static)

add_executable(from_cpp from_cpp.cpp)
target_compile_features(from_cpp PRIVATE cxx_std_20)
target_link_libraries(from_cpp PRIVATE dagr::dagr)
