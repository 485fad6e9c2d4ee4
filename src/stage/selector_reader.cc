#include "stage/selector_reader.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "value/json.h"

namespace kstage::stage {
namespace {

using Operator = JqTest::Operator;

void ReadMetadataTests(const Cursor& wanted, std::string_view map, std::vector<Clause>& clauses) {
  for (const auto& [key, value] : wanted.value().members()) {
    clauses.push_back({
        .test = MetadataTest{.map = map, .key = key, .value = value.str()},
        .text = fmt::format("{}[{}] == {}", map, ToJson(key), ToJson(value.str())),
        .path = wanted[key].path(),
    });
  }
}

Operator OperatorNamed(std::string_view name) {
  if (name == "In") return Operator::kIn;
  if (name == "NotIn") return Operator::kNotIn;
  return name == "Exists" ? Operator::kExists : Operator::kDoesNotExist;
}

void ReadJqTest(const Cursor& test, std::vector<Clause>& clauses) {
  const std::string name = test["operator"].text();
  if (name.empty()) {
    return test.Error("this test has no \"operator\"", "use In, NotIn, Exists or DoesNotExist");
  }
  const Operator op = OperatorNamed(name);
  const Value values = test.value()["values"];
  const bool takes_values = op == Operator::kIn || op == Operator::kNotIn;
  if (takes_values == values.empty()) {
    test["operator"].Error(
        fmt::format("{} {} \"values\"", name, takes_values ? "needs" : "takes no"));
  }
  if (auto program = CompileJq(test["key"])) {
    clauses.push_back({
        .test = JqTest{.program = *std::move(program), .op = op, .values = values},
        .text = fmt::format("{} {}{}", Condensed(test["key"].text()), name,
                            takes_values ? " " + ToJson(values) : ""),
        .path = test["key"].path(),
    });
  }
}

}  // namespace

SelectorParts ReadSelector(const Cursor& selector) {
  SelectorParts parts;
  ReadMetadataTests(selector["matchLabels"], "labels", parts.clauses);
  ReadMetadataTests(selector["matchAnnotations"], "annotations", parts.clauses);
  for (const Cursor& test : selector["matchExpressions"].items()) {
    const bool flat = !test["key"].text().empty();
    if (test["jq"].present() || flat) {
      ReadJqTest(test["jq"].present() ? test["jq"] : test, parts.clauses);
      if (test["cel"].present()) {
        test["cel"].Warn("\"cel\" is ignored beside a jq test", "give it an item of its own");
      }
    } else if (test["cel"].present()) {
      parts.cel.push_back(test["cel"]["expression"]);
    } else {
      test.Error("this test has none of \"jq\", \"key\" and \"cel\"");
    }
  }
  for (const Cursor& test : selector["matchCEL"].items()) parts.cel.push_back(test["expression"]);
  return parts;
}

std::optional<jq::Program> CompileJq(const Cursor& source) {
  Result<jq::Program> program = jq::Program::Compile(source.value().str());
  if (program) return *std::move(program);
  source.ErrorInside("jq", program.error());
  return std::nullopt;
}

std::string Condensed(std::string_view source) {
  std::string text = absl::StrReplaceAll(source, {{"\n", " "}});
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

}  // namespace kstage::stage
