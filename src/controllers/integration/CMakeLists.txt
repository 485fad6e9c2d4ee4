kstage_library(integration PUBLIC kstage_runtime PRIVATE kstage_net OpenSSL::Crypto re2::re2 ZLIB::ZLIB)
kstage_embed(kstage_integration IntegrationCatalog catalog.yaml)
kstage_embed(kstage_integration IntegrationCrds crds.yaml)
kstage_embed(kstage_integration IntegrationTraits traits.yaml)
