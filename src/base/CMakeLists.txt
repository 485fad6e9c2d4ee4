kstage_library(base
  PUBLIC fmt::fmt absl::flat_hash_map absl::flat_hash_set absl::inlined_vector absl::btree absl::strings
  PRIVATE spdlog::spdlog prometheus-cpp::core simdutf::simdutf PkgConfig::utf8proc)
set_source_files_properties(version.cc PROPERTIES COMPILE_DEFINITIONS KSTAGE_VERSION="${PROJECT_VERSION}")
