cmake_minimum_required(VERSION 4.0)
project(kstage VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Designated initialisers that leave out defaulted members are the house style.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -pthread)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
enable_testing()

add_subdirectory(src)
include(cmake/install.cmake)
add_subdirectory(tests)
add_subdirectory(bench)
