kstage_library(engine PUBLIC kstage_kubelet kstage_net PRIVATE kstage_endpoint re2::re2 kstage_kata_config kstage_integration kstage_pod_probe_marker)
kstage_embed(kstage_engine ConfigurationForm configuration.form.yaml)
kstage_embed_all(kstage_engine PackFiles ${PROJECT_SOURCE_DIR}/packs/*.yaml)
kstage_embed(kstage_engine DeploymentTemplate deployment.yaml)
