kstage_library(local_cluster PUBLIC kstage_net kstage_remote kstage_client PRIVATE kstage_value kstage_kubelet OpenSSL::Crypto ZLIB::ZLIB)
kstage_embed(kstage_local_cluster BuildEnvironment ${PROJECT_SOURCE_DIR}/environment.yml)
kstage_embed(kstage_local_cluster EnvironmentScript ${PROJECT_SOURCE_DIR}/scripts/environment.sh)
kstage_embed(kstage_local_cluster ScalableResources scalable_resources.yaml)
