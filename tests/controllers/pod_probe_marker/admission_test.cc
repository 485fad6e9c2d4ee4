#include <gtest/gtest.h>

#include "cli/kstage.h"
#include "controllers/pod_probe_marker/markers.h"
#include "controllers/pod_probe_marker/validation.h"

namespace kstage::testing {
namespace {

TEST(Validation, NamesTheFieldOfEachMistake) {
  EXPECT_EQ(probes::Validate(Marker()), "");
  EXPECT_EQ(
      probes::Validate(MarkerWith("probes/0/probe", "{httpGet: {port: web}, grpc: {port: 1}}")),
      "");
  struct Case {
    const char *path, *value, *field;
  };
  const char* second =
      "{name: b, containerName: c, probe: {exec: {command: [x]}}, podConditionType: game.io/idle}";
  for (const Case& c : std::initializer_list<Case>{
           {"selector", "null", "selector"},
           {"selector", "{}", "selector"},
           {"selector", "{matchExpressions: [{key: a, operator: Is}]}", "selector"},
           {"selector", "{matchLabels: {'a b': c}}", "selector"},
           {"probes", "[]", "probes"},
           {"probes/0/name", "''", "probes[0].name"},
           {"probes/0/name", "'a#b'", "probes[0].name"},
           {"probes/0/name", "InPlaceUpdateReady", "probes[0].name"},
           {"probes/-",
            "{name: idle, containerName: c, probe: {exec: {command: [x]}}, podConditionType: x}",
            "probes[1].name"},
           {"probes/-", "{name: b, containerName: c, probe: {exec: {command: [x]}}}", "probes[1]"},
           {"probes/-", second, "probes[1].podConditionType"},
           {"probes/0/containerName", "''", "probes[0].containerName"},
           {"probes/0/podConditionType", "Game.io/x", "probes[0].podConditionType"},
           {"probes/0/podConditionType", "Ready", "probes[0].podConditionType"},
           {"probes/0/probe", "{grpc: {port: 1}}", "probes[0].probe"},
           {"probes/0/probe/tcpSocket", "{port: 1}", "probes[0].probe"},
           {"probes/0/probe/exec", "{}", "probes[0].probe.exec.command"},
           {"probes/0/probe", "{tcpSocket: {port: 1, host: h}}", "probes[0].probe.tcpSocket.host"},
           {"probes/0/probe", "{tcpSocket: {port: 65536}}", "probes[0].probe.tcpSocket.port"},
           {"probes/0/probe", "{httpGet: {port: '80'}}", "probes[0].probe.httpGet.port"},
           {"probes/0/probe", "{httpGet: {port: 1, scheme: FTP}}",
            "probes[0].probe.httpGet.scheme"},
           {"probes/0/probe", "{httpGet: {port: 1, path: /%z}}", "probes[0].probe.httpGet.path"},
           {"probes/0/probe", "{httpGet: {port: 1, httpHeaders: [{name: a b}]}}",
            "probes[0].probe.httpGet.httpHeaders[0].name"},
           {"probes/0/probe/periodSeconds", "-1", "probes[0].probe.periodSeconds"},
           {"probes/0/markerPolicy/0/state", "Unknown", "probes[0].markerPolicy[0].state"},
           {"probes/0/markerPolicy/0/state", "Failed", "probes[0].markerPolicy[1].state"},
           {"probes/0/markerPolicy/0/labels", "{}", "probes[0].markerPolicy[0]"},
           {"probes/0/markerPolicy/0/labels", "{a: '-10'}", "probes[0].markerPolicy[0].labels"},
           {"probes/0/markerPolicy/0/annotations", "{a/b/c: d}",
            "probes[0].markerPolicy[0].annotations"},
       }) {
    const std::string problems = probes::Validate(MarkerWith(c.path, c.value));
    EXPECT_TRUE(problems.starts_with(fmt::format("spec.{}: ", c.field)) && !problems.contains("; "))
        << c.path << " = " << c.value << " gives: " << problems;
  }
}

TEST(UpstreamSamples, MarkTheirPodsUnchanged) {
  KSTAGE_NEEDS_CORPUS();
  for (const char* sample : {"exec", "http-get", "tcp-socket"}) {
    EmbeddedWorld w;
    w.ApplyFile(Corpus("kruise/crd"));
    w.ApplyFile(Corpus(fmt::format("kruise/samples/{}.yaml", sample)));
    w.Apply(Node("n"));
    w.Apply(Pod(
        "p", "n",
        "{metadata: {labels: {app: probe}}, spec: {containers: [{name: nginx, image: nginx}]}}"));
    w.Start(kWithController);
    EXPECT_TRUE(w.Eventually([&] {
      return w.Get(kPod, "p")["metadata"]["labels"]["nginx"] == "healthy";
    })) << sample;
  }
}

// A real API server, and a `kstage run` that manages no node and serves the webhooks.
class Webhooks : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto arguments = [](std::vector<std::string> own) {
      own.insert(own.end(), {"--controller=pod-probe-marker",
                             "--feature-gates=EnablePodProbeMarkerOnServerless=true"});
      return own;
    };
    w.ApplyFile(folder.Write("crds.yaml", Kstage(arguments({"manifests", "--crds"})).out));
    ASSERT_TRUE(w.Eventually([&] { return w.user().List(probes::kMarkerKind).has_value(); }));
    // It gets in before the webhook does.
    w.Apply(MarkerWith("probes/0/name", "'a#b'").WithPath({"metadata", "name"}, "old"));
    const CertificateAuthority& authority = w.real().plane().authority();
    const TlsIdentity identity = Must(authority.IssueServer({"127.0.0.1"}));
    kstage.emplace(KstageCommand(
        arguments({"run", "--kubeconfig", w.real().kubeconfig(), "--server-address=127.0.0.1:0",
                   "--tls-cert-file", folder.Write("crt", identity.certificate),
                   "--tls-private-key-file", folder.Write("key", identity.key)})));
    ASSERT_TRUE(kstage->WaitForOutput("took the Lease")) << kstage->err();
    const std::string log = kstage->err();
    const size_t start = log.find("127.0.0.1:");
    const Finished printed =
        Kstage(arguments({"manifests", "--webhook-url",
                          "https://" + log.substr(start, log.find('\n', start) - start),
                          "--webhook-ca-file", folder.Write("ca", authority.certificate())}));
    w.real().Kubectl({"apply", "-f", "-"}, printed.out);
  }

  Finished DryRun(const Value& object) {
    return w.real().TryKubectl({"create", "--dry-run=server", "-o=json", "-f", "-"},
                               ToJson(object));
  }

  RealWorld w;
  ScratchFolder folder;
  std::optional<Subprocess> kstage;
};

TEST_F(Webhooks, Scenario14InvalidMarkersAreRefusedWithTheirField) {
  ASSERT_TRUE(w.Eventually([&] { return DryRun(MarkerWith("probes", "[]")).exit_code != 0; }));
  const auto expect_refusal = [&](const Value& marker, std::string_view field) {
    const ApiResult<Value> reply = w.user().Apply(marker);
    ASSERT_FALSE(reply) << field;
    EXPECT_EQ(reply.error().code, 400);
    EXPECT_TRUE(reply.error().message.contains(field)) << reply.error().message;
  };
  expect_refusal(MarkerWith("probes/0/probe", "{tcpSocket: {port: 1, host: h}}"),
                 "spec.probes[0].probe.tcpSocket.host:");
  expect_refusal(MarkerWith("probes/0/name", "'a#b'"), "spec.probes[0].name:");
  expect_refusal(MarkerWith("probes/0/probe/httpGet", "{port: 1}"), "spec.probes[0].probe:");
  expect_refusal(MarkerWith("probes/0/markerPolicy/0/state", "Unknown"),
                 "spec.probes[0].markerPolicy[0].state:");
  expect_refusal(MarkerWith("selector", "{}"), "spec.selector:");
  w.Apply(Marker());
  expect_refusal(MarkerWith("selector/matchLabels/app", "other"),
                 "spec.selector: cannot be changed");

  w.Patch(probes::kMarkerKind, "old", "metadata: {finalizers: [kruise.io/node-pod-probe-cleanup]}");
  w.Delete(probes::kMarkerKind, "old");
  EXPECT_TRUE(w.Eventually([&] { return w.List(probes::kMarkerKind).size() == 1; }));
}

TEST_F(Webhooks, Scenario15AServerlessPodIsMarkedByItsConditions) {
  const Value real_node = w.Apply(Node("real"));
  w.Apply(Node("virtual", R"({metadata: {labels: {type: virtual-kubelet}},
                              status: {conditions: [{type: Ready, status: 'True'}]}})"));
  w.Apply(Marker());
  ASSERT_TRUE(w.Eventually(
      [&] { return DryRun(GamePod("p", "virtual")).out.contains("podprobemarker-list"); }));
  const Value annotations = w.Apply(GamePod("p", "virtual"))["metadata"]["annotations"];
  EXPECT_EQ(annotations["kruise.io/podprobemarker-list"], "m");
  EXPECT_EQ(Json(annotations["kruise.io/podprobe"].str()),
            Value::Array({Marker()["spec"]["probes"].at(0).Without("markerPolicy")}));

  for (const bool passes : {false, true}) {
    w.Patch(kPod, "p",
            fmt::format(R"(status: {{phase: Running, conditions: [
              {{type: Initialized, status: 'True'}}, {{type: game.io/idle, status: '{}'}}]}})",
                        passes ? "True" : "False"),
            "status");
    EXPECT_TRUE(w.Eventually([&] {
      const Value metadata = w.Get(kPod, "p")["metadata"];
      return metadata["labels"]["idle"] == (passes ? "true" : "false") &&
             metadata["annotations"].has("cost") != passes;
    }));
  }
  EXPECT_TRUE(
      w.Eventually([&] { return w.Get(probes::kMarkerKind, "m")["status"]["matchedPods"] == 1; }));
  EXPECT_TRUE(w.List(probes::kNodeProbeKind).empty());
  EXPECT_EQ(w.Get(kNode, "real"), real_node) << "no node was chosen, so none may be simulated";
}

}  // namespace
}  // namespace kstage::testing
