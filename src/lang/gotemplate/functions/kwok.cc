#include <algorithm>

#include "lang/gotemplate/convert.h"
#include "lang/gotemplate/escape.h"
#include "lang/gotemplate/library.h"
#include "lang/gotemplate/template.h"
#include "lang/text/split.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage::gotemplate {
namespace {

Datum Quote(const Args& a) {
  std::string quoted;
  if (a[0].is_string()) {
    AppendJsonString(a[0].str(), quoted);
  } else {
    const Value value = ToValue(a[0], a.context);
    AppendJsonString(value.is_string() ? value.str() : EscapeInJson(ToJson(value), IsUnsafeInHtml),
                     quoted);
  }
  return a.String(EscapeInJson(quoted, IsUnsafeInEither));
}

Datum Yaml(const Args& a) {
  const std::string yaml = ToYaml(ToValue(a[0], a.context));
  const int64_t levels = a.size() > 1 ? std::min<int64_t>(a[1].integer(), kMaxTextBytes) : 0;
  if (levels <= 0) return a.String(yaml);
  const auto indented =
      lang::Replace("\n" + yaml, "\n", "\n" + std::string(2 * levels, ' '), -1, kMaxTextBytes);
  return a.context.AllowsText(indented ? 0 : SIZE_MAX) ? a.String(*indented) : Datum();
}

Datum NodeConditions(const Args& a) {
  constexpr std::string_view kKeys[] = {"type", "status", "reason", "message"};
  constexpr std::string_view kHealthy[][4] = {
      {"Ready", "True", "KubeletReady", "kubelet is posting ready status"},
      {"MemoryPressure", "False", "KubeletHasSufficientMemory",
       "kubelet has sufficient memory available"},
      {"DiskPressure", "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"},
      {"PIDPressure", "False", "KubeletHasSufficientPID", "kubelet has sufficient PID available"},
      {"NetworkUnavailable", "False", "RouteCreated", "RouteController created a route"},
  };
  std::vector<Datum> conditions;
  for (const auto& texts : kHealthy) {
    const Datum& condition = conditions.emplace_back(a.context.NewDict());
    for (size_t i = 0; i < std::size(kKeys); ++i)
      a.context.Put(condition, kKeys[i], Datum::View(texts[i]));
    a.context.Put(condition, "lastHeartbeatTime", Datum::Nil());
    a.context.Put(condition, "lastTransitionTime", Datum::Nil());
  }
  return a.context.List(conditions);
}

Datum In(const Args& a) {
  if (!a[0].is_list() && !a[0].is_absent()) {
    return a.context.Fail("the list comes first, as in (in $list $item); got {}", a[0].type_name());
  }
  for (size_t i = 0; i < a[0].size(); ++i) {
    if (DeepEqual(a[0].item(i), a[1], a.context, Types::kMayDiffer)) return Datum::Bool(true);
  }
  return Datum::Bool(false);
}

constexpr Function kKwokFunctions[] = {
    {"Quote", "a", Quote},
    {"Now", "",
     [](const Args& a) {
       return a.String(FormatTime(a.context.host().Now(), TimePrecision::kNanos));
     }},
    {"StartTime", "",
     [](const Args& a) {
       return a.String(FormatTime(a.context.host().StartTime(), TimePrecision::kNanos));
     }},
    {"YAML", "ai?", Yaml},
    {"NodeConditions", "", NodeConditions},
    {"in", "aa", In},
};

}  // namespace

FunctionTable KwokFunctions() { return kKwokFunctions; }

}  // namespace kstage::gotemplate
