// Large sets, whose readers sleep through most changes.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/random.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

const std::string kTurns = R"(kstage_reconciles_total{controller="stages of v1 Secret"})";

// Two Stages that keep a Secret's label `verdict` equal to a condition on the ConfigMaps of its
// group.
std::string Judges(std::string_view condition, std::string_view of_pair = "true") {
  std::string text;
  for (const bool verdict : {true, false}) {
    text += StageText(fmt::format("say-{}", verdict), "Secret",
                      fmt::format(R"yaml(
      variables: [{{name: limit, expression: int(target.metadata.labels.limit)}}]
      selector:
        matchCEL:
        - expression: "self.metadata.labels.verdict != '{0}' && ({1}) == {0}"
        matchExtraResources:
        - name: group
          resourceRef: {{kind: ConfigMap}}
          count: {{min: 0}}
          selector:
            matchCEL:
            - expression: self.data.group == target.metadata.labels.group && {2}
      steps: [{{patch: {{template: 'metadata: {{labels: {{verdict: "{0}"}}}}'}}}}])yaml",
                                  verdict, condition, of_pair));
  }
  return text;
}

Value Judged(int limit) {
  return Yaml(
      fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: s{0}, "
                  "labels: {{group: g, limit: '{0}', verdict: none}}}}}}",
                  limit));
}

Value Member(int64_t i, std::string_view group, int64_t level, int64_t noise) {
  return ConfigMap(
      fmt::format("c{}", i),
      fmt::format("data: {{group: {}, level: '{}', noise: '{}'}}", group, level, noise));
}

struct Aggregate {
  const char* name;
  const char* condition;
  const char* of_pair;
  // Of the members' levels, each 0 or 1.
  bool (*holds)(int64_t members, int64_t sum, int64_t limit);
};

class Crowds : public ::testing::TestWithParam<Aggregate> {};

INSTANTIATE_TEST_SUITE_P(
    Each, Crowds,
    ::testing::Values(
        Aggregate{"Below", "size(extra.group) < vars.limit", "true",
                  [](int64_t members, int64_t, int64_t limit) { return members < limit; }},
        Aggregate{"AtMostReversed", "vars.limit >= extra.group.size()", "true",
                  [](int64_t members, int64_t, int64_t limit) { return members <= limit; }},
        Aggregate{
            "Parity", "(size(extra.group) + vars.limit) % 2 == 0", "true",
            [](int64_t members, int64_t, int64_t limit) { return (members + limit) % 2 == 0; }},
        Aggregate{"Sum", "(extra.group.map(c, int(c.data.level)).sum() + vars.limit) % 2 == 0",
                  "true",
                  [](int64_t, int64_t sum, int64_t limit) { return (sum + limit) % 2 == 0; }},
        Aggregate{"Filtered", "size(extra.group.filter(c, c.data.level == '1')) % 2 == 0", "true",
                  [](int64_t, int64_t sum, int64_t) { return sum % 2 == 0; }},
        Aggregate{"OfPairs", "size(extra.group) % 2 == 0",
                  "int(self.data.level) + vars.limit > vars.limit",
                  [](int64_t, int64_t sum, int64_t) { return sum % 2 == 0; }}),
    [](const auto& run) { return run.param.name; });

// The group swells past 230 and drains again, by bursts and by single changes.
TEST_P(Crowds, AgreeWithBruteForce) {
  constexpr std::array kLimits{0, 1, 10, 64, 65, 100, 130, 200, 230, 1000};
  EmbeddedWorld w;
  for (const int limit : kLimits) w.Apply(Judged(limit));
  w.Start(Judges(GetParam().condition, GetParam().of_pair));
  Random random(7);
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random.Next() % bound); };
  std::map<int64_t, int64_t> levels;
  size_t most = 0;
  for (int round = 0; round < 200; ++round) {
    for (int64_t n = below(2) == 0 ? 1 : below(40); n > 0; --n) {
      const int64_t i = below(300);
      const bool joins = (below(20) > 0) == (round < 100);
      levels[i] = below(2);
      w.Apply(Member(i, joins ? "g" : "other", levels[i], below(3)));
      if (joins) continue;
      levels.erase(i);
      if (below(2) == 0) w.Delete(kConfigMap, fmt::format("c{}", i));
    }
    w.RunFor(3s);
    most = std::max(most, levels.size());
    const auto sum =
        std::ranges::count_if(levels, [](const auto& level) { return level.second == 1; });
    for (const int limit : kLimits) {
      ASSERT_EQ(w.Get(kSecret, fmt::format("s{}", limit))["metadata"]["labels"]["verdict"],
                GetParam().holds(std::ssize(levels), sum, limit) ? "true" : "false")
          << "round " << round << ", " << levels.size() << " members, limit " << limit;
    }
  }
  EXPECT_GT(most, 230);
  EXPECT_LT(levels.size(), 64);
  EXPECT_EQ(w.log(), "");
}

// How many turns a Secret gets while 100 members are added to 150, or change in their noise.
double TurnsDuring(bool additions, const std::string& stages) {
  EmbeddedWorld w;
  for (int i = 0; i < 150; ++i) w.Apply(Member(i, "g", 0, 0));
  w.Apply(Judged(1000));
  w.Start(stages);
  w.RunFor(10s);
  const double before = w.Metric(kTurns);
  for (int i = 0; i < 100; ++i) {
    w.Apply(Member(additions ? 150 + i : i, "g", 0, 1));
    w.RunFor(1s);
  }
  return w.Metric(kTurns) - before;
}

TEST(ReadersOfCrowds, SleepThroughWhatCannotMatter) {
  EXPECT_EQ(TurnsDuring(true, Judges("size(extra.group) < vars.limit")), 0);
  EXPECT_EQ(TurnsDuring(false, Judges("extra.group.exists(c, c.data.level == '1')")), 0);
}

TEST(ReadersOfCrowds, WakeForAnyChangeIfTheyRestOrReadTheClock) {
  EXPECT_EQ(TurnsDuring(false, Judges("size(extra.group) < Now().getFullYear()")), 100);
  EXPECT_GE(
      TurnsDuring(false,
                  StageText("rests", "Secret",
                            "selector: {matchExtraResources: [resourceRef: {kind: ConfigMap}]}")),
      100);
}

}  // namespace
}  // namespace kstage::testing
