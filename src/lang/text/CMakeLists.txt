kstage_library(lang_text PUBLIC kstage_base PRIVATE re2::re2)
