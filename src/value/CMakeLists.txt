kstage_library(value PUBLIC kstage_base PRIVATE simdjson::simdjson PkgConfig::yaml)
