# Tests compile in half the time without optimisation; the product that they link stays optimised.
add_compile_options(-O0)
kstage_precompile(tests <gtest/gtest.h>)
target_link_libraries(kstage_precompiled_tests PRIVATE GTest::gtest)

add_subdirectory(support)
file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(REMOVE_ITEM lists CMakeLists.txt support/CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
