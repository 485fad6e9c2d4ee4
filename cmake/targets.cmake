# Most of a source file's compile time goes to the headers and templates that its neighbours use too.
# So those headers are precompiled, and a folder's sources are compiled several at a time. Names in
# anonymous namespaces must therefore differ within a folder of src/.
option(KSTAGE_BATCHES "Precompile headers, and compile sources in batches" ON)

# kstage_precompile(NAME more-headers...)
# Precompiles cmake/precompiled.h with this folder's flags, for the targets in and below it.
macro(kstage_precompile name)
  set(precompiled kstage_precompiled_${name})
  file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
  add_library(${precompiled} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cc)
  target_link_libraries(${precompiled} PRIVATE fmt::fmt absl::flat_hash_map)
  # By a relative name, so that every checkout shares the compiler cache.
  include_directories(${PROJECT_SOURCE_DIR}/cmake)
  if(KSTAGE_BATCHES)
    target_precompile_headers(${precompiled} PRIVATE <precompiled.h> ${ARGN})
  endif()
endmacro()

function(kstage_use_precompiled_headers target)
  if(KSTAGE_BATCHES)
    target_precompile_headers(${target} REUSE_FROM ${precompiled})
  endif()
endfunction()

# A batch is small enough to be compiled again in well under half a minute.
function(kstage_compile_in_batches target)
  kstage_use_precompiled_headers(${target})
  # In a batch, the compiler takes each source for a header.
  target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
  # As few as hold eleven sources each, and of even size.
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  math(EXPR batches "(${count} + 10) / 11")
  math(EXPR size "(${count} + ${batches} - 1) / ${batches}")
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${KSTAGE_BATCHES}
                        UNITY_BUILD_BATCH_SIZE ${size} UNITY_BUILD_RELOCATABLE ON)
endfunction()

# kstage_library(NAME [RECURSE] [PUBLIC libraries...] [PRIVATE libraries...])
# Makes kstage_NAME from the sources of the current folder, and with RECURSE of those below it.
function(kstage_library name)
  cmake_parse_arguments(arg "RECURSE" "" "PUBLIC;PRIVATE" ${ARGN})
  foreach(dependency ${arg_PUBLIC} ${arg_PRIVATE})
    if(NOT TARGET ${dependency})
      message(FATAL_ERROR "kstage_${name} may not depend on ${dependency}: it is not an earlier layer")
    endif()
  endforeach()
  if(arg_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  else()
    file(GLOB sources CONFIGURE_DEPENDS *.cc)
  endif()
  add_library(kstage_${name} STATIC ${sources})
  target_include_directories(kstage_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(kstage_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  kstage_compile_in_batches(kstage_${name})
endfunction()

# kstage_embed(TARGET FUNCTION FILE)
# Compiles FILE into TARGET as `std::string_view kstage::embedded_files::FUNCTION()`.
function(kstage_embed target function file)
  cmake_path(ABSOLUTE_PATH file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cc)
  file(RELATIVE_PATH relative ${CMAKE_CURRENT_BINARY_DIR} ${file})
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
namespace kstage::embedded_files {
std::string_view @function@() {
  static constexpr unsigned char kBytes[] = {
#embed "@relative@"
  };
  return {reinterpret_cast<const char*>(kBytes), sizeof kBytes};
}
}
]])
  # ccache does not notice changes to a file that is read by #embed, so its hash goes in a flag.
  file(SHA1 ${file} hash)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -frandom-seed=${hash}
                                                   COMPILE_DEFINITIONS CONTENT_${hash}
                                                   SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${target} PRIVATE ${source})
endfunction()

# kstage_embed_all(TARGET FUNCTION GLOB)
# Likewise for several files: FUNCTION gives a vector of each one's stem and content.
function(kstage_embed_all target function glob)
  file(GLOB files CONFIGURE_DEPENDS ${glob})
  foreach(file ${files})
    cmake_path(GET file STEM stem)
    string(MAKE_C_IDENTIFIER ${function}_${stem} getter)
    kstage_embed(${target} ${getter} ${file})
    string(APPEND declarations "std::string_view ${getter}();\n")
    string(APPEND entries "{\"${stem}\", ${getter}()},")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
#include <utility>
#include <vector>
namespace kstage::embedded_files {
@declarations@
std::vector<std::pair<std::string_view, std::string_view>> @function@() { return {@entries@}; }
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()

# kstage_test(NAME libraries...)
# Makes the test program NAME_test from the sources of the current folder.
function(kstage_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE kstage_test_support GTest::gtest_main ${ARGN})
  kstage_use_precompiled_headers(${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()
