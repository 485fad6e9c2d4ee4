kstage_library(local_cluster PUBLIC kstage_net PRIVATE kstage_value OpenSSL::Crypto)
