// Makes test cases of all the Scenarios in the repository, as they are when it starts:
//   embedded/FOLDER.NAME   faults/FOLDER.NAME   real/FOLDER.NAME   served/FOLDER.NAME
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <tuple>

#include "base/log.h"
#include "engine/document_loader.h"
#include "real/connected_user.h"
#include "real/real_cluster.h"
#include "real/user_home.h"
#include "scenario/runner.h"
#include "scenario/scenario_files.h"

namespace kstage::testing {
namespace {

// Its value lists paths in the corpus, with commas. The Scenario also runs with those as -c.
constexpr std::string_view kAlsoWithCorpus = "kstage.dev/also-with-corpus";

uint64_t FaultSeeds() {
  const char* text = std::getenv("KSTAGE_FAULT_SEEDS");
  uint64_t seeds = 0;
  return text != nullptr && absl::SimpleAtoi(text, &seeds) && seeds > 0 ? seeds : 5;
}

// One cluster with the real scheduler and controller manager for all, started by the first that
// needs it.
class RealPlane final : public ::testing::Environment {
 public:
  enum class Server { kReal, kServed };

  explicit RealPlane(Server server) : server_(server) {}

  RealRunner& runner() {
    if (!runner_ && server_ == Server::kReal) StartReal();
    if (!runner_) StartServed();
    return *runner_;
  }

  void TearDown() override {
    runner_.reset();
    cluster_.reset();
    user_.reset();
    home_.reset();
  }

 private:
  // A silent node is noticed after two missed renewals of its Lease, rather than five.
  static std::vector<std::string> Impatient() {
    return {"--node-monitor-grace-period=25s", "--node-monitor-period=1s",
            "--horizontal-pod-autoscaler-sync-period=1s"};
  }

  void StartReal() {
    cluster_.emplace(
        ControlPlaneOptions{.controller_manager = true,
                            .scheduler = true,
                            .extra_flags = {{PlaneComponent::kControllerManager, Impatient()}}});
    runner_.emplace(cluster_->executor(), cluster_->cluster());
  }

  // The runner brings its own kubelet.
  void StartServed() {
    std::vector<std::string> words{"create", "cluster", "--runtime=embedded",
                                   "--disable=kwok-controller",
                                   "--enable=kube-scheduler,kube-controller-manager"};
    for (const std::string& flag : Impatient())
      words.push_back("--extra-args=kube-controller-manager=" + flag);
    home_.emplace().Kstage(words);
    user_.emplace(home_->kubeconfig());
    runner_.emplace(user_->loop, user_->cluster);
  }

  Server server_;
  std::optional<RealCluster> cluster_;
  std::optional<UserHome> home_;
  std::optional<ConnectedUser> user_;
  std::optional<RealRunner> runner_;
};

class ScenarioTest : public ::testing::Test {
 public:
  explicit ScenarioTest(std::function<void()> body) : body_(std::move(body)) {}

  void TestBody() override {
    std::string log;
    SetLogSink([&](LogLevel, std::string_view line) { log += std::string(line) + "\n"; });
    body_();
    if (HasFailure() && !log.empty()) fmt::print("The engine logged:\n{}", log);
  }
  void TearDown() override { SetLogSink(nullptr); }

 private:
  std::function<void()> body_;
};

void Register(const std::string& suite, std::string name, const Location& place,
              const std::function<void()>& body) {
  // --gtest_filter takes a dash for "but not".
  std::ranges::replace(name, '-', '_');
  ::testing::RegisterTest(suite.c_str(), name.c_str(), nullptr, nullptr, place.file.c_str(),
                          place.line, [body]() -> ScenarioTest* { return new ScenarioTest(body); });
}

void RunAt(Venue venue, Scenario scenario, RealPlane& plane) {
  if (venue == Venue::kEmbedded) {
    const Outcome outcome = RunEmbedded(scenario);
    ASSERT_TRUE(outcome.passed()) << outcome.report;
    for (const Diagnostic& warning : outcome.warnings) ADD_FAILURE() << warning.Render();
  } else if (venue == Venue::kUnderFaults) {
    for (uint64_t seed = 0; seed < FaultSeeds(); ++seed) {
      const Outcome outcome = RunEmbedded(scenario, {seed, DrawFaults(seed, scenario.kinds)});
      ASSERT_TRUE(outcome.passed()) << outcome.report << "With --faults --seed " << seed;
    }
  } else {
    // Otherwise each wait for metrics would cost 15 s.
    scenario.configuration.runtime.poll_interval = 250ms;
    const Outcome outcome = plane.runner().Run(scenario);
    EXPECT_TRUE(outcome.passed()) << outcome.report;
    const Result<> cleaned = plane.runner().CleanUp();
    EXPECT_TRUE(cleaned) << cleaned.error().message;
  }
}

std::string Rendered(const Diagnostics& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += diagnostic.Render();
  return text;
}

// It is read when it runs, so that a filter for one Scenario does not compile them all.
void ReadAndRun(const Document& document, const std::vector<std::string>& config, Venue venue,
                RealPlane& plane) {
  Diagnostics diagnostics;
  const ConfigurationSources shared{.documents = LoadDocuments(config, diagnostics)};
  std::optional<Scenario> scenario = ReadScenario(document, diagnostics, shared);
  ASSERT_FALSE(HasErrors(diagnostics)) << Rendered(diagnostics);
  RunAt(venue, *std::move(scenario), plane);
}

std::string FolderOf(const Document& document) {
  std::string folder = std::filesystem::path(document.file_name()).parent_path();
  if (folder.starts_with("tests/scenarios/")) folder.erase(0, folder.find('/', 6) + 1);
  std::ranges::replace(folder, '-', '_');
  return folder;
}

void RegisterAt(Venue venue, const std::string& suite, const Document& document,
                const std::vector<std::string>& config, RealPlane& plane) {
  // Its programs may need a compiler. `make test-clients` runs it.
  if (!WhyNotAt(venue, document).empty() || document.value()["spec"].has("programs")) return;
  Register(suite + "/" + FolderOf(document), std::string(document.name()), document.Locate(),
           [=, &plane] { ReadAndRun(document, config, venue, plane); });
}

std::vector<std::string> CorpusConfigOf(const Document& document) {
  std::vector<std::string> paths;
  const Value& listed = ObjectView(document.value()).annotations()[kAlsoWithCorpus];
  for (const std::string_view path :
       absl::StrSplit(listed.str(), absl::ByAnyChar(", \n"), absl::SkipEmpty())) {
    paths.push_back(Corpus(path));
  }
  return paths;
}

void RegisterAll() {
  auto* real = new RealPlane(RealPlane::Server::kReal);
  auto* served = new RealPlane(RealPlane::Server::kServed);
  ::testing::AddGlobalTestEnvironment(real);
  ::testing::AddGlobalTestEnvironment(served);
  Diagnostics diagnostics;
  const std::vector<std::string> roots{"tests/scenarios", "packs", "examples"};
  const std::vector<Document> documents = FindScenarios(roots, diagnostics);
  Register("Scenarios", "AreFoundAndNamedApart", {__FILE__, __LINE__}, [=] {
    EXPECT_EQ(Rendered(diagnostics), "");
    EXPECT_FALSE(documents.empty()) << "run this from the root of the repository";
    std::set<std::string> names;
    for (const Document& document : documents) {
      const std::string name = fmt::format("{}.{}", FolderOf(document), document.name());
      EXPECT_TRUE(names.insert(name).second) << name << " is there twice";
    }
  });
  for (const auto& [venue, suite, plane] :
       {std::tuple(Venue::kEmbedded, "embedded", real),
        std::tuple(Venue::kUnderFaults, "faults", real), std::tuple(Venue::kReal, "real", real),
        std::tuple(Venue::kReal, "served", served)}) {
    for (const Document& document : documents) RegisterAt(venue, suite, document, {}, *plane);
    for (const Document& document : documents) {
      const std::vector<std::string> config = CorpusConfigOf(document);
      if (config.empty() || !HasCorpus() || venue == Venue::kUnderFaults) continue;
      RegisterAt(venue, std::string(suite) + "_corpus", document, config, *plane);
    }
  }
}

}  // namespace
}  // namespace kstage::testing

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  kstage::testing::RegisterAll();
  return RUN_ALL_TESTS();
}
