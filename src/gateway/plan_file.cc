#include "gateway/plan_file.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "gateway/call.h"
#include "value/form.h"

namespace kstage {

namespace embedded_files {
std::string_view FaultPlanForm();
}

namespace gateway {
namespace {

std::optional<Effect> ReadEffect(const Cursor& at) {
  const Value& given = at.value()["how"];
  const std::string how = given.is_null() || given.is_string() ? std::string(given.str())
                                                               : std::to_string(given.integer());
  std::vector<std::string_view> ways;
  for (const EffectInfo& info : Effects()) {
    if (NameOf(info.kind) != at["fault"].text()) continue;
    if (info.how == how) return info.effect;
    ways.push_back(info.how);
  }
  if (ways.size() == 1) {
    at["how"].ErrorAtKey(R"(this fault has no "how")");
  } else {
    at["how"].Error(fmt::format(R"("how" must be one of {})", fmt::join(ways, ", ")));
  }
  return std::nullopt;
}

Fault ReadFault(const Cursor& at) {
  Fault fault{.at = {at["program"].text(), at["verb"].text(), at["resource"].text(),
                     at["name"].text(), std::max<int64_t>(at["attempt"].value().integer(), 1)}};
  const std::optional<Effect> effect = ReadEffect(at);
  if (!effect) return fault;
  fault.effect = *effect;
  if (!std::ranges::contains(PossibleEffects(fault.at.verb, /*names_version=*/true), *effect))
    at["verb"].Error(fmt::format("this fault cannot happen to the verb {}", fault.at.verb));
  fault.wait = at["wait"].present() ? ParseDuration(at["wait"].text()).value_or(-1s)
                                    : InfoOf(*effect).longest;
  if (fault.wait < 0s || fault.wait > 1min)
    at["wait"].Error(R"("wait" must be a duration of at most 1m)");
  return fault;
}

}  // namespace

std::optional<PlanFile> PlanFile::Read(const Document& document, Diagnostics& diagnostics) {
  Diagnostics found;
  const Cursor root(document, found);
  PlanFile plan{.scenario = std::string(document.name())};
  if (document.kind() != "FaultPlan") {
    root["kind"].Error("a FaultPlan was expected");
  } else if (Form::FromYaml(embedded_files::FaultPlanForm()).Check(root) && !HasErrors(found)) {
    const Cursor spec = root["spec"];
    plan.seed = spec["seed"].value().integer();
    for (const Cursor& item : spec["faults"].items()) {
      const Fault fault = ReadFault(item);
      if (std::ranges::contains(plan.faults, fault.at, &Fault::at))
        item.Error("an earlier fault has the same request");
      plan.faults.push_back(fault);
    }
    if (plan.faults.empty()) spec["faults"].ErrorAtKey("there is no fault");
  }
  diagnostics.append_range(found);
  return HasErrors(found) ? std::nullopt : std::optional(plan);
}

std::string PlanFile::ToYaml() const {
  Value items = Value::Array({});
  for (const auto& [at, effect, wait] : faults) {
    const EffectInfo& info = InfoOf(effect);
    Value item = Value::Object({{"program", at.program},
                                {"fault", NameOf(info.kind)},
                                {"verb", at.verb},
                                {"resource", at.resource},
                                {"attempt", at.attempt}});
    if (!at.name.empty()) item = item.With("name", at.name);
    if (!info.how.empty()) item = item.With("how", info.how);
    if (info.longest > 0s) item = item.With("wait", FormatDuration(wait));
    items = items.Appended(item);
  }
  return kstage::ToYaml(Value::Object(
      {{"apiVersion", "kstage.dev/v1alpha1"},
       {"kind", "FaultPlan"},
       {"metadata", Value::Object({{"name", scenario}})},
       {"spec", Value::Object({{"seed", static_cast<int64_t>(seed)}, {"faults", items}})}}));
}

}  // namespace gateway
}  // namespace kstage
