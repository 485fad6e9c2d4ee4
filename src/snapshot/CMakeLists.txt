kstage_library(snapshot PUBLIC kstage_client kstage_kubelet PRIVATE kstage_net ZLIB::ZLIB)
kstage_embed(kstage_snapshot ScalableResources scalable_resources.yaml)
