// The gateway and `kstage faults`, before a real API server and a served one.
#include <gtest/gtest.h>

#include <csignal>

#include "gateway/gateway.h"
#include "gateway/processes.h"
#include "real/real_cluster.h"
#include "real/user_home.h"
#include "served/serving.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

Words Faults(const std::string& kubeconfig, const Words& flags, const std::string& script) {
  Words words{"faults", "--kubeconfig", kubeconfig};
  words.append_range(flags);
  words.insert(words.end(), {"--", "sh", "-c", script});
  return KstageCommand(words);
}

// Every request that may get this fault gets it.
Finished Always(const std::string& fault, const std::string& only, const std::string& script) {
  return Subprocess::Run(Faults(RealCluster::Shared().kubeconfig(),
                                {"--faults", fault, "--only", only, "--fault-rate=1"}, script));
}

std::unique_ptr<HttpClient> ClientOf(EventLoop& loop, const ClientConfig& config) {
  return std::make_unique<HttpClient>(
      loop, Route{.server = config.server,
                  .tls = Must(TlsContext::ForClient(config.trust, config.credential.identity))});
}

HttpResponse Ask(EventLoop& loop, const ClientConfig& config, const HttpRequest& request) {
  const auto client = ClientOf(loop, config);
  return Must(
      Await<Result<HttpResponse>>(loop, [&](const auto& reply) { client->Send(request, reply); }));
}

TEST(Gateway, WithoutFaultsItChangesNoAnswer) {
  RealCluster& real = RealCluster::Shared();
  const std::string ns = real.NewNamespace();
  const std::string maps = fmt::format("/api/v1/namespaces/{}/configmaps", ns);
  // Large enough to be compressed.
  real.Kubectl(
      {"create", "-n", ns, "-f-"},
      fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{a: {}}}}}",
                  std::string(200'000, 'x'))
          .insert(0, "---\n"));
  const ClientConfig direct = LoadKubeconfig(real.kubeconfig());
  const auto gateway =
      Must(gateway::Gateway::Open(real.executor(), direct, gateway::Odds{.rate = 0}, {}));
  const ClientConfig through = LoadKubeconfig(Must(gateway->Admit("")));
  const HttpHeaders protobuf{{"accept", "application/vnd.kubernetes.protobuf"}};
  const HttpHeaders merge{{"content-type", "application/merge-patch+json"}};
  for (const HttpRequest& request : std::vector<HttpRequest>{
           {"GET", "/version"},
           {"GET", "/readyz"},
           {"GET", "/openapi/v3/api/v1", {{"accept", "application/json"}}},
           {"GET", maps + "/a", protobuf},
           {"GET", maps + "/a", {{"accept", "application/yaml"}}},
           {"GET", maps + "/a", {{"accept-encoding", "gzip"}}},
           {"GET", maps + "/a", {{"impersonate-user", "nobody"}}},
           {"GET", maps + "/absent"},
           {"GET", maps + "?watch=true&timeoutSeconds=1&fieldSelector=metadata.name%3Da", protobuf},
           {"GET", maps + "?watch=true&labelSelector=%21%21"},
           {"PATCH", maps + "/a?fieldManager=a", merge, R"({"unknown": 1})"},
           {"PATCH", maps + "/a", merge, "{"},
           {"POST", maps, {{"content-type", "application/json"}}, R"({"metadata": {"name": "a"}})"},
           {"POST", maps, {{"content-type", "text/plain"}}, std::string("\0\xff", 2)},
       }) {
    SCOPED_TRACE(request.method + " " + request.target);
    HttpResponse expected = Ask(real.executor(), direct, request);
    HttpResponse got = Ask(real.executor(), through, request);
    EXPECT_EQ(got.status, expected.status);
    EXPECT_TRUE(got.body == expected.body) << got.body.substr(0, 300);
    for (HttpResponse* response : {&expected, &got}) {
      std::erase_if(response->headers, [](const auto& header) {
        return header.first == "date" || header.first == "audit-id" ||
               header.first == "content-length";
      });
      std::ranges::sort(response->headers);
    }
    EXPECT_EQ(got.headers, expected.headers);
  }
}

TEST(Gateway, AWatchOutlastsTheTimeThatARequestMayTake) {
  RealCluster& real = RealCluster::Shared();
  ClientConfig impatient = LoadKubeconfig(real.kubeconfig());
  impatient.limits.request_timeout = 3s;
  const auto gateway = Must(gateway::Gateway::Open(real.executor(), impatient, {}, {}));
  // It would throw if the watch broke off.
  const HttpResponse watched = Ask(real.executor(), LoadKubeconfig(Must(gateway->Admit(""))),
                                   {"GET", "/api/v1/namespaces?watch=true&timeoutSeconds=5"});
  EXPECT_EQ(watched.status, 200);
  EXPECT_TRUE(watched.body.contains("kube-system"));
}

TEST(Gateway, ACallerWithoutItsKeyGets401) {
  RealCluster& real = RealCluster::Shared();
  const ClientConfig direct = LoadKubeconfig(real.kubeconfig());
  const auto gateway = Must(gateway::Gateway::Open(real.executor(), direct, {}, {}));
  const std::filesystem::path file = Must(gateway->Admit(""));
  using std::filesystem::perms;
  EXPECT_EQ(status(file).permissions(), perms::owner_read | perms::owner_write);
  EXPECT_EQ(status(file.parent_path()).permissions(), perms::owner_all);
  ClientConfig stranger = LoadKubeconfig(file);
  EXPECT_EQ(stranger.server.address.host, "127.0.0.1");
  // Not even the cluster's own administrator.
  for (const TlsIdentity& identity : {TlsIdentity(), direct.credential.identity}) {
    stranger.credential.identity = identity;
    for (const char* path : {"/api/v1/secrets", "/healthz"})
      EXPECT_EQ(
          Ask(real.executor(), stranger, {"GET", path, {{"authorization", "Bearer x"}}}).status,
          401);
  }
}

TEST(FaultsCommand, AnErrorHasNoEffectAndALostReplyHas) {
  RealCluster& real = RealCluster::Shared();
  const std::string ns = real.NewNamespace();
  // kubectl tries again after a 429, and so fails with another error.
  const Finished refused =
      Always("error", "create/configmaps", "kubectl create configmap a -n " + ns);
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_TRUE(refused.err.contains(
      fmt::format("fault error: create configmaps {}/a (attempt 1): it gets", ns)))
      << refused.err;
  const Finished lost =
      Always("lost-reply", "create/configmaps", "kubectl create configmap b -n " + ns);
  EXPECT_EQ(lost.exit_code, 1) << lost.err;
  EXPECT_EQ(real.Kubectl({"get", "configmaps", "-n", ns, "-o=name"}), "configmap/b\n");
}

TEST(FaultsCommand, AConflictIsTheServersOwnAndLeavesNoTrace) {
  RealCluster& real = RealCluster::Shared();
  const std::string ns = real.NewNamespace();
  real.Kubectl({"create", "configmap", "a", "-n", ns, "--from-literal=colour=red"});
  const auto stored = [&] {
    return Json(real.Kubectl({"get", "configmap/a", "-n", ns, "-o=json", "--show-managed-fields"}))
        .WithoutPath({"metadata", "resourceVersion"});
  };
  const Value before = stored();
  const Finished run = Always(
      "conflict", "*/configmaps",
      fmt::format("kubectl get configmap a -n {} -o yaml | sed s/red/blue/ | kubectl replace -f -",
                  ns));
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(run.err.contains("the object has been modified")) << run.err;
  EXPECT_EQ(stored(), before);
  // No real server answers a patch without a version so.
  EXPECT_EQ(Always("conflict", "*/configmaps", "kubectl label configmap a b=c -n " + ns).exit_code,
            0);
}

TEST(FaultsCommand, AWatchThatWouldLastEnds) {
  const Finished run =
      Always("watch", "watch/namespaces", "kubectl get --raw '/api/v1/namespaces?watch=true'");
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_TRUE(run.err.contains("fault watch: watch namespaces (attempt 1)")) << run.err;
  EXPECT_FALSE(run.out.contains("ADDED"));
}

TEST(FaultsCommand, ACrashKillsTheCommandAndStartsItAgain) {
  RealCluster& real = RealCluster::Shared();
  const std::string ns = real.NewNamespace();
  const Finished run = Always("crash", "create/configmaps",
                              fmt::format("echo began; kubectl get configmap a -n {0} && exit 7; "
                                          "kubectl create configmap a -n {0}; echo survived",
                                          ns));
  EXPECT_EQ(run.exit_code, 7) << run.err;
  EXPECT_TRUE(run.out.starts_with("began\nbegan\n")) << run.out;
  EXPECT_FALSE(run.out.contains("survived"));
}

TEST(FaultsCommand, UpgradedStreamsPassUntouched) {
  const Serving serving({"--nodes=1", "-c", "-"},
                        "---\n{apiVersion: kwok.x-k8s.io/v1alpha1, kind: ClusterExec, metadata: "
                        "{name: all}, spec: {execs: [{local: {}}]}}");
  serving.Kubectl({"run", "a", "--image=a"});
  serving.Kubectl({"wait", "pod/a", "--for=condition=Ready"});
  const std::string text(3'000'000, 'a');
  for (const char* websockets : {"true", "false"}) {
    const Finished run = Subprocess::Run(
        Faults(serving.kubeconfig(), {"--fault-rate=1", "--only=*/pods/exec"},
               "kubectl exec -i a -- sh -c 'tr a b; exit 4'"),
        {.input = text, .environment = {{"KUBECTL_REMOTE_COMMAND_WEBSOCKETS", websockets}}});
    EXPECT_EQ(run.exit_code, 4) << run.err;
    EXPECT_TRUE(run.out == std::string(text.size(), 'b')) << run.out.size();
  }
}

TEST(FaultsCommand, SaysSoIfItHasTestedNothing) {
  EXPECT_TRUE(
      Always("error", "*/pods", "true").err.contains("no request came through the gateway"));
  EXPECT_TRUE(
      Always("error", "*/pod", "kubectl get pods").err.contains("--only */pod matched no request"));
}

TEST(FaultsCommand, NothingOutlivesIt) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    const ScratchFolder temporary;
    Subprocess run(Faults(RealCluster::Shared().kubeconfig(), {}, "sleep 1000 & echo $!; wait"),
                   {.environment = {{"TMPDIR", temporary.path()}}});
    ASSERT_TRUE(run.WaitForOutput("\n"));
    run.Signal(signal);
    EXPECT_EQ(run.Wait(), 128 + signal);
    EXPECT_TRUE(Eventually([&] { return HasEnded(run.out()) && is_empty(temporary.path()); }))
        << signal;
  }
}

TEST(FaultsCommand, BadInputGetsOneMessageAndNothingRuns) {
  const std::string kubeconfig = RealCluster::Shared().kubeconfig();
  for (const auto& [flag, message] : std::vector<std::pair<std::string, std::string>>{
           {"--faults=lost-replies", R"(there is no fault "lost-replies")"},
           {"--faults=", "--faults is empty"},
           {"--fault-rate=10", "from 0 to 1"},
           {"--fault-rate=nan", "from 0 to 1"},
           {"--only=pods", "is not VERB/RESOURCE"},
           {"--only=put/pods", "is no verb"},
           {"--context=", "--context is empty"}}) {
    const Finished run = Subprocess::Run(Faults(kubeconfig, {flag}, "echo ran"));
    EXPECT_EQ(run.exit_code, 2) << flag;
    EXPECT_EQ(run.out, "");
    EXPECT_TRUE(run.err.contains(message) && std::ranges::count(run.err, '\n') == 1) << run.err;
  }
  const Finished missing = Kstage({"faults", "--kubeconfig", kubeconfig, "--", "./absent"});
  EXPECT_EQ(missing.exit_code, 1);
  EXPECT_EQ(missing.err, "error: cannot run ./absent: no such file or directory\n");
  EXPECT_EQ(Kstage({"faults", "--kubeconfig", kubeconfig}).exit_code, 2);
}

}  // namespace
}  // namespace kstage::testing
