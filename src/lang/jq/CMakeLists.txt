kstage_library(jq PUBLIC kstage_value PRIVATE kstage_lang PkgConfig::jq)
