# Some of the packages set this late, which would change the flags at the second configure.
set(THREADS_PREFER_PTHREAD_FLAG ON)
foreach(package absl CLI11 fmt GTest mimalloc OpenSSL prometheus-cpp rapidcheck re2 simdjson
                simdutf spdlog Threads ZLIB)
  find_package(${package} REQUIRED)
endforeach()

find_package(PkgConfig REQUIRED)
pkg_check_modules(jq REQUIRED IMPORTED_TARGET libjq)
pkg_check_modules(nghttp2 REQUIRED IMPORTED_TARGET libnghttp2)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)

# find_package(Boost) fails on an install that has only the headers.
find_path(BOOST_INCLUDE_DIR boost/asio.hpp REQUIRED)
add_library(boost_headers INTERFACE)
target_include_directories(boost_headers SYSTEM INTERFACE ${BOOST_INCLUDE_DIR})
