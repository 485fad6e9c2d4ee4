kstage_library(served PUBLIC kstage_apiserver kstage_scenario PRIVATE kstage_endpoint PkgConfig::sqlite)
