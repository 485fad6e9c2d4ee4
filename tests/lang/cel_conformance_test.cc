#include <absl/strings/escaping.h>
#include <gtest/gtest.h>

#include <cmath>
#include <sstream>

#include "lang/cel/program.h"
#include "support/files.h"
#include "support/values.h"

namespace kstage::cel {
namespace {

using Kind = Datum::Kind;

// Reads the corpus's notation, {type: content}.
Datum ToDatum(const Value& typed) {
  const auto [type, content] = *typed.members().begin();
  const std::string text(content.str());
  if (type == "int") return Datum::Int(std::stoll(text));
  if (type == "uint") return Datum::Uint(std::stoull(text));
  if (type == "double") return Datum::Double(std::strtod(text.c_str(), nullptr));
  if (type == "type") return Datum::TypeNamed(text);
  if (std::string bytes; type == "bytes" && absl::Base64Unescape(text, &bytes))
    return Datum::Bytes(bytes);
  if (type == "list") {
    std::vector<Datum> items;
    for (const Value& item : content.items()) items.push_back(ToDatum(item));
    return Datum::List(items);
  }
  if (type == "map") {
    std::vector<Datum::Entry> entries;
    for (const Value& pair : content.items())
      entries.emplace_back(ToDatum(pair.at(0)), ToDatum(pair.at(1)));
    return Datum::Map(entries);
  }
  return Datum::Borrow(content);
}

// Stricter than CEL's equality: the kinds must match, at every depth.
bool Identical(const Datum& a, const Datum& b) {
  if (a.kind() != b.kind() || a.size() != b.size()) return false;
  if (a.is(Kind::kDouble) && std::isnan(a.number())) return std::isnan(b.number());
  if (a.is_list()) return std::ranges::equal(a.Elements(), b.Elements(), Identical);
  for (const auto& [key, value] : a.Entries()) {
    if (!Identical(value, b.Find(key).value_or(Datum::None()))) return false;
  }
  return a == b;
}

class Bindings : public Activation {
 public:
  explicit Bindings(Value bindings) : bindings_(std::move(bindings)) {}
  Result<Datum> Get(size_t slot) override { return ToDatum(bindings_.values()[slot]); }
  Time Now() override { return {}; }
  double RandomFraction() override { return 0; }

 private:
  Value bindings_;
};

Result<Datum> Evaluate(const Value& test, bool checked) {
  Environment environment{.checked = checked};
  for (const Value& name : test["bindings"].keys())
    environment.variables.push_back({std::string(name.str())});
  KSTAGE_ASSIGN(const Program program, Program::Compile(test["expr"].str(), environment));
  Bindings bindings(test["bindings"]);
  return program.Evaluate(bindings);
}

::testing::AssertionResult Passes(const Value& test, bool checked) {
  const Result<Datum> result = Evaluate(test, checked);
  if (test["error"].boolean() ? !result : result && Identical(*result, ToDatum(test["value"]))) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure()
         << ToJson(test) << " gave "
         << (result ? ToJson(result->ToValue()) : result.error().message);
}

TEST(CelConformance, EveryCaseOfTheSpecificationPasses) {
  KSTAGE_NEEDS_CORPUS();
  std::istringstream lines(testing::Contents(testing::Corpus("cel/conformance.jsonl")));
  size_t count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    const Value test = testing::Json(line);
    EXPECT_TRUE(Passes(test, false));
    // Checking changes nothing, except that it refuses unknown names which are never reached.
    if (!Passes(test, true)) {
      const Result<Datum> refused = Evaluate(test, true);
      ASSERT_FALSE(refused) << line;
      EXPECT_TRUE(refused.error().message.starts_with("unknown ")) << line;
    }
  }
  EXPECT_EQ(count, 1675);
}

}  // namespace
}  // namespace kstage::cel
