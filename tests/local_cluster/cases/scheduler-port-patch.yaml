apiVersion: config.kwok.x-k8s.io/v1alpha1
kind: KwokctlConfiguration
componentsPatches:
- name: kube-scheduler
  extraArgs: [{key: secure-port, value: "18259", override: true}]
