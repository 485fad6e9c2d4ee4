#include "kubelet/usage_rules.h"

#include <algorithm>
#include <utility>

#include "base/log.h"

namespace kstage::kubelet {
namespace {

bool Varies(const UsageRule::Item& item) {
  constexpr size_t kNodeSlot = 0;
  return std::ranges::any_of(item.usage, [](const auto& amount) {
    const auto* program = std::get_if<cel::Program>(&amount.second);
    return program != nullptr && (!program->is_pure() || program->Reads(kNodeSlot));
  });
}

}  // namespace

UsageRules::UsageRules(Runtime& runtime, const UsageConfig& config,
                       const std::function<void()>& on_state)
    : config_(config) {
  for (const KindRef& kind : config.live_kinds) {
    collections_.emplace_back(
        runtime.cache().Open(kind),
        Collection::Callbacks{.on_change = [this](auto&&...) { stale_ = true; },
                              .on_state = on_state});
  }
}

bool UsageRules::syncing() const {
  return std::ranges::any_of(collections_, [](const Collection::Listener& collection) {
    return collection->state() == Collection::State::kSyncing;
  });
}

bool UsageRules::Refresh() {
  if (!std::exchange(stale_, false)) return false;
  varies_ = false;
  by_pod_.clear();
  general_.clear();
  for (const UsageRule& rule : config_.rules) Add(rule);
  auto old = std::exchange(live_, {});
  for (const Collection::Listener& collection : collections_) {
    for (const ObjectKey& key : collection->Keys()) {
      const Value& object = collection->Find(key);
      std::shared_ptr<const UsageRule>& rule = live_[object];
      if (const auto known = old.find(object); known != old.end()) {
        rule = known->second;
      } else {
        Diagnostics diagnostics;
        if (auto compiled = UsageRule::Compile(Document(object), diagnostics)) {
          rule = std::make_shared<const UsageRule>(*std::move(compiled));
        }
        for (const Diagnostic& found : diagnostics) Log(LogLevel::kError, "{}", found.Summary());
      }
      if (rule) Add(*rule);
    }
  }
  return true;
}

void UsageRules::Add(const UsageRule& rule) {
  varies_ = varies_ || std::ranges::any_of(rule.items, Varies);
  if (rule.for_one_pod) {
    by_pod_.try_emplace(ObjectKey(rule.namespaces[0], rule.names[0]), &rule);
  } else {
    general_.push_back(&rule);
  }
}

const UsageRule::Item* UsageRules::ItemFor(const UsageSubject& subject) const {
  const ObjectKey pod = ObjectKey::Of(subject.pod);
  const std::string_view container = subject.container["name"].str();
  if (const auto own = by_pod_.find(pod); own != by_pod_.end())
    return own->second->ItemFor(container);
  for (const UsageRule* rule : general_) {
    if (!rule->Covers(pod.ns.str(), pod.name.str())) continue;
    if (const UsageRule::Item* item = rule->ItemFor(container)) return item;
  }
  return nullptr;
}

Usage UsageRules::Of(const UsageSubject& subject) {
  const UsageRule::Item* item = ItemFor(subject);
  return {.cpu = Amount("cpu", item, subject), .memory = Amount("memory", item, subject)};
}

Quantity UsageRules::Amount(std::string_view resource, const UsageRule::Item* item,
                            const UsageSubject& subject) {
  Result<Quantity> amount;
  if (item != nullptr) {
    amount = item->Evaluate(resource, subject);
  } else if (by_pod_.empty() && general_.empty() && (resource == "cpu" || resource == "memory")) {
    const Value& written = ObjectView(subject.pod)
                               .annotations()[resource == "cpu" ? "kwok.x-k8s.io/usage-cpu"
                                                                : "kwok.x-k8s.io/usage-memory"];
    if (!written.is_null()) amount = Quantity::FromValue(written);
  }
  if (!amount && subject.now >= next_log_) {
    next_log_ = subject.now + 1min;
    Log(LogLevel::kWarning, "the {} usage of {} counts as 0: {}", resource,
        ObjectView(subject.pod).Describe(), amount.error().message);
  }
  return amount.value_or(Quantity());
}

}  // namespace kstage::kubelet
