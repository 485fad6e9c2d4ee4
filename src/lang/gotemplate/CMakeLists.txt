kstage_library(gotemplate RECURSE
  PUBLIC kstage_value
  PRIVATE kstage_lang kstage_net kstage_lang_text OpenSSL::Crypto ZLIB::ZLIB)
