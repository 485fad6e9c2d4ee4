// examples/operator, which `make test-clients` has built: its envtest suite, and its bugs.
#include <gtest/gtest.h>

#include <tuple>

#include "real/real_cluster.h"
#include "served/serving.h"

namespace kstage::testing {
namespace {

const std::filesystem::path kExample = std::filesystem::absolute("examples/operator");

Finished TestWith(const std::string& bug, bool on_real_cluster, const Words& flags) {
  Words words{"test", kExample / "scenario.yaml"};
  words.append_range(flags);
  std::optional<RealCluster> real;
  if (on_real_cluster) {
    real.emplace(ControlPlaneOptions{.controller_manager = true, .scheduler = true});
    words.push_back("--kubeconfig=" + real->kubeconfig());
  }
  const ScratchFolder plans;
  Subprocess run(KstageCommand(words), {.environment = {{"BUG", bug}}, .folder = plans.path()});
  const int exit_code = run.Wait(1h).value_or(-1);
  fmt::print("{}", run.out());
  return {exit_code, run.out(), run.err()};
}

TEST(Operator, PassesItsEnvtestSuiteOnKstageAndOnTheRealServers) {
  const ScratchFolder home;
  for (const char* setup :
       {R"sh(eval "$("$0" envtest)" )sh",
        R"sh(export KUBEBUILDER_ASSETS="$(dirname "$(command -v etcd)")" )sh"}) {
    const Finished run = Subprocess::Run(
        {"sh", "-c", fmt::format("{} && bin/suite -test.v", setup), KstageCommand({})[0]},
        {.environment = {{"KSTAGE_HOME", home.path()}}, .folder = kExample});
    EXPECT_EQ(run.exit_code, 0) << run.out;
    EXPECT_TRUE(run.out.contains("--- PASS: TestTheCatalogEntryGoesWithItsReport")) << run.out;
    fmt::print("{}", run.err);
  }
}

class Sound : public ::testing::TestWithParam<bool> {};

TEST_P(Sound, PassesAHundredSeedsAndEveryCrashPoint) {
  EXPECT_EQ(TestWith("", GetParam(), {"--faults", "--repeat=100"}).exit_code, 0);
  EXPECT_EQ(TestWith("", GetParam(), {"--crash-points"}).exit_code, 0);
}

INSTANTIATE_TEST_SUITE_P(Operator, Sound, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "real" : "embedded"; });

class Bug : public ::testing::TestWithParam<std::tuple<std::string, bool>> {};

TEST_P(Bug, ShowsOnlyUnderFaultsAndIsCutDownToThreeAtMost) {
  const auto& [bug, real] = GetParam();
  EXPECT_EQ(TestWith(bug, real, {}).exit_code, 0);
  Finished run = TestWith(bug, real, {"--faults", "--repeat=20"});
  if (run.exit_code == 0) run = TestWith(bug, real, {"--crash-points"});
  ASSERT_EQ(run.exit_code, 1) << run.err;
  const size_t cause = run.out.find("  With only th");
  ASSERT_NE(cause, std::string::npos);
  const std::string lines = run.out.substr(cause, run.out.find("  To play") - cause);
  EXPECT_LE(std::ranges::count(lines, '\n') - 1, 3);
  EXPECT_FALSE(lines.contains("failed in 0 of"));
}

INSTANTIATE_TEST_SUITE_P(Operator, Bug,
                         ::testing::Combine(::testing::Values("duplicate-child", "late-finalizer",
                                                              "swallowed-conflict", "stale-cache",
                                                              "passing-state"),
                                            ::testing::Bool()),
                         [](const auto& test) {
                           std::string name = std::get<0>(test.param) +
                                              (std::get<1>(test.param) ? "_real" : "_embedded");
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace kstage::testing
