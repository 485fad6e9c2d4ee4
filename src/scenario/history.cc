#include "scenario/history.h"

#include <algorithm>
#include <utility>

#include "explain/difference.h"
#include "results/timeline.h"
#include "scenario/fence.h"

namespace kstage {
namespace {

constexpr Duration kPollInterval = 1s;

Value VersionName(const Value& object) {
  return Value::Array({ObjectView(object).uid(), ObjectView(object).resource_version()});
}

}  // namespace

History::History(Executor& executor, Cluster& cluster,
                 std::function<void(const KindRef&)> on_change)
    : executor_(executor),
      on_change_(std::move(on_change)),
      start_(executor.Now()),
      discovery_(cluster),
      cache_(executor, cluster, discovery_, Random(0), kPollInterval) {}

void History::Follow(const KindRef& kind) {
  Kind& followed = kinds_[kind];
  if (followed.collection && (*followed.collection)->synced()) return;
  const auto keep = [this, kind, &followed](const ObjectKey& key, const Value&,
                                            const Value& after) {
    Item& item = *followed.objects.try_emplace(key).first;
    item.second.push_back({elapsed(), ++serial_, after});
    followed.log.push_back(&item);
    on_change_(kind);
  };
  followed.collection.reset();
  followed.collection.emplace(
      cache_.Open(kind),
      Collection::Callbacks{.on_change = keep, .on_state = [this] { ++serial_; }});
}

bool History::ready() const {
  return std::ranges::none_of(kinds_, [](const auto& kind) {
    return (*kind.second.collection)->state() == Collection::State::kSyncing;
  });
}

std::string History::ProblemWith(const KindRef& kind) const {
  const Collection& collection = **kinds_.at(kind).collection;
  if (collection.synced() || !collection.problem().empty()) return collection.problem();
  return kind.ToString() + " has not been listed";
}

const std::map<ObjectKey, History::Versions>& History::Of(const KindRef& kind) const {
  return kinds_.at(kind).objects;
}

bool History::HasReached(const KindRef& kind, const Value& object) const {
  const auto found = Of(kind).find(ObjectKey::Of(object));
  if (found == Of(kind).end()) return false;
  bool arrived = false;
  for (const Version& version : found->second) {
    if (version.object.is_null() && arrived) return true;
    arrived = ObjectView(version.object).uid() == ObjectView(object).uid();
    if (VersionNumber(version.object) >= VersionNumber(object)) return true;
  }
  return false;
}

const Value& History::Latest(const KindRef& kind, const Value& object) const {
  const Value& latest = (*kinds_.at(kind).collection)->Find(ObjectKey::Of(object));
  return ObjectView(latest).uid() == ObjectView(object).uid() ? latest : Value::Null();
}

void History::Credit(const Value& object, std::string_view author) {
  if (!object.is_null()) authors_.try_emplace(VersionName(object), author);
}

std::vector<std::string> History::Timeline(const Versions& versions) const {
  constexpr size_t kMostShown = 20;
  const size_t first = versions.size() - std::min(versions.size(), kMostShown);
  std::vector<std::string> lines;
  if (first > 0) lines.push_back(fmt::format("({} earlier changes)", first));
  for (size_t i = first; i < versions.size(); ++i) {
    const Version& version = versions[i];
    const auto author = authors_.find(VersionName(version.object));
    lines.push_back(
        fmt::format("{:>8}  {}{}", FormatElapsed(version.time),
                    author != authors_.end() ? author->second + ": " : "",
                    Summarize(i > 0 ? versions[i - 1].object : Value(), version.object)));
  }
  return lines;
}

}  // namespace kstage
