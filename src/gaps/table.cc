#include "gaps/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "kube/object.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage {
namespace embedded_files {
std::string_view HonouredTable();
}

namespace gaps {
namespace {

constexpr std::string_view kKnown = "known";

const Value& WholeTable() {
  static const Value kTable = ParseYaml(embedded_files::HonouredTable()).value();
  return kTable;
}

Value Spread(const Value& verdict) {
  if (!verdict.is_object()) return verdict;
  std::vector<Value::Member> members;
  for (const Value& field : verdict[kKnown].items()) members.emplace_back(field.str(), kKnown);
  for (const auto& [field, inner] : verdict.members()) {
    if (field != kKnown) members.emplace_back(field, Spread(inner));
  }
  return Value::Object(members);
}

bool SaysNothing(const Value& value) {
  if (value.is_string()) return value.str().empty();
  return !value.is_number() && !value.boolean() && value.empty();
}

class Examination {
 public:
  std::vector<Finding> Of(const Value& object, const Value& verdict) && {
    if (!verdict.is_object()) {
      Judge(true, verdict, {});
      return std::move(findings_);
    }
    for (const auto& [field, value] : object.members()) {
      const bool usual =
          field == "apiVersion" || field == "kind" || field == "metadata" || field == "status";
      if (!usual || verdict.has(field)) JudgeField(field, value, verdict, object);
    }
    return std::move(findings_);
  }

 private:
  void JudgeField(std::string_view field, const Value& value, const Value& verdicts,
                  const Value& parent) {
    const Value* verdict = verdicts.Find(field);
    path_.push_back(field);
    Judge(value, verdict != nullptr ? *verdict : verdicts["otherwise"], parent);
    path_.pop_back();
  }

  void Judge(const Value& value, const Value& verdict, const Value& parent) {
    if (verdict.str() == kKnown || SaysNothing(value)) return;
    if (verdict.is_null()) return Add({.field = fmt::to_string(fmt::join(path_, "."))});
    if (verdict.str().starts_with('@')) {
      if (!parent["optional"].boolean())
        Add({.gap = std::string(verdict.str().substr(1)), .needs = value});
    } else if (verdict.is_string()) {
      Add({.gap = std::string(verdict.str())});
    } else if (value.is_array()) {
      for (const Value& item : value.items()) Judge(item, verdict, parent);
    } else if (value.is_object()) {
      for (const auto& [field, inner] : value.members()) JudgeField(field, inner, verdict, value);
    } else {
      const Value* own =
          verdict["is"].Find(value.is_string() ? std::string(value.str()) : ToJson(value));
      Judge(value, own != nullptr ? *own : verdict["otherwise"], parent);
    }
  }

  void Add(Finding finding) {
    if (!std::ranges::contains(findings_, finding)) findings_.push_back(std::move(finding));
  }

  std::vector<std::string_view> path_;
  std::vector<Finding> findings_;
};

}  // namespace

const Value& KnownGaps() { return WholeTable()["gaps"]; }

const Value& Verdicts() {
  static const Value kVerdicts = Spread(WholeTable()["kinds"]);
  return kVerdicts;
}

std::vector<Finding> Examine(const Value& object) {
  return Examination().Of(object, Verdicts()[ObjectView(object).kind()]);
}

}  // namespace gaps
}  // namespace kstage
