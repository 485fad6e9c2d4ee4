#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/kstage.h"
#include "controllers/kata_config/api.h"
#include "controllers/kata_config/definition.h"
#include "net/certificate_authority.h"
#include "world/crashes.h"
#include "world/end_state.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

using kata::kConfigKind, kata::kPoolKind;

const KindRef kMachineConfig{kPoolKind.api_version, "MachineConfig"};
const EngineSetup kWithMco{.packs = {"machine-config"}, .controllers = {"kata-config"}};
constexpr std::string_view kOurConfig = "50-enable-sandboxed-containers-extension";

Value Config(std::string_view spec = "{}", std::string_view name = "kata") {
  return Yaml(fmt::format("{{apiVersion: {}, kind: KataConfig, metadata: {{name: {}}}, spec: {}}}",
                          kConfigKind.api_version, name, spec));
}

Value Worker(int number) {
  return Node(fmt::format("w{}", number),
              fmt::format("metadata: {{labels: {{{}: ''}}, annotations: {{{}: 1s}}}}",
                          kata::kWorkerRole, "kstage.dev/reboot-time"));
}

void Populate(EmbeddedWorld& w, int workers) {
  for (const Value& crd : World::Configured(kWithMco).crds) Must(w.cluster().Load(crd));
  for (int i = 0; i < workers; ++i) Must(w.cluster().Load(Worker(i)));
}

// The number of nodes that have kata; -1 while that is in progress.
int64_t Installed(const Value& object) {
  const kata::ConfigView config(object);
  if (config.in_progress().value()["status"] != "False") return -1;
  return config.status()["kataNodes"]["readyNodeCount"].integer();
}

const Accidents kAccidents{.keys = {"generation", "observedGeneration", "message"}};

// Rendered configs that a pool has passed through are left behind, so they depend on timing.
Value Snapshot(EmbeddedWorld& w) {
  std::vector<Value> objects = w.cluster().Objects();
  std::erase_if(objects, [](const Value& object) {
    return ObjectView(object).name().starts_with("rendered-") || object["kind"] == "Event" ||
           object["kind"] == "CustomResourceDefinition";
  });
  return kAccidents.RemovedFrom(Value::Array(objects));
}

// Kata is installed, moved to another node and removed. Returns the state after each.
Value Story(Crash& crash) {
  EmbeddedWorld w;
  Populate(w, 0);
  w.Apply(Worker(0).WithPath({"metadata", "labels", "zone"}, "a"));
  w.Apply(Worker(1).WithPath({"metadata", "labels", "zone"}, "b"));
  w.Apply(Config("{logLevel: debug, kataConfigPoolSelector: {matchLabels: {zone: a}}}"));
  w.Start(kWithMco);
  crash.Arm(w, kWithMco);
  w.RunFor(1min);
  EXPECT_EQ(Installed(w.Get(kConfigKind, "kata")), 1);
  const Value installed = Snapshot(w);
  w.Apply(Config("{kataConfigPoolSelector: {matchLabels: {zone: b}}}"));
  w.RunFor(1min);
  const Value moved = Snapshot(w);
  EXPECT_NE(moved, installed);
  w.Delete(kConfigKind, "kata");
  w.RunFor(1min);
  EXPECT_TRUE(w.List(kConfigKind).empty());
  return Value::Array({installed, moved, Snapshot(w)});
}

TEST(KataConfig, ACrashAtAnyWriteEndsInTheSameState) { ExpectCrashesToChangeNothing(Story, 60); }

TEST(KataConfig, ASettledClusterGetsNoWritesEvenFromANewEngine) {
  EmbeddedWorld w;
  Populate(w, 3);
  w.Apply(Config("{logLevel: debug}"));
  w.Start(kWithMco);
  w.RunFor(1min);
  ASSERT_EQ(Installed(w.Get(kConfigKind, "kata")), 3);
  const int64_t settled = w.connection().writes();
  w.RunFor(8min);
  EXPECT_EQ(w.connection().writes(), settled);

  w.Start(kWithMco);
  w.RunFor(8min);
  EXPECT_EQ(w.connection().writes(), 0);
}

TEST(KataConfig, TheMachineConfigComesBeforeTheLabelsAndThoseBeforeThePool) {
  EmbeddedWorld w;
  Populate(w, 1);
  w.Start(kWithMco);
  w.RunFor(1min);
  std::vector<std::string> order;
  w.cluster().Observe([&](const Value& /*before*/, const Value& after) {
    if (after["kind"] != "KataConfig") order.emplace_back(ObjectView(after).name());
  });
  w.Apply(Config());
  w.RunFor(1min);
  order.resize(3);
  EXPECT_EQ(order, (std::vector<std::string>{std::string(kOurConfig), "w0", "kata-oc"}));
}

TEST(KataConfig, AtFiveThousandNodesAHeartbeatCausesNoReconcile) {
  constexpr int kNodes = 5000;
  EmbeddedWorld w({});
  Populate(w, kNodes);
  w.Apply(
      Yaml(fmt::format("{{apiVersion: {}, kind: MachineConfigPool, metadata: {{name: worker}},"
                       " status: {{machineCount: {}}}}}",
                       kPoolKind.api_version, kNodes)));
  w.Apply(Config());
  w.Start({.controllers = {"kata-config"}});
  w.RunFor(5min);
  ASSERT_EQ(w.Get(kConfigKind, "kata")["status"]["kataNodes"]["waitingToInstall"].size(), kNodes);

  const auto reconciles = [&] {
    return w.Metric(R"(kstage_reconciles_total{controller="KataConfigs"})");
  };
  const double earlier = reconciles();
  w.RunFor(10min);
  EXPECT_EQ(w.Firings("node-heartbeat-with-lease"), kNodes);
  EXPECT_EQ(reconciles(), earlier);
  w.Patch(kNode, "w7",
          "metadata: {annotations: {machineconfiguration.openshift.io/state: Working}}");
  w.RunFor(1s);
  EXPECT_GT(reconciles(), earlier);
}

TEST(KataConfig, TheTransitionTimeMovesOnlyWithTheReason) {
  EmbeddedWorld w;
  Populate(w, 3);
  std::map<std::string, std::set<std::string>> times;
  w.cluster().Observe([&](const Value& /*before*/, const Value& after) {
    const Value& condition = kata::ConfigView(after).in_progress().value();
    if (condition.is_null()) return;
    times[std::string(condition["reason"].str())].emplace(condition["lastTransitionTime"].str());
  });
  w.Apply(Config());
  w.Start(kWithMco);
  w.RunFor(1min);
  EXPECT_EQ(times.size(), 2) << "Installing, and then none";
  EXPECT_EQ(times["Installing"].size(), 1);
  EXPECT_EQ(times[""].size(), 1);
  EXPECT_LT(times["Installing"], times[""]);
}

TEST(KataConfig, UpstreamsSamplesWorkUnderItsCrds) {
  KSTAGE_NEEDS_CORPUS();
  for (const auto& [sample, nodes] :
       {std::pair("kataconfiguration_v1_kataconfig", 2), std::pair("pool-selector", 1)}) {
    EmbeddedWorld w;
    EngineSetup setup = kWithMco;
    setup.paths = {Corpus("kata/crd")};
    w.InstallCrds(World::Configured(setup).crds);
    w.Apply(Worker(0));
    w.Apply(Worker(1).WithPath({"metadata", "labels", "custom-kata1"}, "test"));
    w.ApplyFile(Corpus(fmt::format("kata/samples/{}.yaml", sample)));
    w.Start(setup);
    w.RunFor(1min);
    EXPECT_EQ(Installed(w.Get(kConfigKind, "example-kataconfig")), nodes) << sample;
    w.ApplyFile(Corpus("kata/samples/example-fedora.yaml"));
    w.Delete(kConfigKind, "example-kataconfig");
    w.RunFor(1min);
    EXPECT_EQ(
        kata::ConfigView(w.Get(kConfigKind, "example-kataconfig")).in_progress().value()["reason"],
        "BlockedByExistingKataPods");
  }
}

TEST(MachineConfigPack, NeverExceedsMaxUnavailableUnderFaultsAndCrashes) {
  constexpr int kNodes = 7;
  const auto unavailable = [](const Value& object) {
    const kata::MachineView node(object);
    return node.state() == "Working" || node.current_config() != node.desired_config();
  };
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const int budget = 1 + static_cast<int>(seed % 3);
    EmbeddedWorld w({.lag = {.request = {0s, 1s}, .reply = {0s, 1s}, .watch = {0s, 3s}},
                     .error_rate = 0.1,
                     .lost_reply_rate = 0.2,
                     .watch_drop_rate = 0.1},
                    seed);
    Populate(w, kNodes);
    w.Start(kWithMco);
    w.RunFor(3min);
    w.Patch(kPoolKind, "worker", fmt::format("spec: {{maxUnavailable: {}}}", budget));
    w.RunFor(1min);
    int64_t most = 0;
    w.cluster().Observe([&](const Value& /*before*/, const Value& /*after*/) {
      most = std::max(most, std::ranges::count_if(w.cluster().Objects(kNode), unavailable));
    });
    for (int change = 0; change < 3; ++change) {
      w.Apply(
          Yaml(fmt::format("{{apiVersion: {}, kind: MachineConfig, metadata: {{name: tuning, "
                           "labels: {{{}: worker}}}},"
                           " spec: {{kernelArguments: [a{}]}}}}",
                           kPoolKind.api_version, kata::kConfigRole, change)));
      w.RunFor(std::chrono::seconds(13 + seed));
      w.Start(kWithMco);
    }
    w.RunFor(20min);
    EXPECT_EQ(most, budget) << "seed " << seed;
    const Value pool = w.Get(kPoolKind, "worker");
    EXPECT_EQ(pool["status"]["readyMachineCount"], kNodes) << "seed " << seed;
    EXPECT_EQ(w.Get(kMachineConfig, kata::PoolView(pool).target())["spec"]["kernelArguments"],
              Value::Array({"a2"}));
  }
}

// The words of one line of a table.
std::vector<std::string> Row(const std::string& table, size_t line) {
  const std::vector<std::string> lines = absl::StrSplit(table, '\n');
  return absl::StrSplit(lines.at(line), ' ', absl::SkipEmpty());
}

// A real API server, and `kstage run` with the webhook.
TEST(KataConfig, OnARealServerKubectlShowsTheColumnsAndASecondIsRefused) {
  RealWorld w;
  const ScratchFolder folder;
  const auto arguments = [](std::vector<std::string> own) {
    own.insert(own.end(), {"--controller=kata-config", "--pack=machine-config"});
    return own;
  };
  w.InstallCrds(World::Configured(kWithMco).crds);
  w.Apply(Worker(0));
  w.Apply(Config());
  const CertificateAuthority& authority = w.real().plane().authority();
  const TlsIdentity identity = Must(authority.IssueServer({"127.0.0.1"}));
  Subprocess kstage(
      KstageCommand(arguments({"run", "--kubeconfig", w.real().kubeconfig(), "--manage-all-nodes",
                               "--kata-monitor-image=from-flag", "--server-address=127.0.0.1:0",
                               "--tls-cert-file", folder.Write("crt", identity.certificate),
                               "--tls-private-key-file", folder.Write("key", identity.key)})),
      {.environment = {{"SANDBOXED_CONTAINERS_EXTENSION", "sandboxed-containers"},
                       {"RELATED_IMAGE_KATA_MONITOR", "from-environment"}}});
  ASSERT_TRUE(w.Eventually([&] { return Installed(w.Get(kConfigKind, "kata")) == 1; }))
      << kstage.err();
  EXPECT_EQ(w.Get(kMachineConfig, kOurConfig)["spec"]["extensions"],
            Value::Array({"sandboxed-containers"}));
  EXPECT_EQ(w.List(kDaemonSet).at(0)["spec"]["template"]["spec"]["containers"].at(0)["image"],
            "from-flag");

  const std::string table = w.real().Kubectl({"get", "kataconfig"});
  EXPECT_EQ(Row(table, 0),
            (std::vector<std::string>{"NAME", "INPROGRESS", "COMPLETED", "TOTAL", "AGE"}));
  std::vector<std::string> row = Row(table, 1);
  row.pop_back();
  EXPECT_EQ(row, (std::vector<std::string>{"kata", "False", "1", "1"}));

  const std::string log = kstage.err();
  const size_t start = log.find("127.0.0.1:");
  const Finished printed = Kstage(arguments(
      {"manifests", "--webhook-url", "https://" + log.substr(start, log.find('\n', start) - start),
       "--webhook-ca-file", folder.Write("ca", authority.certificate())}));
  w.real().Kubectl({"apply", "-f", "-"}, printed.out);
  const auto create = [&](std::string_view name) {
    return w.real().TryKubectl({"create", "--dry-run=server", "-f", "-"},
                               ToJson(Config("{}", name)));
  };
  EXPECT_TRUE(w.Eventually([&] { return create("second").err.contains("edit kata"); }));
  w.Delete(kConfigKind, "kata");
  EXPECT_TRUE(w.Eventually([&] { return create("second").exit_code == 0; })) << kstage.err();
}

// Whether the controller's RBAC rules allow this.
bool Allows(std::string_view verb, const std::string& resource, const std::string& name) {
  const Value rules = Yaml(kata::Definition().rules);
  return std::ranges::any_of(rules.items(), [&](const Value& rule) {
    const auto lists = [&](std::string_view field, std::string_view item) {
      return std::ranges::contains(rule[field].items(), Value(item));
    };
    return lists("verbs", verb) && lists("resources", resource) &&
           (!rule.has("resourceNames") || lists("resourceNames", name));
  });
}

TEST(KataConfig, ItsRulesAllowEveryRequestOfAnInstallAndAnUninstall) {
  EmbeddedWorld w;
  Populate(w, 1);
  w.Start(kWithMco);
  w.RunFor(1min);
  // The MCO is another engine from here on.
  const auto mco_client = w.cluster().Connect();
  const Engine mco(w.executor(), *mco_client, World::Configured({.packs = {"machine-config"}}));
  int checked = 0;
  w.refuse = [&](const ApiCall& call) -> std::optional<ApiError> {
    if (call.request == nullptr) return std::nullopt;
    using enum Request::Verb;
    const Request& request = *call.request;
    const std::map<Request::Verb, std::string_view> verbs{
        {kGet, "get"}, {kCreate, "create"}, {kPatch, "patch"}, {kDelete, "delete"}};
    const std::string resource =
        request.resource->plural + (request.subresource.empty() ? "" : "/" + request.subresource);
    EXPECT_TRUE(Allows(verbs.at(request.verb), resource, request.name))
        << verbs.at(request.verb) << " " << resource << " " << request.name;
    ++checked;
    return std::nullopt;
  };
  w.Start({.controllers = {"kata-config"}, .options = "manageSingleNode: none"});
  w.Apply(Config("{logLevel: debug, enablePeerPods: true}"));
  w.RunFor(1min);
  EXPECT_EQ(Installed(w.Get(kConfigKind, "kata")), 1);
  w.Delete(kConfigKind, "kata");
  w.RunFor(1min);
  EXPECT_TRUE(w.List(kConfigKind).empty());
  EXPECT_GT(checked, 20);
}

}  // namespace
}  // namespace kstage::testing
