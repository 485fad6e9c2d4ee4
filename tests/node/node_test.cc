// A real kubelet and containerd, in the surroundings that run.sh makes.
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <cstdlib>

#include "base/version.h"
#include "cli/kstage.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

constexpr const char* kSocket = "/run/containerd/containerd.sock";

constexpr std::string_view kContainerd = R"(version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/busybox:1"
  restrict_oom_score_adj = true
  disable_apparmor = true
  cni.conf_dir = "{}"
  containerd.snapshotter = "native"
[plugins."io.containerd.internal.v1.opt"]
  path = "/run/opt"
)";

constexpr std::string_view kKubelet = R"(
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 127.0.0.1
authentication: {{x509: {{clientCAFile: {}}}, webhook: {{enabled: false}}}}
authorization: {{mode: AlwaysAllow}}
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {{nodefs.available: 0%}}
imageGCHighThresholdPercent: 100
failSwapOn: false
makeIPTablesUtilChains: false
maxOpenFiles: 20000
oomScoreAdj: 0
protectKernelDefaults: true
resolvConf: ''
volumePluginDir: /run/volume-plugins
)";

constexpr std::string_view kGame = R"(
metadata: {labels: {app: game}}
spec:
  hostNetwork: true
  automountServiceAccountToken: false
  readinessGates: [{conditionType: game.io/idle}]
  containers:
  - name: main
    image: localhost/busybox:1
    imagePullPolicy: Never
    command: [httpd, -f, -p, '127.0.0.1:8080', -h, /tmp]
    ports: [{name: web, containerPort: 8080}])";

constexpr std::string_view kMarker = R"(
apiVersion: apps.kruise.io/v1alpha1
kind: PodProbeMarker
metadata: {name: m}
spec:
  selector: {matchLabels: {app: game}}
  probes:
  - name: idle
    containerName: main
    probe: {exec: {command: [sh, -c, 'test -e /tmp/idle && echo -n empty']}, timeoutSeconds: 10}
    podConditionType: game.io/idle
    markerPolicy: [{state: Succeeded, labels: {idle: 'true'}}, {state: Failed, labels: {idle: 'false'}}]
  - {name: hung, containerName: main, probe: {exec: {command: [sleep, '900']}, timeoutSeconds: 900}, podConditionType: hung}
  - {name: slow, containerName: main, probe: {exec: {command: [sleep, '900']}}, podConditionType: slow}
  - {name: tcp, containerName: main, probe: {tcpSocket: {port: web}}, podConditionType: tcp}
  - {name: http, containerName: main, probe: {httpGet: {port: web, path: /idle}}, podConditionType: http})";

constexpr std::string_view kSimulation = R"(
spec:
  hostNetwork: true
  automountServiceAccountToken: false
  restartPolicy: Never
  containers:
  - name: main
    imagePullPolicy: Never
    args: [simulate, -f, /dev/null, --nodes=3, --pack=fast]
    securityContext: {runAsNonRoot: true, readOnlyRootFilesystem: true})";

// The agent's pod as `kstage manifests` has it, but with a kubeconfig in place of its account.
Value AgentPod(const std::string& kubeconfig) {
  const Finished printed = Kstage({"manifests", "--controller=pod-probe-marker",
                                   fmt::format("--image=localhost/kstage:{}", Version())});
  Value spec;
  for (const YamlDocument& document : Must(ParseYamlStream(printed.out))) {
    if (document.value["kind"] == "DaemonSet") spec = document.value["spec"]["template"]["spec"];
  }
  const Value& agent = spec["containers"].at(0);
  const Value mount = Yaml("{name: kubeconfig, mountPath: /tmp/kubeconfig}");
  const Value volume =
      Yaml(fmt::format("{{name: kubeconfig, hostPath: {{path: {}}}}}", kubeconfig));
  const Value container = agent.With("args", agent["args"].Appended("--kubeconfig=/tmp/kubeconfig"))
                              .With("imagePullPolicy", "Never")
                              .With("volumeMounts", agent["volumeMounts"].Appended(mount));
  return Pod("agent", "")
      .With("spec", spec.Without("serviceAccountName")
                        .With("nodeName", "127.0.0.1")
                        .With("automountServiceAccountToken", false)
                        .With("containers", Value::Array({container}))
                        .With("volumes", spec["volumes"].Appended(volume)));
}

TEST(RealNode, AFileInAContainerMakesItsPodReady) {
  const char* files = std::getenv("KSTAGE_NODE_FILES");
  ASSERT_NE(files, nullptr) << "run this with \"make test-node\"";
  RealWorld w;
  const ScratchFolder folder;
  folder.Write("cni/loopback.conflist",
               R"({"cniVersion": "0.4.0", "name": "lo", "plugins": [{"type": "loopback"}]})");
  Subprocess containerd({"containerd", "--config",
                         folder.Write("containerd.toml",
                                      fmt::format(kContainerd, (folder.path() / "cni").string()))});
  ASSERT_TRUE(containerd.WaitForOutput("successfully booted")) << containerd.err();
  for (const std::string& archive :
       {files + std::string("/busybox.tar"), std::string(std::getenv("KSTAGE_IMAGE"))}) {
    const Finished imported = Subprocess::Run(
        {"ctr", "-n", "k8s.io", "images", "import", "--snapshotter=native", archive});
    ASSERT_EQ(imported.exit_code, 0) << imported.err;
  }
  // The agent comes upon this socket first, and nothing answers there.
  ASSERT_EQ(mknod("/run/containerd.sock", S_IFSOCK | 0600, 0), 0);
  const std::string authority = folder.Write("ca.crt", w.real().plane().authority().certificate());
  const Subprocess kubelet(
      {"kubelet", "--kubeconfig", w.real().kubeconfig(), "--hostname-override=127.0.0.1",
       "--container-runtime-endpoint=unix://" + std::string(kSocket), "--config",
       folder.Write("kubelet.yaml", fmt::format(kKubelet, authority))});

  w.InstallCrds(World::Configured({.controllers = {"pod-probe-marker"}}).crds);
  const Subprocess controller(KstageCommand(
      {"run", "--kubeconfig", w.real().kubeconfig(), "--controller=pod-probe-marker"}));
  const Value agent = w.Apply(AgentPod(w.real().kubeconfig()));
  const Value simulation = Pod("simulation", "127.0.0.1", kSimulation);
  w.Apply(simulation.WithPath({"spec", "containers"},
                              Value::Array({simulation["spec"]["containers"].at(0).With(
                                  "image", agent["spec"]["containers"].at(0)["image"])})));
  ASSERT_TRUE(w.ReachesPhase(kPod, "simulation", "Succeeded"))
      << ToJson(w.Get(kPod, "simulation")["status"]);
  EXPECT_TRUE(w.real().Kubectl({"logs", "simulation"}).contains("node-initialize"));
  w.Apply(Pod("game", "127.0.0.1", kGame));
  w.Apply(Yaml(kMarker));

  // Waits until the label and the conditions read as wanted.
  const auto reaches = [&](std::string_view wanted) {
    std::string seen;
    const bool reached = w.Eventually([&] {
      const Value pod = w.Get(kPod, "game");
      std::string now = fmt::format("idle={}", pod["metadata"]["labels"]["idle"].str());
      for (const char* type : {"game.io/idle", "Ready", "hung", "slow", "tcp", "http"}) {
        const Value& condition = ObjectView(pod).condition(type).value();
        const std::string_view message =
            std::string_view(type) == "Ready" ? "" : condition["message"].str();
        now += fmt::format(" {}={}{}", type, condition["status"].str(),
                           message.empty() ? "" : fmt::format("({})", message));
      }
      if (now != std::exchange(seen, now))
        fmt::println("{} {}", FormatTime(w.executor().Now()), now);
      return now == wanted;
    });
    if (!reached)
      fmt::println("{}{}{}{}", containerd.err(), kubelet.err(), controller.err(),
                   w.real().Kubectl({"logs", "agent"}));
    return reached;
  };
  constexpr std::string_view kBusy =
      "idle=false game.io/idle=False Ready=False hung=False slow=False(timed out after 1s) "
      "tcp=True http=False(HTTP status 404)";
  ASSERT_TRUE(reaches(kBusy));
  w.real().Kubectl({"exec", "game", "--", "touch", "/tmp/idle"});
  ASSERT_TRUE(
      reaches("idle=true game.io/idle=True(empty) Ready=True hung=False slow=False(timed out after "
              "1s) tcp=True http=True"));
  w.real().Kubectl({"exec", "game", "--", "rm", "/tmp/idle"});
  ASSERT_TRUE(reaches(kBusy));
}

}  // namespace
}  // namespace kstage::testing
