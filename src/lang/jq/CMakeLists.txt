kstage_library(jq PUBLIC kstage_value PRIVATE kstage_lang kstage_net PkgConfig::jq)
