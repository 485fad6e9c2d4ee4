simulate: [-f, --filename, --for, -o, --output, --report, --all, --nodes, --no-stand-ins, --start, --seed, -c,
  --config, --pack, --controller, --feature-gates, --kata-extension, --kata-monitor-image, -v, --v,
  --manage-all-nodes, --manage-single-node, --manage-nodes-with-label-selector,
  --manage-nodes-with-annotation-selector, --disregard-status-with-label-selector,
  --disregard-status-with-annotation-selector, --cidr, --node-ip, --node-name, --node-port,
  --node-lease-duration-seconds, --camel-operator-id, --camel-operator-namespace, --camel-runtime-version,
  --camel-runtime-provider, --poll-interval]
test: [--run, --seed, --repeat, --faults, --junit, --keep, --kubeconfig, --context, --master,
  --startup-timeout, -c, --config, --pack, --controller, --feature-gates, --kata-extension,
  --kata-monitor-image, -v, --v]
explain: [-n, --namespace, -o, --output, -f, --filename, --at, --nodes, --no-stand-ins, --start, --seed,
  --kubeconfig, --context, --master, --startup-timeout, --enable-crds, --trust-cluster-stages, -c, --config,
  --pack, --controller, --feature-gates, --kata-extension, --kata-monitor-image, -v, --v, --manage-all-nodes,
  --manage-single-node, --manage-nodes-with-label-selector, --manage-nodes-with-annotation-selector,
  --disregard-status-with-label-selector, --disregard-status-with-annotation-selector, --cidr, --node-ip,
  --node-name, --node-port, --node-lease-duration-seconds, --camel-operator-id, --camel-operator-namespace,
  --camel-runtime-version, --camel-runtime-provider, --poll-interval]
check: [--strict, --schema, -c, --config, --pack, --controller, --feature-gates, --kata-extension,
  --kata-monitor-image, -v, --v]
run: [--kubeconfig, --context, --master, --startup-timeout, -c, --config, --pack, --controller,
  --feature-gates, --kata-extension, --kata-monitor-image, -v, --v, --manage-all-nodes, --manage-single-node,
  --manage-nodes-with-label-selector, --manage-nodes-with-annotation-selector,
  --disregard-status-with-label-selector, --disregard-status-with-annotation-selector, --cidr, --node-ip,
  --node-name, --node-port, --node-lease-duration-seconds, --camel-operator-id, --camel-operator-namespace,
  --camel-runtime-version, --camel-runtime-provider, --poll-interval, --trust-cluster-stages,
  --trust-cluster-rules, --enable-crds, --leader-elect, --leader-election-namespace, --server-address,
  --tls-cert-file, --tls-private-key-file, --client-ca-file, --allow-unauthenticated-streams,
  --tracing-endpoint, --tracing-sampling-rate-per-million]
packs: []
manifests: [--image, -n, --namespace, --crds, --webhook-url, --webhook-ca-file, -c, --config, --pack,
  --controller, --feature-gates, --kata-extension, --kata-monitor-image, -v, --v, --manage-all-nodes,
  --manage-single-node, --manage-nodes-with-label-selector, --manage-nodes-with-annotation-selector,
  --disregard-status-with-label-selector, --disregard-status-with-annotation-selector, --cidr, --node-ip,
  --node-name, --node-port, --node-lease-duration-seconds, --camel-operator-id, --camel-operator-namespace,
  --camel-runtime-version, --camel-runtime-provider, --poll-interval, --trust-cluster-stages,
  --trust-cluster-rules, --enable-crds, --client-ca-file, --allow-unauthenticated-streams]
probe-agent: [--kubeconfig, --context, --master, --startup-timeout, --node-name, --cri-socket, --run-dir]
create cluster: [--name, --dry-run, -c, --config, -v, --v, --nodes, --kubeconfig, --wait, --timeout, --pack,
  --controller, --feature-gates, --kata-extension, --kata-monitor-image, --trust-cluster-stages,
  --trust-cluster-rules, --runtime, --components, --enable, --disable, --enable-crds, --etcd-binary,
  --kube-apiserver-binary, --kube-controller-manager-binary, --kube-scheduler-binary,
  --kwok-controller-binary, --kube-apiserver-port, --etcd-port, --kube-controller-manager-port,
  --kube-scheduler-port, --controller-port, --kube-authorization, --kube-admission, --kube-feature-gates,
  --kube-runtime-config, --kube-audit-policy, --kube-scheduler-config, --etcd-prefix,
  --etcd-quota-backend-size, --node-lease-duration-seconds, --heartbeat-factor, --extra-args]
delete cluster: [--name, --dry-run, -c, --config, -v, --v, --all, --force, --kubeconfig]
start cluster: [--name, --dry-run, -c, --config, -v, --v, --timeout]
stop cluster: [--name, --dry-run, -c, --config, -v, --v]
get clusters: [--name, --dry-run, -c, --config, -v, --v, -o, --output]
get components: [--name, --dry-run, -c, --config, -v, --v, -o, --output]
get kubeconfig: [--name, --dry-run, -c, --config, -v, --v, --user, --group, --host,
  --insecure-skip-tls-verify]
scale: [--name, --dry-run, -c, --config, -v, --v, --replicas, --serial-length, -n, --namespace, --param]
snapshot save: [--name, --dry-run, -c, --config, -v, --v, --path, --format, --filter]
snapshot restore: [--name, --dry-run, -c, --config, -v, --v, --path, --format, --filter]
snapshot export: [--name, --dry-run, -c, --config, -v, --v, --path, --format, --filter, --kubeconfig,
  --context, --as, --as-group, --page-size]
logs: [--name, --dry-run, -c, --config, -v, --v, -f, --follow]
completion: []
