// Local clusters of the runtime embedded.
#include <gtest/gtest.h>

#include "kube/object.h"
#include "real/user_home.h"
#include "served/serving.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

namespace fs = std::filesystem;

TEST(EmbeddedRuntime, IsOneProcessOnWhichTheClusterCommandsWork) {
  const UserHome home;
  SubprocessOptions options = home.options();
  options.environment["KWOK_RUNTIME"] = "embedded";
  const Finished created =
      Kstage({"create", "cluster", "--nodes=2", "--enable-crds=Stage", "--pack=fast"}, options);
  ASSERT_EQ(created.exit_code, 0) << created.err;
  EXPECT_EQ(home.Kubectl({"get", "nodes", "-o=jsonpath={..phase}{..taints}"}), "Running Running");
  EXPECT_EQ(home.Kstage({"get", "components"}), "kube-apiserver\n");
  EXPECT_TRUE(home.Kstage({"get", "clusters", "-o=wide"}).contains("1/1     Ready"));
  EXPECT_EQ(Yaml(Contents(home.folder() / "cluster.yaml"))["formatVersion"], 2);
  home.Kstage({"scale", "pod", "--replicas=3"});
  home.Kstage({"kubectl", "wait", "--for=condition=Ready", "pods", "--all"});
  home.Kubectl({"get", "stages"});
  EXPECT_TRUE(home.Kubectl({"top", "nodes"}).contains("node-000001"));

  const std::string tester =
      home.files().Write("tester.yaml", home.Kstage({"get", "kubeconfig", "--user=tester"}));
  EXPECT_TRUE(home.TryKubectl({"--kubeconfig", tester, "get", "pods"})
                  .err.contains("User \"tester\" cannot list"));
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(home.folder()))
    EXPECT_EQ(file.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << file;

  EXPECT_TRUE(home.Kstage({"logs", "kube-apiserver"}).contains("serving on https://127.0.0.1"));
  EXPECT_EQ(home.Kstage({"logs", "kwok-controller"}), home.Kstage({"logs", "kube-apiserver"}));
  home.Kstage({"export", "logs"});
  EXPECT_TRUE(fs::exists(home.folder() / "export/logs/components/kube-apiserver.log"));
  EXPECT_TRUE(home.TryKstage({"etcdctl", "version"})
                  .err.contains("has the runtime embedded, and so no etcd"));
  EXPECT_TRUE(home.TryKstage({"snapshot", "save", "--format=etcd", "--path=-"})
                  .err.contains("use --format k8s"));
  EXPECT_TRUE(home.TryKstage({"create", "cluster", "--runtime=binary"})
                  .err.contains("exists with the runtime embedded"));
  home.Kstage({"create", "cluster", "--kube-version=1.34"});

  const pid_t server = home.PidOf("kube-apiserver");
  home.Kstage({"delete", "cluster"});
  EXPECT_FALSE(fs::exists(home.folder()) || fs::exists(fmt::format("/proc/{}/cwd", server)));
  EXPECT_EQ(home.Kubectl({"config", "get-contexts", "-o=name"}), "");
}

TEST(EmbeddedRuntime, RunsARealProgramAsAComponentBesideTheOtherStandIns) {
  const UserHome home;
  home.Kstage({"create", "cluster", "--runtime=embedded", "--nodes=1", "--enable=kube-scheduler"});
  EXPECT_EQ(home.Kstage({"get", "components"}), "kube-apiserver\nkube-scheduler\n");
  home.Kstage({"stop", "cluster"});
  EXPECT_TRUE(home.Kstage({"get", "clusters", "-o=wide"}).contains("0/2     Stopped"));
  home.Kstage({"start", "cluster"});
  home.Kubectl({"apply", "-f", "-"}, std::string(kWebDeployment));
  home.Kubectl({"rollout", "status", "deployment/web"});
  EXPECT_TRUE(
      Eventually([&] { return home.Kubectl({"describe", "pods"}).contains("default-scheduler"); }));
}

TEST(EmbeddedRuntime, RefusesByNameWhatItCannotHonour) {
  const UserHome home;
  for (const std::string flag :
       {"--etcd-port=2379", "--etcd-prefix=/other", "--kube-apiserver-binary=true",
        "--kube-authorization=false", "--kube-admission=false", "--kube-feature-gates=A=true",
        "--kube-runtime-config=api/all=true", "--kube-audit-policy=audit.yaml",
        "--controller-port=10250", "--kube-scheduler-config=scheduler.yaml",
        "--kube-controller-manager-port=10257", "--kube-version=1.30",
        "--components=kube-apiserver", "--enable=etcd", "--disable=metrics-server",
        "--extra-args=kube-apiserver=v=4", "--extra-args=kube-scheduler=v=4"}) {
    const Finished run = home.TryKstage({"create", "cluster", "--runtime=embedded", flag});
    EXPECT_EQ(run.exit_code, 1) << flag;
    EXPECT_TRUE(run.err.contains(flag.substr(0, flag.find('='))) &&
                run.err.contains("by the runtime embedded"))
        << run.err;
  }
  EXPECT_TRUE(home.TryKstage({"create", "cluster", "--no-managed-fields"})
                  .err.contains("only by the runtime embedded"));
  EXPECT_TRUE(home.TryKstage({"create", "cluster", "--runtime=embedded",
                              "--extra-args=kwok-controller=master=x"})
                  .err.contains("unknown flag --master"));
  EXPECT_FALSE(fs::exists(home.folder()));
}

// By name, each object's spec, status and owners. Every owner must be among them, with the right
// UID.
std::string Likeness(const UserHome& home) {
  const Value objects = Json(home.Kubectl({"get", "deploy,rs,pods,games", "-o=json"}))["items"];
  Value likeness;
  for (const Value& object : objects.items()) {
    const ObjectView view(object);
    for (const Value& owner : view.owners()) {
      EXPECT_TRUE(std::ranges::contains(objects.items(), owner["uid"], [](const Value& o) {
        return ObjectView(o).uid();
      })) << view.Describe();
    }
    const Value status = view.status().Without("conditions").Without("observedGeneration");
    likeness =
        likeness.With(view.Describe(), Value::Array({view.spec(), status, view.owners().empty()}));
  }
  return ToYaml(likeness);
}

TEST(EmbeddedRuntime, TradesSnapshotsWithTheRealControlPlane) {
  const std::string rules =
      "{apiVersion: kwok.x-k8s.io/v1alpha1, kind: ClusterExec, metadata: {name: all}, spec: "
      "{execs: [{local: {}}]}}";
  const auto create = [&](const UserHome& home, const std::string& runtime) {
    home.Kstage(
        {"create", "cluster", "--runtime", runtime, "--controller=pod-probe-marker", "-c", "-"},
        rules);
  };
  const auto move = [](const UserHome& from, const UserHome& to) {
    to.Kstage({"snapshot", "restore", "--path=-"}, from.Kstage({"snapshot", "save", "--path=-"}));
    EXPECT_EQ(Likeness(to), Likeness(from));
    EXPECT_EQ(to.Kubectl({"exec", "deployment/web", "--", "echo", "moved"}), "moved\n");
  };
  const auto grow = [](const UserHome& home, int replicas) {
    home.Kubectl({"scale", "deployment/web", fmt::format("--replicas={}", replicas)});
    home.Kubectl({"rollout", "status", "deployment/web"});
  };
  const UserHome first;
  create(first, "embedded");
  first.Kstage({"scale", "node", "--replicas=2"});
  first.Kubectl({"apply", "-f", "-"}, fmt::format("{}---{}", kGameCrd, kWebDeployment));
  first.Kubectl({"apply", "-f", "-"}, std::string(kChess));
  grow(first, 3);

  const UserHome real;
  create(real, "binary");
  EXPECT_EQ(Yaml(Contents(real.folder() / "cluster.yaml"))["formatVersion"], 1);
  move(first, real);
  EXPECT_FALSE(real.Kubectl({"get", "validatingwebhookconfigurations", "-o=yaml"})
                   .contains("kstage.invalid"));
  grow(real, 4);

  const UserHome last;
  create(last, "embedded");
  move(real, last);
  grow(last, 5);
}

TEST(EmbeddedRuntime, RestoreThatIsKilledStillStartsTheControllers) {
  const UserHome home;
  home.Kstage({"create", "cluster", "--runtime=embedded", "--nodes=1"});
  std::string objects;
  for (int i = 0; i < 20'000; ++i)
    objects +=
        fmt::format("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{}}}}}\n", i);
  Subprocess restore(KstageCommand({"snapshot", "restore", "--path=-"}), home.options(objects));
  ASSERT_TRUE(Eventually([&] { return home.TryKubectl({"get", "configmap/c0"}).exit_code == 0; }));
  restore.Signal(SIGKILL);
  restore.Wait();
  // It waits for the lock, which what cleans up holds.
  home.Kstage({"start", "cluster"});
  home.Kubectl({"apply", "-f", "-"}, std::string(kWebDeployment));
  home.Kubectl({"rollout", "status", "deployment/web"});
}

}  // namespace
}  // namespace kstage::testing
