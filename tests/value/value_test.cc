#include "value/value.h"

#include <gtest/gtest.h>

#include <string_view>
#include <vector>

#include "support/values.h"
#include "value/json.h"
#include "value/json_like.h"

namespace kstage {
namespace {

using testing::Json;

TEST(Value, KeysOfAnyLengthAreToldApartByAnyByte) {
  for (size_t size = 1; size < 20; ++size) {
    const std::string key(size, 'a');
    const Value object = Value::Object({{key, 1}});
    EXPECT_TRUE(object.has(key));
    for (size_t i = 0; i < size; ++i)
      EXPECT_FALSE(object.has(std::string(key).replace(i, 1, "b"))) << size << " " << i;
  }
}

TEST(Value, ShortKeysAreToldApartByTheirLength) {
  using std::string_view_literals::operator""sv;
  const Value object = Value::Object({{"", 0}, {"a", 1}, {"a\0"sv, 2}, {"é", 3}});
  EXPECT_EQ(Value::Array({object[""], object["a"], object["a\0"sv], object["é"], object["\0"sv]}),
            Json("[0, 1, 2, 3, null]"));
}

TEST(Json, IsReadTheSameWhateverItIsSaidToBeLike) {
  const std::vector<std::string_view> texts{"{}",
                                            "[]",
                                            "null",
                                            R"("")",
                                            R"({"a":1,"b":2})",
                                            R"({"b":2,"a":1})",
                                            R"({"a":1,"a":1})",
                                            R"({"a":1,"a":2,"b":2})",
                                            R"({"a":1})",
                                            R"({"a":null})",
                                            R"({"c":null})",
                                            R"({"a":[1,"x",{}]})",
                                            R"({"a":[1,"x"]})",
                                            R"({"a":{},"b":[]})",
                                            R"({"metadata":{"managedFields":[1],"name":"n"}})"};
  for (const std::string_view text : texts) {
    for (const std::string_view like : texts) {
      for (const JsonOptions options : {JsonOptions{false}, JsonOptions{true}})
        EXPECT_EQ(*ParseJsonLike(text, Json(like), options), *ParseJson(text, options)) << like;
    }
  }
}

TEST(Value, IsFoundAgainAndFreedAmongHalfAMillionOthers) {
  const size_t before = Value::InternedCount();
  std::vector<Value> values(600'000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i) + 0.125;
  for (size_t i = 0; i < values.size(); ++i) ASSERT_EQ(values[i], static_cast<double>(i) + 0.125);
  values.clear();
  EXPECT_EQ(Value::InternedCount(), before);
}

TEST(Value, IsEqualHoweverItWasMade) {
  const Value built = Value().With("b", Value::Array({1, "x"})).WithPath({"a", "c"}, true);
  EXPECT_EQ(built, Json(R"({"b": [1, "x"], "a": {"c": true}})"));
  EXPECT_EQ(built.WithoutPath({"a", "c"}).Without("b"), Json(R"({"a": {}})"));
  EXPECT_NE(Value(1), Value(1.0));
  EXPECT_NE(Value::Array(), Value::Object());
}

TEST(Value, SharesEqualSubtrees) {
  const Value a = Json(R"({"name": "a", "spec": {"ports": [80]}})");
  const Value b = Json(R"({"name": "b", "spec": {"ports": [80]}})");
  EXPECT_EQ(a["spec"]["ports"].items().data(), b["spec"]["ports"].items().data());
}

TEST(Value, ReleasesWhatIsUnused) {
  const auto make = [](int i) { return Value::Object({{"k", Value::Array({std::to_string(i)})}}); };
  make(0);
  const size_t before = Value::InternedCount();
  for (int i = 0; i < 100; ++i) EXPECT_EQ(make(i)["k"].at(0).str(), std::to_string(i));
  EXPECT_EQ(Value::InternedCount(), before);
}

TEST(Value, TheLastOfARepeatedKeyCounts) {
  EXPECT_EQ(Json(R"({"a": 1, "b": 2, "a": 3})"), Json(R"({"a": 3, "b": 2})"));
}

TEST(Value, FindsKeysOfLargeObjects) {
  Value object;
  for (int i = 0; i < 300; ++i) object = object.With(std::to_string(i), i);
  EXPECT_EQ(object["217"], Value(217));
  EXPECT_EQ(*object.FindKey(Value("9")), Value(9));
  EXPECT_FALSE(object.has("300"));
  EXPECT_EQ(Json(ToJson(object)), object);
}

TEST(Json, KeepsIntegersExact) {
  const char* text = "[9223372036854775807,-9223372036854775808,-5,0.5,1e+21,1e-7]";
  EXPECT_EQ(ToJson(Json(text)), text);
}

TEST(Json, ReadsIntegersBeyond64BitsAsFloats) {
  EXPECT_EQ(ParseJson("[31000000000000000000, -31000000000000000000]"),
            Value::Array({3.1e19, -3.1e19}));
  EXPECT_EQ(ParseJson("310000000000000000000"), Value(3.1e20));
  EXPECT_EQ(ParseJson(R"(["\" 31000000000000000000", 31000000000000000000, 5, true])"),
            Value::Array({"\" 31000000000000000000", 3.1e19, 5, true}));
  EXPECT_FALSE(ParseJson("[" + std::string(400, '9') + "]"));
  EXPECT_FALSE(ParseJson("[31000000000000000000x]"));
}

TEST(Json, EscapesControlsAndReplacesBrokenUtf8) {
  EXPECT_EQ(ToJson("é\"\n\x01\xff"), R"("é\"\n\u0001\ufffd")");
}

TEST(Json, DropsOnlyTheManagedFieldsOfMetadata) {
  const char* text = R"({"metadata": {"managedFields": [1]}, "data": {"managedFields": "x"}})";
  EXPECT_EQ(*ParseJson(text, {.drop_managed_fields = true}),
            Json(R"({"metadata": {}, "data": {"managedFields": "x"}})"));
}

TEST(Json, IsIndentedOnRequest) {
  EXPECT_EQ(ToPrettyJson(Json(R"({"a":[1],"b":{}})")),
            "{\n  \"a\": [\n    1\n  ],\n  \"b\": {}\n}");
}

}  // namespace
}  // namespace kstage
