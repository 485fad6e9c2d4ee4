// `kstage envtest`, used as controller-runtime's envtest uses etcd and kube-apiserver.
#include <gtest/gtest.h>

#include <csignal>
#include <map>

#include "base/file.h"
#include "net/certificate_authority.h"
#include "net/reserved_port.h"
#include "real/user_home.h"
#include "served/serving.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

// The variables that a shell has after it has evaluated what the command prints.
std::map<std::string, std::string> Variables(const ScratchFolder& home, Words flags) {
  flags.insert(flags.begin(), "envtest");
  const Finished printed =
      Kstage(flags, {.environment = {{"KSTAGE_HOME", home.path()}}, .folder = home.path()});
  if (printed.exit_code != 0) throw std::runtime_error(printed.err);
  std::map<std::string, std::string> variables;
  for (const char* name :
       {"TEST_ASSET_ETCD", "TEST_ASSET_KUBE_APISERVER", "KUBEBUILDER_ASSETS", "KSTAGE_ENVTEST"})
    variables[name] =
        Subprocess::Run({"sh", "-c", fmt::format("{}printf %s \"${}\"", printed.out, name)}).out;
  return variables;
}

// A running server, started with envtest's flags.
class TestEnvironment {
 public:
  TestEnvironment(const ScratchFolder& home, Words flags, const Words& server_flags = {}) {
    const CertificateAuthority authority = Must(CertificateAuthority::Create("envtest"));
    const TlsIdentity server = Must(authority.IssueServer({"127.0.0.1"}));
    const TlsIdentity admin = Must(authority.IssueClient("admin", {"system:masters"}));
    const auto write = [&](const char* name, const std::string& text) {
      Must(WriteFile(certificates_.path() / name, text));
      return (certificates_.path() / name).string();
    };
    write("apiserver.crt", server.certificate);
    write("apiserver.key", server.key);
    const std::string trusted = write("ca.crt", authority.certificate());
    kubectl_ = {"kubectl", "--server=" + port_.https_url(), "--certificate-authority=" + trusted,
                "--client-certificate=" + write("admin.crt", admin.certificate),
                "--client-key=" + write("admin.key", admin.key)};
    const std::map<std::string, std::string> variables = Variables(home, std::move(flags));
    Words command{variables.at("TEST_ASSET_KUBE_APISERVER"),
                  "--allow-privileged=true",
                  "--authorization-mode=RBAC",
                  "--bind-address=127.0.0.1",
                  "--cert-dir=" + certificates_.path().string(),
                  "--client-ca-file=" + trusted,
                  "--disable-admission-plugins=ServiceAccount",
                  "--etcd-servers=http://127.0.0.1:1",
                  fmt::format("--secure-port={}", port_.number()),
                  "--service-cluster-ip-range=10.0.0.0/24"};
    command.append_range(server_flags);
    process_.emplace(command, SubprocessOptions{.environment = variables});
    if (!Eventually([&] { return Try({"get", "--raw=/healthz"}).out == "ok"; }))
      throw std::runtime_error(process_->err());
  }

  Finished Try(const Words& arguments, std::string input = "") const {
    Words command = kubectl_;
    command.append_range(arguments);
    return Subprocess::Run(command, {.input = std::move(input)});
  }
  std::string Get(const std::string& what, const std::string& path) const {
    return Try({"get", what, "-o=jsonpath=" + path}).out;
  }
  Subprocess& process() { return *process_; }

 private:
  ScratchFolder certificates_;
  ReservedPort port_ = Must(ReservedPort::Reserve());
  Words kubectl_;
  std::optional<Subprocess> process_;
};

TEST(Envtest, EtcdAnswersForHealthAndEndsWhenTold) {
  const ScratchFolder home;
  const auto variables = Variables(home, {});
  for (const char* name : {"TEST_ASSET_ETCD", "TEST_ASSET_KUBE_APISERVER"})
    EXPECT_EQ(Subprocess::Run({variables.at(name), "--help"}).exit_code, 0);
  EXPECT_EQ(variables.at("KUBEBUILDER_ASSETS") + "/etcd", variables.at("TEST_ASSET_ETCD"));
  const ReservedPort port = Must(ReservedPort::Reserve());
  const std::string url = "http://" + port.address();
  Subprocess etcd(
      {variables.at("TEST_ASSET_ETCD"), "--data-dir=absent", "--listen-client-urls=" + url});
  EXPECT_TRUE(Eventually([&] {
    return Subprocess::Run({"kubectl", "--server=" + url, "get", "--raw=/health"})
        .out.contains("true");
  }));
  etcd.Signal(SIGTERM);
  EXPECT_EQ(etcd.Wait(), 0);
}

TEST(Envtest, PlainItIsABareApiServer) {
  const ScratchFolder home;
  TestEnvironment cluster(home, {});
  const Finished pod = cluster.Try({"run", "a", "--image=a"});
  EXPECT_EQ(pod.out + pod.err, "pod/a created\n");
  EXPECT_EQ(cluster.Get("pod/a", "{.status.phase}{.spec.serviceAccountName}{.spec.volumes}"),
            "Pending");
  EXPECT_EQ(cluster.Get("service/kubernetes", "{.spec.clusterIP}"), "10.0.0.1");
  cluster.Try({"create", "service", "clusterip", "a", "--tcp=80"});
  EXPECT_TRUE(cluster.Get("service/a", "{.spec.clusterIP}").starts_with("10.0.0."));
  cluster.Try({"create", "namespace", "a"});
  cluster.Try({"delete", "namespace", "a", "--wait=false"});
  EXPECT_EQ(cluster.Get("namespace/a", "{.status.phase}"), "Terminating");
  cluster.process().Signal(SIGTERM);
  EXPECT_EQ(cluster.process().Wait(), 0);
  EXPECT_EQ(cluster.process().err(), "");
}

TEST(Envtest, TheGarbageCollectorComesAlone) {
  const ScratchFolder home;
  const TestEnvironment cluster(home, {"--enable=garbage-collector"});
  cluster.Try({"create", "namespace", "a"});
  EXPECT_EQ(cluster.Try({"create", "--namespace=a", "-f-"}, std::string(kWebDeployment)).exit_code,
            0);
  EXPECT_EQ(cluster.Try({"get", "replicasets", "-A", "-o=name"}).out, "");
  EXPECT_EQ(cluster.Try({"delete", "namespace", "a"}).exit_code, 0);
  EXPECT_EQ(cluster.Try({"get", "deployments", "-A", "-o=name"}).out, "");
}

TEST(Envtest, WithNodesAndStandInsPodsRunByTheUsersStages) {
  const ScratchFolder home;
  Must(WriteFile(home.path() / "my stages.yaml", Kstage({"packs", "fast"}).out));
  const TestEnvironment cluster(
      home,
      {"--nodes=2", "--enable=kube-scheduler,kube-controller-manager", "-c", "my stages.yaml"});
  cluster.Try({"create", "-f-"}, std::string(kWebDeployment));
  EXPECT_EQ(cluster.Try({"rollout", "status", "deployment/web"}).exit_code, 0);
}

TEST(Envtest, AFlagThatIsNotHonouredIsNamedToTheClient) {
  const ScratchFolder home;
  TestEnvironment cluster(
      home, {},
      {"--feature-gates=ImageVolume=true", "--disable-admission-plugins=Priority", "--v=4"});
  for (const std::string& said :
       {cluster.Try({"create", "configmap", "a"}).err, cluster.process().err()}) {
    EXPECT_TRUE(said.contains("does not honour --feature-gates=ImageVolume=true")) << said;
    EXPECT_TRUE(said.contains("does not honour --disable-admission-plugins=Priority")) << said;
    EXPECT_FALSE(said.contains("--v=")) << said;
  }
}

TEST(Envtest, FaultsSpareWhatEnvtestNeedsToStart) {
  const ScratchFolder home;
  TestEnvironment cluster(home, {"--faults=lost-reply", "--fault-rate=1"});
  EXPECT_EQ(cluster.Try({"create", "-f-"}, std::string(kGameCrd)).exit_code, 0);
  EXPECT_EQ(cluster.Try({"create", "configmap", "a"}).exit_code, 1);
  EXPECT_EQ(cluster.Get("configmap/a", "{.metadata.name}"), "a");
  EXPECT_TRUE(cluster.process().err().contains("fault lost-reply: create configmaps default/a"));
}

TEST(Envtest, MistakesAreReportedBeforeAnyVariableIsPrinted) {
  const ScratchFolder home;
  for (const char* flag : {"--enable=kubelet", "--pack=absent", "--config=absent.yaml",
                           "--config=-", "--faults=crash", "--faults=slow"}) {
    const Finished run = Kstage({"envtest", flag}, {.environment = {{"KSTAGE_HOME", home.path()}}});
    EXPECT_NE(run.exit_code, 0) << flag;
    EXPECT_EQ(run.out, "") << flag;
    EXPECT_TRUE(run.err.contains("error")) << flag;
  }
  const Finished exposed = Subprocess::Run({Variables(home, {}).at("TEST_ASSET_KUBE_APISERVER"),
                                            "--secure-port=1", "--bind-address=0.0.0.0"});
  EXPECT_EQ(exposed.exit_code, 1);
  EXPECT_TRUE(exposed.err.contains("only on 127.0.0.1")) << exposed.err;
}

}  // namespace
}  // namespace kstage::testing
