kstage_library(results PUBLIC kstage_embedded kstage_stage kstage_net
                       PRIVATE kstage_explain kstage_patch kstage_stand_ins OpenSSL::Crypto ZLIB::ZLIB)
kstage_embed(kstage_results PageMarkup page.html)
kstage_embed(kstage_results PageScript page.js)
