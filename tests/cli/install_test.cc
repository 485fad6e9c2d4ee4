#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "cli/kstage.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

Value Printed(const std::string& manifests, std::string_view kind,
              std::string_view name = "kstage") {
  for (const YamlDocument& document : Must(ParseYamlStream(manifests))) {
    const ObjectView view(document.value);
    if (view.kind() == kind && view.name() == name) return document.value;
  }
  return {};
}

std::string Rights(const Value& role) {
  std::string text;
  for (const Value& rule : role["rules"].items()) {
    text += fmt::format("{}/{}:", rule["apiGroups"].at(0).str(), rule["resources"].at(0).str());
    for (const Value& verb : rule["verbs"].items()) text += fmt::format(" {}", verb.str());
    text += "\n";
  }
  return text;
}

TEST(Manifests, GrantWhatTheStagesDoAndNoMore) {
  const Finished run = Kstage({"manifests", "-c", "-"}, {.input = StageText("s", "Service", R"(
    selector: {matchExtraResources: [{resourceRef: {apiGroup: example.com/v1, kind: Policy}}]}
    steps:
    - patch: {subresource: status, template: '{}'}
    - patch: {impersonation: {username: someone}, template: '{}'}
    - apply:
        template: |
          metadata:
            name: x
            ownerReferences:
            - apiVersion: v1
              kind: Node
          apiVersion: apps/v1
          kind: Deployment
          ---
          {apiVersion: v1, kind: ConfigMap, metadata: {name: x}})")});
  EXPECT_TRUE(run.err.contains("taken to be \"policies\"")) << run.err;
  EXPECT_EQ(Rights(Printed(run.out, "ClusterRole")), R"(/configmaps: create get patch
/events: create patch
/services: get list watch
/services/status: patch
apps/deployments: create get patch
example.com/policies: get list watch
/users: impersonate
)");
  EXPECT_TRUE(Printed(run.out, "Role").is_null());
  EXPECT_FALSE(run.out.contains("--manage"));
}

TEST(Manifests, GiveTheAgentTheRuntimesSocket) {
  const Finished run = Kstage(
      {"manifests", "--controller=pod-probe-marker", "--cri-socket=unix:///var/snap/run/cri.sock"});
  const Value pod = Printed(run.out, "DaemonSet", "kstage-probe-agent")["spec"]["template"]["spec"];
  EXPECT_EQ(pod["containers"].at(0)["args"],
            Yaml("[probe-agent, --cri-socket=/host/run/cri.sock]"));
  EXPECT_EQ(pod["volumes"].at(0)["hostPath"]["path"], "/var/snap/run");
  EXPECT_TRUE(Kstage({"manifests", "--cri-socket=/a.sock"}).err.contains("needs --controller"));
}

TEST(ProbeAgent, TriesEachSocketAndSaysWhyNoneWillDo) {
  const ScratchFolder folder;
  for (const char* name : {"containerd.sock", "crio.sock"}) {
    ASSERT_EQ(mknod((folder.path() / name).c_str(), S_IFSOCK | 0600, 0), 0);
  }
  const Finished run = Kstage({"probe-agent", "--node-name=n", "--run-dir", folder.path()});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(run.err.contains("containerd.sock: ") && run.err.contains("crio.sock: ")) << run.err;
}

TEST(Manifests, RunAsTheirServiceAccountWithOnlyTheirRoles) {
  RealWorld w({.controller_manager = true, .scheduler = true});
  const ScratchFolder folder;
  const Finished printed =
      Kstage({"manifests",
              "--pack=kubelet,oom,node-images,eviction,volumes,chaos,machine-config,camel-builder",
              "--manage-all-nodes", "--controller=pod-probe-marker,kata-config,integration", "-c",
              "examples/gpu-nodes/stages.yaml", "--poll-interval=1s"});
  ASSERT_EQ(printed.err, "");
  w.real().Kubectl({"apply", "-f", "-"}, printed.out);
  w.real().Kubectl({"wait", "--for=condition=Established", "crd", "--all"});

  // What a kubelet would make of the Deployment.
  const Value kubeconfig = Yaml(Contents(w.real().kubeconfig()));
  const std::string token = w.real().Kubectl({"-n", "kube-system", "create", "token", "kstage"});
  const Value user = kubeconfig["users"].at(0).With(
      "user", Value::Object({{"tokenFile", folder.Write("token", token)}}));
  std::vector<std::string> arguments;
  const Value deployment = Printed(printed.out, "Deployment");
  for (const Value& word :
       deployment["spec"]["template"]["spec"]["containers"].at(0)["args"].items()) {
    std::string argument(word.str());
    if (argument.starts_with("--server-address")) argument = "--server-address=127.0.0.1:0";
    if (argument.ends_with("$(POD_IP)")) argument = "--node-ip=127.0.0.1";
    if (argument.starts_with("--config")) {
      argument = "--config=" +
                 folder.Write("config.yaml",
                              Printed(printed.out, "ConfigMap")["data"]["config.yaml"].str());
    }
    arguments.push_back(argument);
  }
  arguments.push_back(
      "--kubeconfig=" +
      folder.Write("kubeconfig", ToYaml(kubeconfig.With("users", Value::Array({user})))));
  Subprocess kstage(KstageCommand(arguments));

  w.Apply(Node("gpu", "metadata: {labels: {example.com/gpus: '1'}}"));
  w.Apply(Node("worker", "metadata: {labels: {node-role.kubernetes.io/worker: ''}}"));
  w.ApplyFile("examples/game-servers/servers.yaml");
  w.ApplyFile("examples/camel/integrations.yaml");
  w.Apply(
      Yaml("{apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig, metadata: {name: k}, "
           "spec: {}}"));
  w.Apply(Yaml(R"({apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c},
                   spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}})"));
  w.Apply(Pod("hungry", "gpu", R"({metadata: {annotations: {kwok.x-k8s.io/usage-memory: 2Gi}},
      spec: {restartPolicy: Never, containers: [{name: a, image: a, resources: {limits: {memory: 1Gi}}}]}})"));

  EXPECT_TRUE(w.ReachesPhase(kPod, "hungry", "Failed"));
  EXPECT_TRUE(w.ReachesPhase({"v1", "PersistentVolumeClaim"}, "c", "Bound"));
  EXPECT_TRUE(w.ReachesPhase({"camel.apache.org/v1", "Integration"}, "ticker", "Running"));
  EXPECT_TRUE(
      w.Eventually([&] { return !w.List({"resource.k8s.io/v1", "ResourceSlice"}).empty(); }));
  EXPECT_TRUE(w.Eventually([&] { return !w.List({"node.k8s.io/v1", "RuntimeClass"}).empty(); }));
  EXPECT_TRUE(w.Eventually([&] {
    return std::ranges::any_of(w.List(kPod), [](const Value& pod) {
      return ObjectView(pod).labels().has("example.com/idle");
    });
  }));
  w.Delete(kPod, "hungry");
  EXPECT_TRUE(w.Eventually([&] { return w.Get(kPod, "hungry").is_null(); }));
  EXPECT_FALSE(kstage.err().contains("forbidden") || HasFailure()) << kstage.err();

  const auto can = [&](std::string_view account, const std::string& verb,
                       const std::string& resource) {
    return w.real()
               .TryKubectl({"auth", "can-i", verb, resource,
                            fmt::format("--as=system:serviceaccount:kube-system:{}", account)})
               .exit_code == 0;
  };
  EXPECT_FALSE(can("kstage", "create", "pods") || can("kstage", "delete", "nodes") ||
               can("kstage", "get", "leases"));
  EXPECT_TRUE(can("kstage-probe-agent", "watch", "nodepodprobes"));
  EXPECT_FALSE(can("kstage-probe-agent", "list", "pods"));
}

TEST(Package, IsSmallAndNeedsNeitherTheCheckoutNorTheEnvironment) {
  const ScratchFolder folder;
  const Finished packed = Subprocess::Run({"scripts/package.sh", folder.path()});
  ASSERT_EQ(packed.exit_code, 0) << packed.err;
  const std::string tarball = packed.out.substr(0, packed.out.size() - 1);
  EXPECT_LT(std::filesystem::file_size(tarball), 25'000'000);
  ASSERT_EQ(Subprocess::Run({"tar", "-xzf", tarball, "--strip-components=1", "-C", folder.path()})
                .exit_code,
            0);

  const std::string binary = folder.path() / "bin/kstage";
  const std::string libraries = Subprocess::Run({"ldd", binary}).out;
  EXPECT_TRUE(libraries.contains(folder.path().string()));
  EXPECT_FALSE(libraries.contains(std::getenv("KSTAGE_ENV")) || libraries.contains("not found"))
      << libraries;
  // The selector needs libjq's helper process, and the template a time zone.
  const std::string input = "---\n" + ToYaml(ConfigMap("c")) + StageText("s", "ConfigMap", R"(
    selector: {matchExpressions: [{key: '.data // {} | keys | join("") | ascii_upcase', operator: NotIn, values: [AT]}]}
    steps: [{patch: {template: 'data: {at: "{{ dateInZone "15h" now "Asia/Tokyo" }}"}'}}])");
  const Finished run = Subprocess::Run({"env", "-i", binary, "simulate", "-f", "-", "--pack=fast"},
                                       {.input = input, .folder = "/"});
  EXPECT_TRUE(run.out.contains("data.at=09h")) << run.out << run.err;
}

}  // namespace
}  // namespace kstage::testing
