#include "value/yaml_skeletons.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <string>

#include "base/random.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage {
namespace {

std::string Shown(const Result<Value>& result) {
  return result
             ? ToJson(*result)
             : fmt::format("{} at {}", result.error().message, result.error().offset.value_or(0));
}

// Each @ of a form stands for each of these in turn.
void ExpectTheSameAsParsing(YamlSkeletons& skeletons, std::string_view form) {
  for (const std::string_view filling :
       {"a", "12", "", "!0", "b: c, #d", "it's", "] }", "\\n", "\\\"", "é", "\n", " \"e\" "}) {
    std::string text;
    for (const char c : form) text += c == '@' ? filling : std::string_view(&c, 1);
    ASSERT_EQ(Shown(skeletons.Parse(text)), Shown(ParseYaml(text))) << text;
  }
}

TEST(YamlSkeletons, QuotesThatAreNoValueAreReadAsTheyStand) {
  YamlSkeletons skeletons;
  for (const char* form :
       {"a: \"@\"\nb: [\"@\", {c: \"x\"}, 1]", R"({"a": "@", "b": ["@"]})", R"("@")", R"("@": 1)",
        R"("@" : "@")", R"(a: b # "@")", R"(a: b "@" c)", R"(a: '"@"')", "a: |\n  \"@\"\n",
        R"(a: !!int "@")", R"({a: &x "@", b: *x})", R"({a: "@", a: 1})", R"({a: '!0'} # "@")",
        "a: '\\x210' # \"@\"", R"({a: x"y, b: "@", c: z"})", R"(<<: {a: "@"})", R"(<<: "@")",
        "a: 1\n---\nb: \"@\"", "a: \"@\"\n b: c"}) {
    ExpectTheSameAsParsing(skeletons, form);
  }
}

TEST(YamlSkeletons, AgreeWithTheParserOnRandomTexts) {
  constexpr std::array kPieces{"\"@\"", "\"@\"", "\"@\"", "\"",   "'",  "a: ", "b: ", "\n", "\n  ",
                               "- ",    "[",     "]",     "{",    "}",  ", ",  ":",   " ",  "#",
                               "|\n ",  "&x ",   "*x",    "<<: ", "? ", "!",   "1"};
  YamlSkeletons skeletons;
  Random random(1);
  for (int i = 0; i < 5000 && !HasFailure(); ++i) {
    std::string form;
    for (size_t n = 1 + random.Below(8); n > 0; --n) form += kPieces[random.Below(kPieces.size())];
    ExpectTheSameAsParsing(skeletons, form);
  }
}

}  // namespace
}  // namespace kstage
