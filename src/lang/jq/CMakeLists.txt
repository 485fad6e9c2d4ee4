kstage_library(jq PUBLIC kstage_value PRIVATE PkgConfig::jq)
