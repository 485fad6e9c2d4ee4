apiVersion: config.kwok.x-k8s.io/v1alpha1
kind: KwokctlConfiguration
options: {manageAllNodes: true}
