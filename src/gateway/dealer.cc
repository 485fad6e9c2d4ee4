#include "gateway/dealer.h"

#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/random.h"

namespace kstage::gateway {
namespace {

constexpr int kMostBrokenWatches = 3;

}  // namespace

Result<Only> Only::Parse(std::string_view text) {
  constexpr auto kVerbs = std::to_array<std::string_view>(
      {"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "*"});
  std::vector<std::string> parts = absl::StrSplit(text, '/');
  if (parts.size() < 2 || parts.size() > 3 || std::ranges::contains(parts, ""))
    return Fail("{:?} is not VERB/RESOURCE, such as update/deployments or */pods/status", text);
  if (!std::ranges::contains(kVerbs, parts[0]))
    return Fail("{:?} is no verb; the verbs are {}", parts[0], fmt::join(kVerbs, ", "));
  parts.resize(3);
  return Only{parts[0], parts[1], parts[2], std::string(text)};
}

bool Only::Covers(const Occasion& occasion, bool spared) const {
  const std::pair<std::string_view, std::string_view> named =
      absl::StrSplit(occasion.resource, '/');
  return (verb == "*" || verb == (occasion.verb == kEventVerb ? "watch" : occasion.verb)) &&
         (resource == "*" ? !spared : resource == named.first || resource == occasion.plural()) &&
         (subresource.empty() || subresource == named.second);
}

bool Odds::Exposes(const Occasion& occasion) const {
  const bool is_spared = spared.contains(occasion.plural());
  if (only.empty()) return !is_spared;
  return std::ranges::any_of(only,
                             [&](const Only& rule) { return rule.Covers(occasion, is_spared); });
}

std::optional<Fault> Dealer::Deal(Occasion& occasion, std::span<const Effect> possible) {
  if (occasion.program == spared_) return std::nullopt;
  occasion.attempt = 0;
  occasion.attempt = ++attempts_[occasion];
  if (allowance_ == 0 && !std::holds_alternative<Odds>(orders_)) return std::nullopt;
  if (const auto* odds = std::get_if<Odds>(&orders_)) return Draw(*odds, occasion, possible);
  for (const Fault& fault : std::get<std::vector<Fault>>(orders_)) {
    if (fault.at == occasion && std::ranges::contains(possible, fault.effect)) return fault;
  }
  return std::nullopt;
}

std::optional<Fault> Dealer::Draw(const Odds& odds, const Occasion& occasion,
                                  std::span<const Effect> possible) {
  for (const Only& rule : odds.only) {
    if (rule.Covers(occasion, odds.spared.contains(occasion.plural()))) used_.insert(rule.text);
  }
  if (allowance_ == 0 || !odds.Exposes(occasion)) return std::nullopt;
  std::map<FaultKind, std::vector<Effect>> choices;
  for (const Effect effect : possible) {
    if (odds.kinds.contains(InfoOf(effect).kind)) choices[InfoOf(effect).kind].push_back(effect);
  }
  Random random = Random(odds.seed)
                      .Fork(occasion.program)
                      .Fork(occasion.verb)
                      .Fork(occasion.resource)
                      .Fork(occasion.name)
                      .Fork(occasion.attempt);
  if (choices.empty() || !random.Chance(odds.rate)) return std::nullopt;
  const std::vector<Effect>& effects =
      std::next(choices.begin(), static_cast<int>(random.Below(choices.size())))->second;
  const EffectInfo& info = InfoOf(effects[random.Below(effects.size())]);
  Fault fault{
      occasion, info.effect,
      std::chrono::floor<std::chrono::milliseconds>(random.Between(info.shortest, info.longest))};
  if (!allowance_) return fault;
  if (fault.breaks_watch() &&
      ++broken_watches_[{occasion.program, occasion.resource}] > kMostBrokenWatches)
    return std::nullopt;
  --*allowance_;
  return fault;
}

bool Dealer::idle() const {
  const auto* plan = std::get_if<std::vector<Fault>>(&orders_);
  return plan != nullptr && plan->empty();
}

std::vector<std::string> Dealer::Unused() const {
  std::vector<std::string> unused;
  if (const auto* odds = std::get_if<Odds>(&orders_)) {
    for (const Only& rule : odds->only) {
      if (!used_.contains(rule.text)) unused.push_back(rule.text);
    }
  }
  return unused;
}

}  // namespace kstage::gateway
