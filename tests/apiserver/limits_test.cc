#include <gtest/gtest.h>

#include "kube/object.h"
#include "real/protobuf.h"
#include "talk.h"
#include "webhook_server.h"

// What the pinned real server cannot judge: our own limits, and WatchList, which its etcd is too
// old for.
namespace kstage::testing {
namespace {

const std::string kMaps = "/api/v1/namespaces/NS/configmaps";
const std::string kWatchList =
    "?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";

class Served : public ::testing::Test {
 protected:
  void AddMaps(int count, size_t size = 1) {
    for (int i = 0; i < count; ++i) {
      Must(server_.cluster().Load(
          Yaml(fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: m{:05}}}}}", i))
              .WithPath({"data", "a"}, std::string(size, 'a'))));
    }
  }
  void AddWebhook(const Value& client_config) {
    const Value hook = Yaml(
        R"({name: a.test.example, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 1,
        rules: [{apiGroups: [''], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE]}]})");
    const Value made =
        t_("POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
           Yaml("{metadata: {name: a}}")
               .With("webhooks", Value::Array({hook.With("clientConfig", client_config)})));
    ASSERT_NE(made["status"], "Failure") << ToJson(made);
  }

  EventLoop loop_;
  InProcessServer server_{loop_, {.watch_history = 10, .served = true}};
  Talk t_{loop_, server_.ConfigFor(), "default"};
};

TEST_F(Served, OnlyHealthNeedsNoCredentials) {
  ClientConfig forged = server_.ConfigFor();
  forged.credential.identity =
      Must(Must(CertificateAuthority::Create("test")).IssueClient("admin", {"system:masters"}));
  for (const ClientConfig& config : {server_.ConfigFor(""), forged}) {
    Talk stranger(loop_, config, "default");
    for (const char* line : {"GET /healthz", "GET /livez", "GET /readyz?verbose"})
      EXPECT_EQ(stranger.Raw(line).status, 200);
    for (const char* line : {"GET /version", "GET /api", "GET /openapi/v3", "GET /api/v1/secrets",
                             "GET /healthz/../api/v1/secrets"})
      EXPECT_EQ(stranger.Raw(line).body.contains("Unauthorized"),
                !std::string_view(line).contains("healthz"))
          << line;
    EXPECT_EQ(stranger.Raw("POST " + kMaps, std::string(1 << 20, ' ')).status, 401);
  }
}

TEST_F(Served, BodiesAreBounded) {
  const auto post = [&](size_t size) {
    return t_
        .Raw("POST " + kMaps,
             ToJson(Yaml("{metadata: {name: a}}").WithPath({"data", "a"}, std::string(size, 'a'))))
        .status;
  };
  EXPECT_EQ(post(4 << 20), 413);
  EXPECT_EQ(post(2 << 20), 500);
  EXPECT_EQ(post((1 << 20) + 1), 422);
  EXPECT_EQ(post(1 << 19), 201);
}

TEST_F(Served, AWatchListMarksTheEndOfWhatWasThere) {
  AddMaps(6000);
  for (const std::string& type : {std::string("application/json"), kProtobuf}) {
    const std::vector<Value> events =
        t_.Watch("GET " + kMaps + kWatchList, 6001, {{"accept", type}});
    EXPECT_EQ(events[5999]["type"], "ADDED");
    EXPECT_EQ(ObjectView(events[5999]["object"]).name(), "m05999");
    EXPECT_EQ(events[6000]["type"], "BOOKMARK");
    EXPECT_EQ(ObjectView(events[6000]["object"]).annotation("k8s.io/initial-events-end"), "true");
    EXPECT_EQ(ObjectView(events[6000]["object"]).resource_version(),
              ObjectView(events[5999]["object"]).resource_version());
  }
  EXPECT_EQ(t_("GET " + kMaps + "?watch=1&sendInitialEvents=true")["code"], 422);
}

TEST_F(Served, AQuietWatchGetsABookmarkBeforeItsTimeIsUp) {
  const Value other = t_("POST /api/v1/namespaces/NS/secrets", "{metadata: {name: a}}");
  const Value event = t_.Watch(
      "GET " + kMaps + "?watch=1&resourceVersion=1&allowWatchBookmarks=true&timeoutSeconds=1",
      1)[0];
  EXPECT_EQ(event["type"], "BOOKMARK");
  EXPECT_EQ(ObjectView(event["object"]).resource_version(), ObjectView(other).resource_version());
}

TEST_F(Served, HistoryIsKeptByTimeAsWellAsByCount) {
  AddMaps(100);
  EXPECT_EQ(
      ObjectView(t_.Watch("GET " + kMaps + "?watch=1&resourceVersion=1", 1)[0]["object"]).name(),
      "m00000");
  server_.cluster().Compact();
  const Value event = t_.Watch("GET " + kMaps + "?watch=1&resourceVersion=1", 1)[0];
  EXPECT_EQ(event["type"], "ERROR");
  EXPECT_EQ(event["object"]["code"], 410);
}

TEST_F(Served, ALongListComesWholeInEitherEncoding) {
  AddMaps(12'000, 500);
  for (const std::string& type : {std::string("application/json"), kProtobuf}) {
    const Value items = t_.Quietly("GET " + kMaps, {}, {{"accept", type}})["items"];
    ASSERT_EQ(items.size(), 12'000);
    for (size_t i = 0; i < items.size(); ++i)
      ASSERT_EQ(ObjectView(items.at(i)).name(), fmt::format("m{:05}", i));
  }
  const Value page = t_.Quietly("GET " + kMaps + "?limit=7000");
  EXPECT_EQ(page["items"].size(), 7000);
  EXPECT_EQ(t_.Quietly(fmt::format("GET {}?continue={}", kMaps,
                                   page["metadata"]["continue"].str()))["items"]
                .size(),
            5000);
}

TEST_F(Served, AWebhookBeyondLoopbackIsNotDialled) {
  AddWebhook(Yaml("{url: 'https://webhook.invalid/a'}"));
  const Value refused = t_("POST " + kMaps, "{metadata: {name: a}}");
  EXPECT_EQ(refused["code"], 500);
  EXPECT_TRUE(refused["message"].str().contains("dials only loopback")) << ToJson(refused);
}

TEST_F(Served, AWebhookBehindSimulatedPodsSaysWhatToDo) {
  t_("POST /api/v1/namespaces/NS/services",
     "{metadata: {name: hook}, spec: {ports: [{port: 443}]}}");
  AddWebhook(Yaml("{service: {namespace: default, name: hook}}"));
  EXPECT_TRUE(
      t_("POST " + kMaps, "{metadata: {name: a}}")["message"].str().contains("`url` on loopback"));
}

TEST_F(Served, AWriteThatWaitedForAWebhookIsCheckedAgainstWhatHappenedMeanwhile) {
  const Value made = t_("POST " + kMaps, "{metadata: {name: a}}");
  int calls = 0;
  const WebhookServer meddler(loop_, [&](std::string_view, const Value&) {
    if (++calls <= 2)
      Must(server_.cluster().Load(made.WithPath({"data", "meddled"}, std::to_string(calls))));
    return Yaml("{allowed: true}");
  });
  AddWebhook(meddler.ClientConfig("a"));
  EXPECT_EQ(t_("PUT " + kMaps + "/a", made.WithPath({"data", "a"}, "b"))["code"], 409);
  EXPECT_EQ(t_("PATCH " + kMaps + "/a", "{data: {a: b}}")["data"], Yaml("{a: b, meddled: '2'}"));
  EXPECT_EQ(calls, 3);
}

TEST_F(Served, APolicyThatIsNotEnforcedGetsAWarning) {
  const HttpResponse made =
      t_.Raw("POST /api/v1/namespaces/NS/resourcequotas", R"({"metadata":{"name":"a"}})");
  EXPECT_EQ(made.status, 201);
  EXPECT_TRUE(FindHeader(made.headers, "warning").contains("not enforced"));
}

TEST_F(Served, SoDoATokenSecretAndARuleThatMayCostTooMuch) {
  const HttpResponse secret = t_.Raw("POST /api/v1/namespaces/NS/secrets",
                                     R"({"type": "kubernetes.io/service-account-token",
      "metadata": {"name": "a", "annotations": {"kubernetes.io/service-account.name": "default"}}})");
  EXPECT_TRUE(FindHeader(secret.headers, "warning").contains("gets no token")) << secret.body;
  const auto warning_for = [&](std::string_view rule) {
    const HttpResponse made =
        t_.Raw("POST /apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All",
               fmt::format(R"({{
      "metadata": {{"name": "costs.example.com"}},
      "spec": {{"group": "example.com", "scope": "Cluster", "names": {{"kind": "Cost", "plural": "costs"}},
        "versions": [{{"name": "v1", "served": true, "storage": true, "schema": {{"openAPIV3Schema": {{
          "type": "object", "properties": {{"spec": {{"type": "array", "items": {{"type": "string"}},
            "x-kubernetes-validations": [{{"rule": "{}"}}]}}}}}}}}}}]}}}})",
                           rule));
    EXPECT_EQ(made.status, 201) << made.body;
    return std::string(FindHeader(made.headers, "warning"));
  };
  EXPECT_EQ(warning_for("size(self) > 0"), "");
  EXPECT_TRUE(warning_for("self.all(a, self.exists_one(b, a == b))").contains("cost"));
}

}  // namespace
}  // namespace kstage::testing
