kstage_library(cel RECURSE PUBLIC kstage_value kstage_schema PRIVATE kstage_lang kstage_lang_text
  OpenSSL::Crypto)
