#include <gtest/gtest.h>

#include "fuzz/targets.h"

namespace kstage::fuzz {
namespace {

class Replay : public ::testing::TestWithParam<Target> {};

// A target ends the process if a property fails.
TEST_P(Replay, SeedsAndPastFindingsKeepTheProperties) {
  const std::vector<std::string> seeds = SeedsOf(GetParam());
  EXPECT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) GetParam().run(seed);
}

INSTANTIATE_TEST_SUITE_P(Of, Replay, ::testing::ValuesIn(AllTargets()),
                         [](const auto& run) { return std::string(run.param.name); });

}  // namespace
}  // namespace kstage::fuzz
