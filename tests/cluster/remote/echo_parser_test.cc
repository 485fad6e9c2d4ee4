#include "cluster/remote/echo_parser.h"

#include <gtest/gtest.h>

#include "base/random.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

// Few words, so that texts and lists often repeat, or nearly do.
Value Draw(Random& random, int depth) {
  static const Value kLeaves =
      Json(R"([null, true, false, 0, 1, 65536, 1.0, "", "1", "a", [], {}])");
  if (depth == 0 || random.Chance(0.2)) return kLeaves.at(random.Below(kLeaves.size()));
  const bool list = random.Chance(0.5);
  Value container;
  for (uint64_t i = random.Below(2); i < 2; ++i) {
    const char* key = std::array{"a", "metadata", "managedFields"}[random.Below(3)];
    container = list ? container.Appended(Draw(random, depth - 1))
                     : container.With(key, Draw(random, depth - 1));
  }
  return container;
}

Value WithoutManagedFields(const Value& value) {
  std::vector<Value> parts;
  for (const Value& part : value.is_array() ? value.items() : value.values())
    parts.push_back(WithoutManagedFields(part));
  if (value.is_array()) return Value::Array(parts);
  return value.is_object() ? value.WithValues(parts).WithoutPath({"metadata", "managedFields"})
                           : value;
}

TEST(EchoParser, WhatItRemembersNeverChangesAnAnswer) {
  Random random(1);
  EchoParser parser;
  for (int i = 0; i < 20'000; ++i) {
    const std::string text = ToJson(Draw(random, 1 + i % 4));
    const Value whole = Json(text);
    for (const bool drop : {true, random.Chance(0.5), true}) {
      ASSERT_EQ(Must(parser.Parse(random.Chance(0.5) ? text + "\n" : text, {drop})),
                drop ? WithoutManagedFields(whole) : whole)
          << text;
    }
  }
  EXPECT_FALSE(parser.Parse("", {}));
  EXPECT_FALSE(parser.Parse("{", {}));
}

}  // namespace
}  // namespace kstage::testing
