#include "engine/base_check.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>

#include "value/json.h"

namespace kstage {
namespace {

using Clues = std::initializer_list<std::string_view>;

bool WritesAnyOf(const stage::Stage& stage, const KindRef& kind, Clues words) {
  if (!stage.has_selector || stage.kind != kind) return false;
  const Value& spec = stage.document.value()["spec"];
  const std::string steps =
      ToJson(spec[spec["steps"].empty() ? "next" : "steps"]) + ToJson(spec["definitions"]);
  return std::ranges::any_of(words, [&](std::string_view word) { return steps.contains(word); });
}

}  // namespace

std::string WarningOfMissingBase(const std::vector<stage::StagePtr>& stages) {
  const auto any = [&](const KindRef& kind, Clues words) {
    return std::ranges::any_of(stages,
                               [&](auto& stage) { return WritesAnyOf(*stage, kind, words); });
  };
  std::vector<std::string_view> missing;
  if (!any(kNode, {"NodeConditions", "Ready"})) missing.emplace_back("nodes Ready");
  if (!any(kPod, {"Running"})) missing.emplace_back("pods run");
  if (missing.empty()) return "";
  return fmt::format("no Stage makes {}; add --pack fast for that", fmt::join(missing, " or "));
}

}  // namespace kstage
