#include "endpoint/rule_book.h"

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "endpoint/rule_kinds.h"

namespace kstage::endpoint {
namespace {

bool IsFor(const Value& rule, const ObjectKey& pod) {
  const ObjectView view(rule);
  return view.name() == pod.name.str() &&
         (view.ns().empty() ? "default" : view.ns()) == pod.ns.str();
}

bool Selects(const Value& rule, const ObjectKey& pod) {
  const auto allows = [&](std::string_view field, const Value& name) {
    const Value& names = rule["spec"]["selector"][field];
    return names.empty() || std::ranges::contains(names.items(), name);
  };
  return allows("matchNamespaces", pod.ns) && allows("matchNames", pod.name);
}

Value Fitting(const Value& items, const Value& subject) {
  Value general;
  for (const Value& item : items.items()) {
    const Value& named = item[subject.is_int() ? "ports" : "containers"];
    if (std::ranges::contains(named.items(), subject)) return item;
    if (named.empty() && general.is_null()) general = item;
  }
  return general;
}

}  // namespace

RuleBook::Live::Live(Cache& cache, const KindRef& kind)
    : collection(cache.Open(kind), {.on_change = [this](const ObjectKey& key, const Value&,
                                                        const Value& to) { Update(key, to); }}) {
  for (const ObjectKey& key : collection->Keys()) Update(key, collection->Find(key));
}

void RuleBook::Live::Update(const ObjectKey& key, const Value& object) {
  valid.erase(key);
  Diagnostics diagnostics;
  if (!object.is_null() && CheckRule(Document(object), diagnostics)) valid.emplace(key, object);
  for (const Diagnostic& found : diagnostics) {
    Log(valid.contains(key) ? LogLevel::kWarning : LogLevel::kError, "{}", found.Summary());
  }
}

RuleBook::RuleBook(Cache& cache, std::vector<Value> rules, const std::vector<KindRef>& live_kinds)
    : from_files_(std::move(rules)) {
  for (const KindRef& kind : live_kinds) live_.emplace_back(cache, kind);
}

bool RuleBook::syncing() const {
  return std::ranges::any_of(live_, [](const Live& live) {
    return live.collection->state() == Collection::State::kSyncing;
  });
}

std::vector<Value> RuleBook::OfKind(std::string_view kind) const {
  std::vector<Value> rules;
  std::ranges::copy_if(from_files_, std::back_inserter(rules),
                       [&](const Value& rule) { return ObjectView(rule).kind() == kind; });
  for (const Live& live : live_) {
    if (live.collection->kind().kind == kind) rules.append_range(live.valid | std::views::values);
  }
  return rules;
}

Value RuleBook::ItemFor(std::string_view kind, const ObjectKey& pod, const Value& subject) const {
  const std::string_view list = FindRuleKind(kind)->list;
  for (const Value& rule : OfKind(kind)) {
    if (IsFor(rule, pod)) return Fitting(rule["spec"][list], subject);
  }
  for (const Value& rule : OfKind(fmt::format("Cluster{}", kind))) {
    if (!Selects(rule, pod)) continue;
    if (Value item = Fitting(rule["spec"][list], subject); !item.is_null()) return item;
  }
  return {};
}

}  // namespace kstage::endpoint
