kstage_library(local_cluster PUBLIC kstage_client kstage_remote kstage_gateway PRIVATE kstage_served kstage_scenario kstage_engine kstage_snapshot OpenSSL::Crypto re2::re2)
kstage_embed(kstage_local_cluster BuildEnvironment ${PROJECT_SOURCE_DIR}/environment.yml)
kstage_embed(kstage_local_cluster EnvironmentScript ${PROJECT_SOURCE_DIR}/scripts/environment.sh)
