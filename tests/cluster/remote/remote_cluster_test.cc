#include "cluster/remote/remote_cluster.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>

#include "base/log.h"
#include "cluster/remote/blocking_client.h"

namespace kstage::testing {
namespace {

using Verb = Request::Verb;

class RemoteClusterTest : public ::testing::Test {
 protected:
  Value Create(const std::string& name) { return Must(client_.Send(CreateConfigMap(ns_, name))); }
  Request About(Verb verb, const std::string& name, std::string_view body = "null") const {
    return {.verb = verb, .resource = ConfigMaps(), .ns = ns_, .name = name, .body = Yaml(body)};
  }
  std::string PresentVersion() { return Must(client_.List(query_)).resource_version; }

  RealCluster& real_ = RealCluster::Shared();
  BlockingClient client_{real_.executor(), LoadKubeconfig(real_.kubeconfig())};
  std::string ns_ = real_.NewNamespace();
  Query query_{ConfigMaps(), ns_};
};

TEST_F(RemoteClusterTest, ApiVersionsStartWithCoreAndPutPreferredOnesFirst) {
  const auto versions = Must(Await<ApiResult<std::vector<std::string>>>(
      real_.executor(), [&](const auto& reply) { client_.cluster.ListApiVersions(reply); }));
  EXPECT_EQ(versions.at(0), "v1");
  const auto preferred = std::ranges::find(versions, "autoscaling/v2");
  ASSERT_NE(preferred, versions.end());
  EXPECT_EQ(preferred[1], "autoscaling/v1");
}

TEST_F(RemoteClusterTest, DiscoveryDescribesResourcesAndTheirSubresources) {
  const Resource deployments{"apps/v1", "Deployment", "deployments", true,      true,
                             true,      true,         true,          {"deploy"}};
  EXPECT_TRUE(std::ranges::contains(Must(client_.Discover("apps/v1")), deployments));
  const Resource bindings{"v1", "Binding", "bindings", true, false, false};
  EXPECT_TRUE(std::ranges::contains(Must(client_.Discover("v1")), bindings));
}

TEST_F(RemoteClusterTest, VersionThatIsNotServedHasNoResources) {
  for (const char* version : {"example.test/v1", "apps/v9", "v2", "apps/v1/deployments", ""}) {
    EXPECT_TRUE(Must(client_.Discover(version)).empty()) << version;
  }
}

TEST_F(RemoteClusterTest, GroupWhoseBackendIsDownIsAnError) {
  real_.Kubectl({"create", "-f", "-"}, R"(
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.down.test}
spec: {group: down.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1,
       insecureSkipTLSVerify: true, service: {namespace: default, name: absent}})");
  ApiResult<std::vector<Resource>> found;
  for (const Time limit = real_.executor().Now() + kPatience;
       found && real_.executor().Now() < limit;) {
    found = client_.Discover("down.test/v1");
  }
  real_.Kubectl({"delete", "apiservice", "v1.down.test"});
  ASSERT_FALSE(found);
  EXPECT_EQ(found.error().code, 503);
  EXPECT_TRUE(found.error().message.contains("down.test/v1")) << found.error().message;
}

TEST_F(RemoteClusterTest, EachVerbReachesItsObject) {
  Request update = About(Verb::kUpdate, "a");
  update.body = Create("a").WithPath({"data", "k"}, "1");
  EXPECT_EQ(Must(client_.Send(update))["data"], Yaml("k: '1'"));
  EXPECT_EQ(client_.Send(update).error().reason, "Conflict");
  EXPECT_EQ(client_.Send(CreateConfigMap(ns_, "a")).error().reason, "AlreadyExists");
  EXPECT_EQ(Must(client_.Send(About(Verb::kGet, "a")))["data"], Yaml("k: '1'"));
  EXPECT_EQ(client_.Send(About(Verb::kDelete, "a", "preconditions: {uid: x}")).error().code, 409);
  Must(client_.Send(About(Verb::kDelete, "a")));
  EXPECT_EQ(client_.Send(About(Verb::kGet, "a")).error().code, 404);
}

TEST_F(RemoteClusterTest, EachPatchTypeIsUnderstood) {
  Create("a");
  const auto patch = [&](PatchType type, std::string_view body, bool force = false) {
    Request request = About(Verb::kPatch, "a", body);
    request.patch_type = type;
    request.force = force;
    return client_.Send(request).transform([](const Value& object) { return object["data"]; });
  };
  EXPECT_EQ(Must(patch(PatchType::kMerge, "data: {a: x}")), Yaml("a: x"));
  EXPECT_EQ(Must(patch(PatchType::kStrategic, "data: {$patch: replace, b: x}")), Yaml("b: x"));
  EXPECT_EQ(Must(patch(PatchType::kJson, "[{op: add, path: /data/b, value: z}]")), Yaml("b: z"));
  const std::string_view applied = "{apiVersion: v1, kind: ConfigMap, data: {b: w}}";
  EXPECT_EQ(patch(PatchType::kApply, applied).error().code, 409);
  EXPECT_EQ(Must(patch(PatchType::kApply, applied, true)), Yaml("b: w"));
}

TEST_F(RemoteClusterTest, ManagedFieldsAreDroppedUnlessAskedFor) {
  const std::string before = PresentVersion();
  Request create = CreateConfigMap(ns_, "a");
  create.body = create.body.WithPath({"data", "k"}, "v");
  EXPECT_FALSE(Must(client_.Send(create))["metadata"].has("managedFields"));
  for (const bool keep : {false, true}) {
    Request get = About(Verb::kGet, "a");
    get.keep_managed_fields = query_.keep_managed_fields = keep;
    const auto record = client_.Record(query_, before);
    ASSERT_TRUE(real_.Eventually([&] { return record->Changes() == "+a"; }));
    for (const Value& object : {Must(client_.Send(get)), Must(client_.List(query_)).items.at(0),
                                record->events[0].object}) {
      EXPECT_EQ(object["metadata"]["managedFields"].at(0)["manager"], keep ? "kstage" : Value());
    }
  }
}

TEST_F(RemoteClusterTest, NamesCannotChangeThePathOrTheHeaders) {
  Create("a");
  for (const char* name : {"", ".", "..", "a/status", "../configmaps/a", "%61"}) {
    EXPECT_EQ(client_.Send(About(Verb::kDelete, name)).error().code, 400) << name;
  }
  for (const char* name : {"a?x=1", "a#x", "a b", "a\r\nx: y"}) {
    EXPECT_EQ(client_.Send(About(Verb::kDelete, name)).error().code, 404) << name;
  }
  EXPECT_EQ(client_.List({ConfigMaps(), ns_ + "/secrets"}).error().code, 400);
  EXPECT_EQ(client_.UserInfo("me\r\nimpersonate-group: system:masters").error().code, 400);
  EXPECT_EQ(Must(client_.List(query_)).items.size(), 1U);
}

TEST_F(RemoteClusterTest, PagesCoverOneSnapshotAndItemsHaveTheirKind) {
  for (int i = 0; i < 7; ++i) Create(fmt::format("c{}", i));
  std::vector<Value> items;
  std::string token;
  int pages = 0;
  do {
    const Page page = Must(client_.List(query_, 3, token));
    Create(fmt::format("late{}", pages++));
    items.append_range(page.items);
    token = page.continue_token;
  } while (!token.empty());
  EXPECT_EQ(pages, 3);
  ASSERT_EQ(items.size(), 7U);
  EXPECT_EQ(items[6], Must(client_.Send(About(Verb::kGet, "c6"))));
}

TEST_F(RemoteClusterTest, SelectorsNarrowAList) {
  for (const char* name : {"a", "b", "c"}) Create(name);
  Must(client_.Send(About(Verb::kPatch, "a", "metadata: {labels: {x.y/z: one}}")));
  query_.label_selector = "x.y/z notin (one, two)";
  query_.field_selector = "metadata.name!=b";
  const Page page = Must(client_.List(query_));
  ASSERT_EQ(page.items.size(), 1U);
  EXPECT_EQ(page.items[0]["metadata"]["name"], "c");
}

TEST_F(RemoteClusterTest, WatchResumesFromTheLastVersionSeen) {
  const auto first = client_.Record(query_, PresentVersion());
  const Value created = Create("a");
  ASSERT_TRUE(real_.Eventually([&] { return first->Changes() == "+a"; }));
  first->watch.reset();
  Request grow = About(Verb::kPatch, "a");
  grow.body = Value::Object().WithPath({"data", "k"}, std::string(900'000, 'x'));
  Must(client_.Send(grow));
  Must(client_.Send(About(Verb::kDelete, "a")));
  const auto second =
      client_.Record(query_, std::string(created["metadata"]["resourceVersion"].str()));
  ASSERT_TRUE(real_.Eventually([&] { return second->Changes() == "~a -a"; }));
  EXPECT_EQ(second->events[0].object["data"], grow.body["data"]);
  EXPECT_EQ(first->Changes(), "+a");
  EXPECT_FALSE(first->end);
}

TEST_F(RemoteClusterTest, RequestsPassMoreWatchesThanOneConnectionHolds) {
  const std::string version = PresentVersion();
  std::vector<std::unique_ptr<WatchRecord>> records(300);
  for (auto& record : records) record = client_.Record(query_, version);
  Create("a");
  EXPECT_TRUE(real_.Eventually([&] {
    return std::ranges::all_of(records, [](const auto& r) { return r->Changes() == "+a"; });
  }));
}

TEST_F(RemoteClusterTest, ManyRequestsAtOnceShareOneConnection) {
  const ClientConfig config = LoadKubeconfig(real_.kubeconfig());
  HttpClient http(
      real_.executor(),
      {config.server, Must(TlsContext::ForClient(config.trust, config.credential.identity))});
  constexpr int kRequests = 1500;
  int answered = 0;
  for (int i = 0; i < kRequests; ++i) {
    const std::string name = fmt::format("n{}", i);
    http.Send({.target = "/api/v1/nodes/" + name}, [&, name](Result<HttpResponse> response) {
      EXPECT_EQ(Json(Must(std::move(response)).body)["details"]["name"], name);
      ++answered;
    });
  }
  ASSERT_TRUE(real_.Eventually([&] { return answered == kRequests; }));
  EXPECT_EQ(http.connections_opened(), 1U);
}

TEST_F(RemoteClusterTest, ServerWarningIsLoggedOnce) {
  Create("a");
  std::vector<std::string> lines;
  SetLogSink([&](LogLevel, std::string_view line) { lines.emplace_back(line); });
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(client_.Send(About(Verb::kPatch, "a", "dta: {}")));
  SetLogSink(nullptr);
  EXPECT_EQ(lines, std::vector<std::string>{"the API server warns: unknown field \"dta\""});
}

TEST_F(RemoteClusterTest, KubectlProxyServesPlainHttpUnderAPrefix) {
  const ReservedPort port = Must(ReservedPort::Reserve());
  Subprocess proxy({"kubectl", "--kubeconfig", real_.kubeconfig(), "proxy", "--api-prefix=/k8s/",
                    fmt::format("--port={}", port.number())});
  ASSERT_TRUE(proxy.WaitForOutput("Starting to serve")) << proxy.err();
  BlockingClient plain(real_.executor(),
                       {.server = Must(Url::Parse("http://" + port.address() + "/k8s/"))});
  const auto record = plain.Record(query_, PresentVersion());
  int created = 0;
  for (int i = 0; i < 100; ++i) {
    plain.cluster.Send(CreateConfigMap(ns_, fmt::format("c{}", i)),
                       [&](const ApiResult<Value>& reply) { created += reply.has_value(); });
  }
  EXPECT_TRUE(real_.Eventually(
      [&] { return created == 100 && std::ranges::count(record->Changes(), '+') == 100; }));
  EXPECT_EQ(Must(plain.List(query_)).items.size(), 100U);
}

TEST(RemoteClusterOutage, RestartedServerIsReachedAgainAndHasForgottenOldVersions) {
  RealCluster real;
  BlockingClient client(real.executor(), LoadKubeconfig(real.kubeconfig()));
  const auto record = client.Record({ConfigMaps(), "default"}, "");
  Must(client.Send(CreateConfigMap("default", "kept")));
  ASSERT_TRUE(real.Eventually([&] { return record->Changes() == "+kept"; }));

  real.plane().Kill(PlaneComponent::kApiServer);
  ASSERT_TRUE(real.Eventually([&] { return record->end.has_value(); }));
  EXPECT_TRUE(record->end->error().transient());
  EXPECT_EQ(client.WhoAmI(), "cannot reach " + real.plane().server() + ": connection refused");

  Must(real.plane().Restart(PlaneComponent::kApiServer));
  EXPECT_EQ(Must(client.List({ConfigMaps(), "default"})).items.size(), 1U);
  const auto stale = client.Record({ConfigMaps(), "default"}, "2");
  ASSERT_TRUE(real.Eventually([&] { return stale->end.has_value(); }));
  EXPECT_EQ(stale->end->error().code, 410);
  EXPECT_EQ(stale->end->error().reason, "Expired");
}

TEST(RemoteClusterOutage, GoawayNeitherLosesNorRepeatsAWrite) {
  RealCluster real({.extra_flags = {{PlaneComponent::kApiServer, {"--goaway-chance=0.02"}}}});
  BlockingClient client(real.executor(), LoadKubeconfig(real.kubeconfig()));
  const auto record = client.Record({ConfigMaps(), "default"}, "");
  constexpr int kWrites = 1000;
  int sent = 0;
  int answered = 0;
  const std::function<void()> send_next = [&] {
    if (sent == kWrites) return;
    client.cluster.Send(CreateConfigMap("default", fmt::format("c{}", sent++)),
                        [&](const ApiResult<Value>& reply) {
                          EXPECT_TRUE(reply) << reply.error().message;
                          ++answered;
                          send_next();
                        });
  };
  for (int i = 0; i < 16; ++i) send_next();
  EXPECT_TRUE(real.Eventually([&] { return answered == kWrites; }));
  EXPECT_EQ(Must(client.List({ConfigMaps(), "default"})).items.size(), size_t{kWrites});
  EXPECT_TRUE(!record->end || record->end->has_value()) << record->end->error().message;
}

TEST(RemoteClusterOutage, SilentStallIsNoticedByPings) {
  RealCluster& real = RealCluster::Shared();
  ClientConfig config = LoadKubeconfig(real.kubeconfig());
  config.limits.ping_interval = 1s;
  BlockingClient client(real.executor(), config);
  const std::string ns = real.NewNamespace();
  const auto record = client.Record({ConfigMaps(), ns}, "");
  Must(client.Send(CreateConfigMap(ns, "a")));
  ASSERT_TRUE(real.Eventually([&] { return record->Changes() == "+a"; }));

  const pid_t server = real.plane().pid(PlaneComponent::kApiServer).value();
  kill(server, SIGSTOP);
  const bool ended = real.Eventually([&] { return record->end.has_value(); });
  kill(server, SIGCONT);
  ASSERT_TRUE(ended);
  EXPECT_TRUE(record->end->error().message.contains("stalled")) << record->end->error().message;
  EXPECT_EQ(client.WhoAmI(), "admin");
}

}  // namespace
}  // namespace kstage::testing
