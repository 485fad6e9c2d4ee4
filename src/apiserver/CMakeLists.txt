kstage_library(apiserver PUBLIC kstage_embedded kstage_net PRIVATE OpenSSL::Crypto)
