kstage_library(cel RECURSE ONE_BY_ONE PUBLIC kstage_value kstage_schema PRIVATE kstage_lang kstage_lang_text
  OpenSSL::Crypto)
