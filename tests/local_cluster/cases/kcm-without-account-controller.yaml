apiVersion: config.kwok.x-k8s.io/v1alpha1
kind: KwokctlConfiguration
options: {disableKubeScheduler: true}
componentsPatches:
- name: kube-controller-manager
  extraArgs: [{key: controllers, value: "garbagecollector,namespace"}]
