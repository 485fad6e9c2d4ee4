kstage_library(net
  PUBLIC kstage_base
  PRIVATE boost_headers OpenSSL::SSL PkgConfig::nghttp2 Threads::Threads ZLIB::ZLIB)
