#include "value/yaml.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/random.h"
#include "support/values.h"

namespace kstage {
namespace {

using testing::Json;
using testing::Must;
using testing::Yaml;

// The error's message holds `words`, and its offset is where `place` starts.
void ExpectError(std::string_view text, std::string_view words, std::string_view place) {
  const auto result = ParseYamlStream(text);
  ASSERT_FALSE(result.has_value()) << text;
  EXPECT_TRUE(result.error().message.contains(words)) << result.error().message;
  EXPECT_EQ(text.substr(result.error().offset.value(), place.size()), place);
}

std::string_view TextAt(std::string_view document, const YamlPlace& place, size_t length) {
  return document.substr(LocateInYaml(document, place), length);
}

TEST(YamlReader, PlainWordsAreBooleansAndNulls) {
  EXPECT_EQ(Yaml("[y, Yes, ON, True, n, NO, off, FALSE, ~, null, NULL, tRue, 'yes', \"null\"]"),
            Json(R"([true,true,true,true,false,false,false,false,null,null,null,
                     "tRue","yes","null"])"));
  EXPECT_EQ(Yaml("a:\nb: 1"), Json(R"({"a":null,"b":1})"));
}

TEST(YamlReader, IntegersComeInFourBases) {
  EXPECT_EQ(Yaml("[010, 0o10, 0x1F, -0b11, 1_000, +5, 0, -9223372036854775808]"),
            Value::Array({8, 8, 31, -3, 1000, 5, 0, INT64_MIN}));
}

TEST(YamlReader, OtherNumbersAreDoubles) {
  EXPECT_EQ(Yaml("[1e3, .5, -1.5, 2., 08, 9223372036854775808]"),
            Value::Array({1000.0, 0.5, -1.5, 2.0, 8.0, 9223372036854775808.0}));
}

TEST(YamlReader, WhatOnlyResemblesANumberStaysAString) {
  for (const std::string text : {"2024-01-02", "2024-01-02T03:04:05Z", "12:30", "1.2.3", "100m",
                                 "0x", "1e", "1e999", "--1", ".", "-inf", "10.0.0.1"}) {
    EXPECT_EQ(Yaml("a: " + text)["a"], Value(text));
  }
}

TEST(YamlReader, InfinityAndNanFail) {
  ExpectError("a: -.inf", "cannot hold", "-.inf");
  ExpectError("a: .NaN", "cannot hold", ".NaN");
}

TEST(YamlReader, TagsChooseTheType) {
  EXPECT_EQ(Yaml("[!!str 1, !!int '2', !!float 3, !!binary aGk=, !own 4]"),
            Value::Array({"1", 2, 3.0, "hi", "4"}));
  ExpectError("a: !!int x", "not a valid !!int", "!!int");
}

TEST(YamlReader, KeysBecomeStringsAndTheLastCounts) {
  EXPECT_EQ(Yaml("{0x10: a, on: b, 1.5: c, k: 1, k: 2}"),
            Json(R"({"16":"a","true":"b","1.5":"c","k":2})"));
  ExpectError("a: {{ .name }}", "starts with \"{{\"", "{ .name");
  ExpectError("null: 1", "cannot be null", "null");
}

TEST(YamlReader, MergeKeysPreferTheFirstSourceAndLaterMembers) {
  EXPECT_EQ(Yaml("a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2, s: 2}\nc: {<<: [*a, *b], s: 3}")["c"],
            Json(R"({"p":1,"q":1,"r":2,"s":3})"));
  ExpectError("a: {<<: 1}", "merges only", "<<");
}

TEST(YamlReader, AliasNeedsACompleteAnchorInItsOwnDocument) {
  ExpectError("a: &x [*x]", "anchor &x", "*x");
  ExpectError("a: &x 1\n---\nb: *x", "anchor &x", "*x");
}

TEST(YamlReader, AliasExpansionIsBounded) {
  std::string text = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 60; ++i) text += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  ExpectError(text, "aliases expand", "*a");
}

TEST(YamlReader, DepthIsBoundedAlsoThroughAliases) {
  ExpectError("a: " + std::string(100'000, '['), "nests deeper", "[");
  std::string text = "a0: &a0 x\n";
  for (int i = 1; i < 600; ++i) text += fmt::format("a{0}: &a{0} [*a{1}]\n", i, i - 1);
  ExpectError(text, "nests deeper", "*a");
}

TEST(YamlReader, ByteOrderMarkAndCrlfAreAccepted) {
  EXPECT_EQ(Yaml("\xEF\xBB\xBFk: 1\r\nb: |\r\n  x\r\n  y\r\n"), Json(R"({"k":1,"b":"x\ny\n"})"));
}

TEST(YamlReader, ErrorsNameTheCauseAtItsByte) {
  ExpectError("é: ü\r\nb:\r\n\tc: 1", "tab", "\tc");
  ExpectError("a: 'open\nb: 1\n", "never closed", "'open");
  ExpectError("a: 1\noops\nb: 2\n", "after this key", "oops");
  ExpectError("a: b: c", "quote a value", ": c");
  ExpectError("a: \x01", "control characters", "\x01");
  ExpectError("\xFF\xFEk", "UTF-16", "\xFF");
}

TEST(YamlReader, OnlyTheFirstDocumentIsRead) {
  EXPECT_EQ(Yaml("a: 1\n---\nb: 2"), Json(R"({"a":1})"));
  EXPECT_EQ(Yaml(""), Value());
  EXPECT_EQ(Yaml(" \n# nothing\n"), Value());
}

TEST(YamlStream, EachDocumentThatIsNotEmptyParsesAloneFromItsRange) {
  const std::string_view text =
      "\xEF\xBB\xBF# é\n  a: é\n  b: 1\n---\n---\n# ü\nc: 2\n...\n--- [3]";
  const auto documents = Must(ParseYamlStream(text));
  ASSERT_EQ(documents.size(), 3U);
  for (const auto& [value, begin, end] : documents) {
    EXPECT_EQ(Yaml(text.substr(begin, end - begin)), value);
  }
}

TEST(YamlStream, JsonValuesMayFollowEachOther) {
  const auto documents = Must(ParseYamlStream("{\"a\":\"}\\\"\"}\n\t{\"b\":\"\\ud83d\\ude00\"}"));
  ASSERT_EQ(documents.size(), 2U);
  EXPECT_EQ(documents[1].value["b"], Value("😀"));
  EXPECT_EQ(documents[1].begin, 13U);
  EXPECT_EQ(Must(ParseYamlStream("{\"a\": 1}\n---\n{b: 2}")).size(), 2U);
  EXPECT_FALSE(ParseYamlStream("{\"a\": 1} {\"b\": ").has_value());
}

TEST(YamlWriter, PrintsAsKubectlDoes) {
  EXPECT_EQ(ToYaml(Json(R"({"b":[{"k":"true","z":[[1,2],{}]},"a: b"],"a":{"t":"l1\nl2\n"},
                            "c":"2025-01-01T00:00:00Z","d":[],"e":null,"f":"","g":"100m"})")),
            R"(a:
  t: |
    l1
    l2
b:
- k: "true"
  z:
  - - 1
    - 2
  - {}
- 'a: b'
c: "2025-01-01T00:00:00Z"
d: []
e: null
f: ""
g: 100m
)");
}

Value RandomString(Random& random) {
  static const std::vector<std::string> kPieces = {
      "a", " ",  "\n", "\t", ":",   "#",   "-",  "'",      "\"",     "\\",   "1",    ".",
      "e", "no", "~",  "<<", "---", "...", "é",  "\u2028", "\u0085", "\xFF", "\r",   "?",
      "[", "{",  "|",  "&",  "%",   ",",   "😀", "\uFEFF", "\x7F",   "=",    ".inf", "_"};
  std::string text = random.Chance(0.01) ? std::string(1100, 'k') : "";
  for (uint64_t n = random.Below(5); n > 0; --n) text += kPieces[random.Below(kPieces.size())];
  return text;
}

Value RandomValue(Random& random, int depth) {
  const uint64_t kind = random.Below(depth == 0 ? 3 : 5);
  if (kind == 0) return Value::Array({Value(), true, -7, 2.0, 1e21, 1e-7}).at(random.Below(6));
  if (kind < 3) return RandomString(random);
  Value container = kind == 3 ? Value::Array() : Value::Object();
  for (uint64_t n = random.Below(4); n > 0; --n) {
    const Value child = RandomValue(random, depth - 1);
    container =
        kind == 3 ? container.Appended(child) : container.With(RandomString(random).str(), child);
  }
  return container;
}

TEST(YamlWriter, AnyValueReadsBackEqual) {
  Random random(1);
  for (int i = 0; i < 20'000; ++i) {
    const Value value = RandomValue(random, 3);
    const std::string text = ToYaml(value);
    ASSERT_EQ(ParseYaml(text).value_or("unreadable"), value) << text;
  }
}

TEST(YamlLocator, FindsKeysValuesAndTheDeepestAncestor) {
  const std::string_view text = "é: 1\nspec:\n  steps:\n  - one: 1\n  - two: deux\n";
  EXPECT_EQ(TextAt(text, {{"spec", "steps", 1U, "two"}}, 4), "deux");
  EXPECT_EQ(TextAt(text, {.path = {"spec", "steps", 1U, "two"}, .at_key = true}, 4), "two:");
  EXPECT_EQ(TextAt(text, {{"spec", "steps", 0U, "absent", "deeper"}}, 4), "one:");
}

TEST(YamlLocator, FollowsAliasesAndMergeKeys) {
  const std::string_view text = "a: &a {k: here, <<: *a}\nb: {<<: [*a]}\nc: *a";
  EXPECT_EQ(TextAt(text, {{"b", "k"}}, 4), "here");
  EXPECT_EQ(TextAt(text, {{"c", "k"}}, 4), "here");
  EXPECT_EQ(TextAt(text, {{"b", "absent"}}, 4), "{<<:");
}

TEST(YamlLocator, FindsAByteOfAStringInEveryStyle) {
  for (const std::string_view text :
       {"k: one two\n  three HERE", "k: 'it''s ''é'' HERE'", "k: &a !!str HERE",
        "k: \"\\\"\\n\\u00e9\\x41 \\\n  HERE\"", "k: |- # c\n  a\n\n    b HERE\n",
        "k: >\r\n  a\r\n  b\r\n  HERE\r\n"}) {
    const size_t offset = Yaml(text)["k"].str().find("HERE");
    EXPECT_EQ(TextAt(text, {.path = {"k"}, .scalar_offset = offset}, 4), "HERE") << text;
  }
}

TEST(FieldPathText, QuotesKeysThatAreNotWords) {
  EXPECT_EQ(ToString({"spec", "steps", 0U, "patch"}), "spec.steps[0].patch");
  EXPECT_EQ(ToString({"labels", "a.b/c"}), R"(labels["a.b/c"])");
}

}  // namespace
}  // namespace kstage
