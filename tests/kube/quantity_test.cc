#include "kube/quantity.h"

#include <gtest/gtest.h>

#include <limits>

#include "support/values.h"

namespace kstage {
namespace {

Quantity Q(std::string_view text) { return testing::Must(Quantity::Parse(text)); }

TEST(Quantity, PrintsCanonically) {
  const std::pair<const char*, const char*> cases[] = {
      {"0Gi", "0"},       {"0.5", "500m"},     {"1000m", "1"},       {"1000", "1k"},
      {"1024", "1024"},   {"1.5Gi", "1536Mi"}, {"1024Mi", "1Gi"},    {"0.5Ki", "512"},
      {"1e3", "1e3"},     {"1e4", "10e3"},     {"12E-1", "1200e-3"}, {"1e0", "1"},
      {"+.1", "100m"},    {"-2.50", "-2500m"}, {"0.1n", "1n"},       {"1.1Ki", "1126400m"},
      {"1000000M", "1T"}, {"2E", "2E"},        {"1e-99", "1e-9"},    {"1e+3", "1e3"}};
  for (const auto& [text, canonical] : cases) EXPECT_EQ(Q(text).ToString(), canonical) << text;
}

TEST(Quantity, RejectsWhatIsNotOne) {
  for (const char* text : {"", "Gi", "1 Gi", "1gi", "1K", "1e", "1e1.5", "--1", "1.2.3", "1e+-3"}) {
    EXPECT_FALSE(Quantity::Parse(text)) << text;
  }
  EXPECT_FALSE(Quantity::FromValue(true));
}

TEST(Quantity, ComparesAcrossNotations) {
  EXPECT_EQ(Q("1Ki"), Q("1024"));
  EXPECT_LT(Q("1G"), Q("1Gi"));
  EXPECT_EQ(testing::Must(Quantity::FromValue(0.1)), Q("100m"));
  EXPECT_EQ(testing::Must(Quantity::FromValue(2)), Q("2000m"));
}

TEST(Quantity, ArithmeticKeepsTheLeftNotationUnlessThatIsZero) {
  EXPECT_EQ((Q("1Gi") + Q("1073741824")).ToString(), "2Gi");
  EXPECT_EQ((Quantity() + Q("1Gi")).ToString(), "1Gi");
  EXPECT_EQ((Q("1") - Q("1500m")).ToString(), "-500m");
}

TEST(Quantity, RoundsAwayFromZeroAndSaturates) {
  EXPECT_EQ(Q("1001m").ToInt(), 2);
  EXPECT_EQ(Q("-1001m").ToInt(), -2);
  EXPECT_EQ(Q("1n").ToMilli(), 1);
  EXPECT_EQ(Q("1e2000000000").ToInt(), std::numeric_limits<int64_t>::max());
  EXPECT_EQ(Q("1e99") + Q("1e99"), Q("1e99"));
  EXPECT_EQ(Q("250m").ToDouble(), 0.25);
}

}  // namespace
}  // namespace kstage
