#include "kube/label_selector.h"

#include <gtest/gtest.h>

#include "support/values.h"

namespace kstage {
namespace {

using testing::Must;
using testing::Yaml;

TEST(LabelSelector, EachOperatorSelectsWhatItSays) {
  const Value labels = Yaml("{app: web, example.com/rank: '7', blank: ''}");
  for (const char* text :
       {"", "app", "!tier", "app=web", "app == web", "app!=db", "tier!=db", "app in (db, web)",
        "tier notin (a)", "example.com/rank>6", "example.com/rank<8", "blank=", "app,blank"}) {
    EXPECT_TRUE(Must(LabelSelector::Parse(text)).Matches(labels)) << text;
  }
  for (const char* text : {"tier", "!app", "app=db", "app!=web", "tier in (a)", "app notin (web)",
                           "example.com/rank>7", "app<1", "tier=", "app,tier"}) {
    EXPECT_FALSE(Must(LabelSelector::Parse(text)).Matches(labels)) << text;
  }
}

TEST(LabelSelector, BadSyntaxIsAnErrorWithItsPlace) {
  for (const char* text : {"a,", "=b", "a b", "a in b", "a in (b", "!a=b", "a>x", "a=b/c", "-a"}) {
    EXPECT_FALSE(LabelSelector::Parse(text)) << text;
  }
  EXPECT_EQ(LabelSelector::Parse("a=b c").error().offset, 4);
}

TEST(LabelSelector, ReadsBothObjectFormsAndPrintsThemAsText) {
  EXPECT_EQ(Must(LabelSelector::FromValue(Yaml("{a: b, c: d}"))).ToString(), "a=b,c=d");
  EXPECT_EQ(Must(LabelSelector::FromValue(Yaml(R"(
matchLabels: {a: b}
matchExpressions: [{key: c, operator: NotIn, values: [d, e]}, {key: f, operator: DoesNotExist}])")))
                .ToString(),
            "a=b,c notin (d,e),!f");
  EXPECT_TRUE(Must(LabelSelector::FromValue(Value::Object())).Matches(Value()));
}

TEST(LabelSelector, AMalformedObjectIsAnError) {
  for (const char* yaml :
       {"null", "[]", "{a: 1}", "{matchLabels: [a]}", "{matchLabels: {a: b}, c: d}",
        "{matchExpressions: [{key: a, operator: In}]}",
        "{matchExpressions: [{key: a, operator: Exists, values: [b]}]}",
        "{matchExpressions: [{key: a, operator: Near, values: [b]}]}"}) {
    EXPECT_FALSE(LabelSelector::FromValue(Yaml(yaml))) << yaml;
  }
}

}  // namespace
}  // namespace kstage
