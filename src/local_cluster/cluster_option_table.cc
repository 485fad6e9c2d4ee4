#include "local_cluster/cluster_options.h"

namespace kstage {
namespace {

using enum ClusterOption::Type;
using enum ClusterOption::Support;
using Table = std::vector<ClusterOption>;

Table ComponentOptions() {
  return {
      {"runtime", kText, "--runtime", "KWOK_RUNTIME",
       "binary (the default) for etcd and the real API server, or embedded for kstage's own"},
      {"components", kList, "--components", "", "Run only these components"},
      {"enable", kList, "--enable", "",
       "Run these as well; if embedded, in place of their stand-ins"},
      {"disable", kList, "--disable", "",
       "Leave out kube-controller-manager, kube-scheduler, kwok-controller or metrics-server"},
      {"disableKubeScheduler", kSwitch, "--disable-kube-scheduler", "KWOK_DISABLE_KUBE_SCHEDULER"},
      {"disableKubeControllerManager", kSwitch, "--disable-kube-controller-manager",
       "KWOK_DISABLE_KUBE_CONTROLLER_MANAGER"},
      {"enableCRDs", kList, "--enable-crds", "",
       "Install the CRDs of these kinds of rule, such as Stage, and read them from the cluster"},
      {"kubeVersion", kText, "--kube-version", "KWOK_KUBE_VERSION",
       "The version of Kubernetes, such as 1.32; it is installed if need be"},
      {"etcdBinary", kText, "--etcd-binary", "KWOK_ETCD_BINARY", "The etcd to run"},
      {"kubeApiserverBinary", kText, "--kube-apiserver-binary", "KWOK_KUBE_APISERVER_BINARY",
       "The API server to run"},
      {"kubeControllerManagerBinary", kText, "--kube-controller-manager-binary",
       "KWOK_KUBE_CONTROLLER_MANAGER_BINARY", "The controller manager to run"},
      {"kubeSchedulerBinary", kText, "--kube-scheduler-binary", "KWOK_KUBE_SCHEDULER_BINARY",
       "The scheduler to run"},
      {"kwokControllerBinary", kText, "--kwok-controller-binary", "KWOK_CONTROLLER_BINARY",
       "Another kstage to run as the kubelet"},
      {"kubectlBinary", kText, "", "KWOK_KUBECTL_BINARY"},
      {"etcdctlBinary", kText},
      {"cacheDir", kText},
      {"kubeApiserverPort", kCount, "--kube-apiserver-port", "KWOK_KUBE_APISERVER_PORT",
       "The API server's port (default, as for all ports: a free one)"},
      {"etcdPort", kCount, "--etcd-port", "KWOK_ETCD_PORT", "etcd's port"},
      {"etcdPeerPort", kCount},
      {"kubeControllerManagerPort", kCount, "--kube-controller-manager-port",
       "KWOK_KUBE_CONTROLLER_MANAGER_PORT", "Serve the controller manager's metrics here"},
      {"kubeSchedulerPort", kCount, "--kube-scheduler-port", "KWOK_KUBE_SCHEDULER_PORT",
       "Serve the scheduler's metrics here"},
      {"kwokControllerPort", kCount, "--controller-port", "KWOK_CONTROLLER_PORT",
       "The kubelet endpoint's port"},
  };
}

Table TuningOptions() {
  return {
      {"kubeAuthorization", kSwitch, "--kube-authorization", "KWOK_KUBE_AUTHORIZATION",
       "Check rights by RBAC (the default; with =false, any certificate of the cluster has all)"},
      {"kubeAdmission", kSwitch, "--kube-admission", "KWOK_KUBE_ADMISSION",
       "Run the admission plugins (the default)"},
      {"kubeFeatureGates", kText, "--kube-feature-gates", "KWOK_KUBE_FEATURE_GATES",
       "Kubernetes' feature gates, as in A=true,B=false"},
      {"kubeRuntimeConfig", kText, "--kube-runtime-config", "KWOK_KUBE_RUNTIME_CONFIG",
       "The API server's --runtime-config"},
      {"kubeAuditPolicy", kText, "--kube-audit-policy", "KWOK_KUBE_AUDIT_POLICY",
       "A file with an audit policy, for \"kstage logs audit\""},
      {"kubeSchedulerConfig", kText, "--kube-scheduler-config", "",
       "A file with a KubeSchedulerConfiguration"},
      {"embedCerts", kSwitch, "--embed-certs", "KSTAGE_EMBED_CERTS",
       "With =false, kubeconfigs hold the paths of certificates and keys, as kwokctl's do"},
      {"noManagedFields", kSwitch, "--no-managed-fields", "",
       "If embedded, keep managedFields only from an object's first server-side apply on"},
      {"kubeApiserverCertSANs", kList},
      {"etcdPrefix", kText, "--etcd-prefix", "", "The prefix of the keys (default /registry)"},
      {"etcdQuotaBackendSize", kText, "--etcd-quota-backend-size", "",
       "How large the data may grow (default 8Gi)"},
      {"nodeLeaseDurationSeconds", kCount, "--node-lease-duration-seconds", "",
       "The length of a node's Lease, before the factor (default 40); 0 for none"},
      {"heartbeatFactor", kNumber, "--heartbeat-factor", "",
       "Stretches Leases and the periods in which nodes are checked (default 5)"},
      {"kubeControllerManagerNodeMonitorPeriodMilliseconds", kCount},
      {"kubeControllerManagerNodeMonitorGracePeriodMilliseconds", kCount},
      {"securePort", kSwitch, "--secure-port", "KWOK_SECURE_PORT"},
      // What these ask for always holds.
      {"disableQPSLimits", kSwitch, "--disable-qps-limits"},
      {"enableMetricsServer", kSwitch, "--enable-metrics-server"},
      {"quietPull", kSwitch, "--quiet-pull"},
  };
}

Table UnsupportedOptions() {
  constexpr const char* kNeedsCertificate = "every caller needs a certificate; use kubectl proxy";
  constexpr const char* kUseBinary = "name the programs with the --…-binary flags";
  Table table{
      {"kubeApiserverInsecurePort", kCount, "--kube-apiserver-insecure-port",
       "KWOK_KUBE_APISERVER_INSECURE_PORT", kNeedsCertificate, kRefused},
      {"insecureKubeconfig", kSwitch, "", "", kNeedsCertificate, kRefused},
      {"prometheusPort", kCount, "--prometheus-port", "KWOK_PROMETHEUS_PORT",
       "there is no component prometheus", kRefused},
      {"jaegerPort", kCount, "--jaeger-port", "KWOK_JAEGER_PORT", "there is no component jaeger",
       kRefused},
      {"kueuevizPort", kCount, "--kueueviz-port", "", "there is no component kueue", kRefused},
      {"etcdBinaryTar", kText, "--etcd-binary-tar", "KWOK_ETCD_BINARY_TAR",
       "unpack it, and use --etcd-binary", kRefused},
      {"etcdVersion", kText, "", "KWOK_ETCD_VERSION", kUseBinary, kIgnored},
      {"kubeBinaryPrefix", kText, "", "KWOK_KUBE_BINARY_PREFIX", kUseBinary, kIgnored},
      {"bindAddress", kText, "", "", "everything listens on loopback", kIgnored},
      {"runtimes", kList, "", "", "the only runtime is binary", kIgnored},
      {"metricsServerPort", kCount, "", "", "the kubelet endpoint serves the metrics", kIgnored},
      {"nodeStatusUpdateFrequencyMilliseconds", kCount, "", "", "the Stages set that", kIgnored},
  };
  for (const std::string name :
       {"etcd-image", "kube-apiserver-image", "kube-controller-manager-image",
        "kube-scheduler-image", "kwok-controller-image", "metrics-server-image", "prometheus-image",
        "jaeger-image", "kind-node-image", "metrics-server-binary", "prometheus-binary",
        "prometheus-binary-tar", "jaeger-binary", "jaeger-binary-tar", "kind-binary"}) {
    table.push_back({name, kText, "--" + name, "", "kstage runs no such thing", kIgnored});
  }
  return table;
}

}  // namespace

std::vector<ClusterOption> ClusterOptionTable() {
  Table table = ComponentOptions();
  table.append_range(TuningOptions());
  table.append_range(UnsupportedOptions());
  return table;
}

}  // namespace kstage
