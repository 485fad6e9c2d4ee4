// The command `kstage serve`: its flags, and how it begins and ends.
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <csignal>
#include <map>

#include "base/file.h"
#include "net/reserved_port.h"
#include "real/user_home.h"
#include "served/serving.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

namespace fs = std::filesystem;

// By pid, their names.
std::map<pid_t, std::string> ChildrenOf(pid_t parent) {
  std::map<pid_t, std::string> children;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const std::string status = ReadFile(entry.path() / "status").value_or("");
    if (status.contains(fmt::format("\nPPid:\t{}\n", parent)))
      children[std::stoi(entry.path().filename())] = status.substr(6, status.find('\n') - 6);
  }
  return children;
}

bool HasEnded(pid_t pid) {
  return ReadFile(fmt::format("/proc/{}/status", pid)).value_or("State:\tZ").contains("State:\tZ");
}

TEST(Serve, RunsACommandOnReadyNodesAndExitsWithItsStatus) {
  const ScratchFolder temporary;
  const Finished run = Kstage(
      {"serve", "--nodes=2", "--", "sh", "-c",
       R"(kubectl get nodes -o='jsonpath={..conditions[?(@.type=="Ready")].status}'; cat; exit 7)"},
      {.input = " typed", .environment = {{"TMPDIR", temporary.path()}}});
  EXPECT_EQ(run.exit_code, 7) << run.err;
  EXPECT_EQ(run.out, "True True typed");
  EXPECT_TRUE(fs::is_empty(temporary.path()));
}

TEST(Serve, TakesPodsAsSoonAsItIsReadyAndNeedsNoOtherProgram) {
  const ScratchFolder nothing;
  const std::string kubectl = FindProgram("kubectl", std::getenv("PATH")).value();
  const Finished run =
      Kstage({"serve", "--", kubectl, "run", "first", "--image=none"},
             {.environment = {{"PATH", nothing.path()}, {"KSTAGE_CACHE", nothing.path()}}});
  EXPECT_EQ(run.out, "pod/first created\n") << run.err;
}

TEST(Serve, PassesASignalToItsCommandAndServesUntilThatEnds) {
  const std::string script = R"(
    trap 'kubectl get namespace/default -o=name; exit 3' TERM
    echo waiting
    while :; do sleep 0.05; done)";
  Subprocess serve(KstageCommand({"serve", "--", "sh", "-c", script}));
  ASSERT_TRUE(serve.WaitForOutput("waiting")) << serve.err();
  serve.Signal(SIGTERM);
  EXPECT_EQ(serve.Wait(), 3);
  EXPECT_EQ(serve.out(), "waiting\nnamespace/default\n");
}

TEST(Serve, KeepsItsKeysPrivateAndLeavesNothingAtCtrlC) {
  const ReservedPort port = Must(ReservedPort::Reserve());
  Serving serving({fmt::format("--port={}", port.number())});
  EXPECT_TRUE(
      serving.process().out().starts_with("export KUBECONFIG=" + serving.temporary().string()));
  EXPECT_TRUE(Contents(serving.kubeconfig()).contains(port.https_url()));
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(serving.temporary()))
    EXPECT_EQ(file.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << file;
  const Finished second = Kstage({"serve", fmt::format("--port={}", port.number())},
                                 {.environment = {{"TMPDIR", serving.temporary()}}});
  EXPECT_EQ(second.exit_code, 1);
  EXPECT_TRUE(second.err.contains(port.address())) << second.err;
  serving.process().Signal(SIGINT);
  EXPECT_EQ(serving.process().Wait(), 0);
  EXPECT_TRUE(fs::is_empty(serving.temporary()));
}

TEST(Serve, AddsAContextAndRemovesItHoweverItEnds) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    const UserHome home;
    home.Kubectl({"config", "set-context", "mine"});
    Serving serving({"--kubeconfig", home.kubeconfig()});
    EXPECT_EQ(serving.process().out(), "");
    EXPECT_EQ(home.Kubectl({"get", "service/kubernetes", "-o=name"}), "service/kubernetes\n");
    serving.process().Signal(signal);
    EXPECT_TRUE(Eventually([&] { return fs::is_empty(serving.temporary()); }));
    EXPECT_EQ(home.Kubectl({"config", "get-contexts", "-o=name"}), "mine\n");
  }
}

TEST(Serve, LoadsManifestsAndRunsTheStagesAmongThem) {
  const Serving serving({"--nodes=1", "--pack=fast", "-f", "-"},
                        fmt::format("{}---{}---{}---{}", kChess, kGameCrd, kWebDeployment, R"(
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: play}
spec:
  resourceRef: {apiGroup: example.com/v1, kind: Game}
  selector: {}
  next: {finalizers: {add: [{value: example.com/played}]}}
)"));
  serving.Kubectl(
      {"wait", "--for=jsonpath={.metadata.finalizers[0]}=example.com/played", "game/chess"});
  serving.Kubectl({"rollout", "status", "deployment/web"});
}

TEST(Serve, SaysWhereAManifestIsWrongOrWouldBeRefused) {
  const auto load = [](const std::string& manifest) {
    return Kstage({"serve", "-f", "-", "--", "true"}, {.input = manifest});
  };
  const Finished wrong = load("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: 3\n");
  EXPECT_EQ(wrong.exit_code, 1);
  EXPECT_TRUE(wrong.err.starts_with("<stdin>:4:")) << wrong.err;
  const Finished lax = load("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: A_\n");
  EXPECT_EQ(lax.exit_code, 0);
  EXPECT_TRUE(lax.err.starts_with("<stdin>:4:") && lax.err.contains("a real server would refuse"))
      << lax.err;
}

TEST(Serve, InstallsAControllersCrdsAndAnswersItsWebhooks) {
  const Serving serving({"--controller=pod-probe-marker"});
  const Finished run = serving.TryKubectl({"create", "-f", "-"}, R"(
apiVersion: apps.kruise.io/v1alpha1
kind: PodProbeMarker
metadata: {name: twice}
spec:
  selector: {matchLabels: {app: web}}
  probes:
  - {name: same, containerName: web, probe: {exec: {command: ["true"]}}}
  - {name: same, containerName: web, probe: {exec: {command: ["true"]}}}
)");
  EXPECT_TRUE(run.err.contains("denied the request")) << run.err;
}

TEST(Serve, KeepsManagedFieldsUnlessToldNotTo) {
  const Words create{"create", "configmap", "a", "--from-literal=k=v", "-o=jsonpath={..manager}"};
  EXPECT_EQ(Serving().Kubectl(create), "kubectl-create");
  EXPECT_EQ(Serving({"--no-managed-fields"}).Kubectl(create), "");
}

TEST(Serve, LeavesTheWorkOfWhatIsDisabledUndone) {
  const Serving serving({"--nodes=1", "--disable=kube-scheduler,kube-controller-manager"});
  serving.Kubectl({"apply", "-f", "-"}, kWebDeployment);
  serving.Kubectl({"run", "unbound", "--image=none"});
  serving.Kubectl({"create", "namespace", "doomed"});
  serving.Kubectl({"delete", "namespace", "doomed", "--wait=false"});
  serving.Kubectl({"create", "-f", "-"}, R"(
apiVersion: v1
kind: ConfigMap
metadata: {name: orphan, ownerReferences: [{apiVersion: v1, kind: Secret, name: gone, uid: gone}]}
)");
  // The kubelet shares the loop, so by the time that it has done this, the others have had their
  // turn.
  serving.Kubectl(
      {"run", "bound", "--image=none", R"(--overrides={"spec": {"nodeName": "node-0"}})"});
  serving.Kubectl({"wait", "--for=condition=Ready", "pod/bound"});
  EXPECT_EQ(serving.Kubectl({"get", "replicasets", "-o=name"}), "");
  EXPECT_EQ(serving.Kubectl({"get", "pod/unbound", "-o=jsonpath={.spec.nodeName}"}), "");
  serving.Kubectl({"get", "namespace/doomed", "configmap/orphan"});
}

TEST(Serve, RunsTheRealProgramsInPlaceOfStandInsAndTakesThemAlongWhenKilled) {
  Serving serving({"--nodes=2", "--enable=kube-scheduler,kube-controller-manager"});
  serving.Kubectl({"apply", "-f", "-"}, kWebDeployment);
  serving.Kubectl({"rollout", "status", "deployment/web"});
  EXPECT_TRUE(serving.Kubectl({"get", "replicasets", "-o=jsonpath={..manager}"})
                  .starts_with("kube-controller-manager"));
  EXPECT_TRUE(Eventually(
      [&] { return serving.Kubectl({"describe", "pods"}).contains("default-scheduler"); }));
  serving.Kubectl({"delete", "deployment/web", "--cascade=foreground"});
  EXPECT_EQ(serving.Kubectl({"get", "replicasets,pods", "-o=name"}), "");

  const std::map<pid_t, std::string> children = ChildrenOf(serving.process().pid());
  EXPECT_EQ(children.size(), 3) << "the two programs, and what cleans up";
  serving.process().Signal(SIGKILL);
  for (const auto& [pid, name] : children)
    EXPECT_TRUE(Eventually([&] { return HasEnded(pid); })) << name;
  EXPECT_TRUE(fs::is_empty(serving.temporary()));
}

TEST(Serve, EndsAndQuotesTheLogIfARealProgramExits) {
  const ScratchFolder programs;
  fs::permissions(
      programs.Write("kube-scheduler", "#!/bin/sh\necho 'Error: out of order'\nexit 9\n"),
      fs::perms::owner_all);
  const Finished run =
      Kstage({"serve", "--enable=kube-scheduler"},
             {.environment = {{"PATH", programs.path()}, {"KSTAGE_CACHE", programs.path()}}});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(
      run.err.contains("kube-scheduler exited with code 9; its log says:\n  Error: out of order"))
      << run.err;
}

TEST(Serve, RefusesBadFlagsByName) {
  for (const auto& [flags, said] : std::vector<std::pair<std::string, std::string>>{
           {"--enable=etcd", "--enable: \"etcd\" is neither"},
           {"--disable=kube-proxy", "--disable: \"kube-proxy\" is not"},
           {"--enable=kube-scheduler --disable=kube-scheduler", "both enabled and disabled"},
           {"--port=70000", "--port must be at most 65535"},
           {"--nodes=1000000", "--nodes must be at most"},
           {"--pack=absent", "absent"},
           {"--", "a command must follow"},
           {"-- no-such-program", "cannot run no-such-program"}}) {
    Words words = absl::StrSplit("serve " + flags, ' ');
    const Finished run = Kstage(std::move(words));
    EXPECT_NE(run.exit_code, 0) << flags;
    EXPECT_TRUE(run.err.contains(said)) << run.err;
  }
}

}  // namespace
}  // namespace kstage::testing
