#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "base/diagnostic.h"
#include "base/metrics.h"
#include "base/random.h"
#include "base/text.h"
#include "base/time.h"
#include "base/virtual_executor.h"

namespace kstage {
namespace {

TEST(Time, IsWrittenInEachPrecision) {
  const Time time = *ParseTime("2024-03-01T01:30:00.1205+02:00");
  EXPECT_EQ(FormatTime(time), "2024-02-29T23:30:00Z");
  EXPECT_EQ(FormatTime(time, TimePrecision::kMicros), "2024-02-29T23:30:00.120500Z");
  EXPECT_EQ(FormatTime(time, TimePrecision::kNanos), "2024-02-29T23:30:00.1205Z");
  EXPECT_EQ(FormatTime(Time(), TimePrecision::kNanos), "1970-01-01T00:00:00Z");
}

TEST(Time, RefusesWhatIsNotRfc3339) {
  for (const char* text : {"", "2025-02-30T00:00:00Z", "2025-01-01T00:00:00", "2025-01-01",
                           "2025-01-01T24:00:00Z", "2025-01-01T00:00:00.Z"}) {
    EXPECT_FALSE(ParseTime(text)) << text;
  }
  EXPECT_EQ(ParseTime("9999-01-01T00:00:00Z"), Time::max());
}

TEST(Duration, UsesGoNotation) {
  for (const char* text : {"0s", "12ns", "1.5µs", "250ms", "10s", "1m30s", "-2h0m0.25s"}) {
    EXPECT_EQ(FormatDuration(*ParseDuration(text)), text);
  }
  EXPECT_EQ(ParseDuration(".5h1m"), 31min);
  for (const char* text : {"", "5", "s", "1d", "1..5s", ".s", "9999999999h"}) {
    EXPECT_FALSE(ParseDuration(text)) << text;
  }
}

TEST(VirtualExecutor, JumpsToTimersInOrderAndSkipsCancelledOnes) {
  VirtualExecutor executor;
  std::vector<int> order;
  Timer late(executor), early(executor), cancelled(executor);
  late.After(1h, [&] { order.push_back(3); });
  early.After(1s, [&] { order.push_back(2); });
  cancelled.After(2s, [&] { order.push_back(-1); });
  executor.Post([&] { order.push_back(1); });
  cancelled.Cancel();
  EXPECT_TRUE(executor.RunUntil([&] { return order.size() == 3; }, executor.Now() + 2h));
  EXPECT_EQ(order, (std::vector{1, 2, 3}));
  EXPECT_EQ(executor.Now(), VirtualExecutor::kDefaultStart + 1h);
}

TEST(Random, ForksDependOnlyOnSeedAndLabel) {
  EXPECT_EQ(Random(1).Fork("a").Next(), Random(1).Fork("a").Next());
  EXPECT_NE(Random(1).Fork("a").Next(), Random(1).Fork("b").Next());
  EXPECT_NE(Random(1).Fork("a").Next(), Random(2).Fork("a").Next());
}

TEST(Backoff, DoublesUpToItsCap) {
  Random random(1);
  EXPECT_LT(Backoff(2, 1s, 1min, random) - 4s, 800ms);
  const Duration capped = Backoff(1000, 1s, 1min, random);
  EXPECT_TRUE(capped >= 60s && capped < 72s);
}

TEST(Text, SuggestsOnlyCloseWords) {
  const std::array<std::string_view, 2> words{"weight", "selector"};
  EXPECT_EQ(ClosestWord("wieght", words), "weight");
  EXPECT_EQ(ClosestWord("replicas", words), std::nullopt);
}

TEST(Text, ControlCharactersAreEscaped) {
  EXPECT_EQ(Printable("a\x1b[2J\n\xc2\x9b é"), "a\\x1b[2J\\n\\u009b é");
}

TEST(Diagnostic, PointsAtThePlace) {
  const Diagnostic diagnostic{.location = Location::AtOffset("f.yaml", "a:\r\n  é: b\r\n", 10),
                              .message = "bad",
                              .hint = "fix it"};
  EXPECT_EQ(diagnostic.Render(), "f.yaml:2:6: error: bad\n    2 |   é: b\n      |      ^ fix it\n");
}

TEST(Metrics, TheSameNameAndLabelsAreOneSeries) {
  Metrics metrics;
  metrics.AddCounter("x_total", "Help.", {{"a", "b"}}).Increment();
  metrics.AddCounter("x_total", "Help.", {{"a", "b"}}).Increment();
  EXPECT_TRUE(metrics.Render().contains("x_total{a=\"b\"} 2\n"));
}

}  // namespace
}  // namespace kstage
