kstage_library(endpoint PUBLIC kstage_kubelet kstage_net PRIVATE prometheus-cpp::core)
kstage_embed(kstage_endpoint PodRuleForm pod_rule.form.yaml)
kstage_embed(kstage_endpoint MetricForm metric.form.yaml)
