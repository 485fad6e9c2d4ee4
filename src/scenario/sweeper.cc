#include "scenario/sweeper.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "cluster/client/session.h"
#include "scenario/player.h"
#include "schema/catalog.h"

namespace kstage {
namespace {

using Entry = Ledger::Entry;
using Verb = Request::Verb;

constexpr Duration kLongestSweep = 1min;

bool Is(const Entry& entry, const KindRef& kind) { return entry.resource->ref() == kind; }

// Owners go before their pods, which they would replace, and containers after their contents.
int TurnOf(const Entry& entry) {
  if (Is(entry, kCrd)) return 4;
  if (Is(entry, kNamespace)) return 3;
  if (Is(entry, {"v1", "Pod"})) return 2;
  return entry.standing == Ledger::Standing::kMade ? 0 : 1;
}

Request To(const Entry& entry, Verb verb, Value body = {}) {
  return {.verb = verb,
          .resource = entry.resource,
          .ns = std::string(entry.key.ns.str()),
          .name = std::string(entry.key.name.str()),
          .body = std::move(body)};
}

class Sweeper {
 public:
  Sweeper(Executor& executor, Cluster& cluster, Ledger& ledger)
      : session_(executor, cluster,
                 {.patience = kLongestSweep, .check = [this] { return InTime(); }}),
        ledger_(ledger) {}

  // A controller may make more while its object is removed, so it ends with a round that finds
  // none.
  Result<> Run() {
    while (true) {
      ListOffspring();
      std::vector<Entry> left = ledger_.Belongings();
      std::erase_if(left, [&](const Entry& entry) { return gone_.contains(entry.uid); });
      if (left.empty()) return {};
      if (session_.Now() > deadline_) {
        return Fail("cannot remove {} {}{}: {}", left[0].resource->kind, left[0].key.ToString(),
                    left.size() > 1 ? fmt::format(" and {} more", left.size() - 1) : "", error_);
      }
      const size_t gone_before = gone_.size();
      RemoveInTurns(left);
      if (gone_.size() == gone_before) std::ignore = session_.Pause(50ms);
    }
  }

 private:
  Result<> InTime() const {
    if (session_.Now() > deadline_) return Fail("{}", error_);
    return {};
  }

  // Keeps the last failure, as the likely reason for what is left in the end.
  template <typename T>
  ApiResult<T> Noted(ApiResult<T> answer) {
    if (!answer && answer.error().code != 404) error_ = answer.error().message;
    return answer;
  }
  ApiResult<Value> Send(const Request& request) { return Noted(session_.Send(request)); }
  void Drain() {
    if (const Result<> drained = session_.Drain(); !drained) error_ = drained.error().message;
  }

  void List(const ResourcePtr& resource, const std::string& ns, bool all_ours) {
    const auto note = [this, resource, all_ours](ApiResult<Page> page) {
      for (const Value& object : Noted(std::move(page)).value_or(Page()).items) {
        if (all_ours) {
          ledger_.NoteMade(resource, object);
        } else {
          ledger_.Admit(resource, object, Ledger::Sight::kWithinReach);
        }
      }
    };
    session_.QueueList({.resource = resource, .ns = ns}, note);
  }

  void ListOffspring() {
    for (const KindRef& kind : OffspringKinds()) {
      const auto resource =
          std::make_shared<const Resource>(*schema::Catalog::Builtin().FindResource(kind));
      for (const std::string& ns : ledger_.namespaces()) List(resource, ns, false);
    }
    Drain();
  }

  void RemoveInTurns(const std::vector<Entry>& entries) {
    std::map<int, std::vector<Entry>> turns;
    for (const Entry& entry : entries) turns[TurnOf(entry)].push_back(entry);
    for (const auto& [turn, due] : turns) {
      for (const Entry& entry : due) Is(entry, kNamespace) ? RemoveNamespace(entry) : Remove(entry);
      Drain();
    }
  }

  // Gives the object if it is still there.
  Value Note(const Entry& entry, const ApiResult<Value>& answer) {
    // 409 says that the name now has another UID.
    const bool gone = answer ? (*answer)["kind"] == "Status"
                             : answer.error().code == 404 || answer.error().code == 409;
    if (gone) gone_.insert(entry.uid);
    return gone ? Value() : answer.value_or(Value());
  }

  static Request Deletion(const Entry& entry) {
    return To(entry, Verb::kDelete,
              Value::Object({{"gracePeriodSeconds", 0},
                             {"propagationPolicy", "Background"},
                             {"preconditions", Value::Object({{"uid", entry.uid}})}}));
  }

  void Remove(const Entry& entry) {
    session_.Queue(Deletion(entry), [this, entry](const ApiResult<Value>& answer) {
      const Value object = Note(entry, Noted(answer));
      // The finalizer of a CRD is the server's own, and removes its objects.
      if (!Is(entry, kCrd)) DropFinalizers(entry, object);
    });
  }

  void DropFinalizers(const Entry& entry, const Value& object) {
    if (ObjectView(object).finalizers().empty()) return;
    const Value metadata = Value::Object({{"uid", entry.uid}, {"finalizers", Value()}});
    session_.Queue(To(entry, Verb::kPatch, Value::Object({{"metadata", metadata}})),
                   [this](const ApiResult<Value>& answer) { std::ignore = Noted(answer); });
  }

  // It does the work of the namespace controller, which may be absent, and waits five seconds.
  void RemoveNamespace(const Entry& entry) {
    const Value object = Note(entry, Send(Deletion(entry)));
    if (object.is_null()) return;
    const std::string name(entry.key.name.str());
    for (const ResourcePtr& resource : NamespacedResources()) List(resource, name, true);
    Drain();
    const auto is_inside = [&](const Entry& other) {
      return other.key.ns == entry.key.name && !gone_.contains(other.uid);
    };
    if (std::ranges::any_of(ledger_.Belongings(), is_inside)) return;
    Request finalize = To(entry, Verb::kUpdate, object.WithoutPath({"spec", "finalizers"}));
    finalize.subresource = "finalize";
    if (Send(finalize)) DropFinalizers(entry, object);
  }

  const std::vector<ResourcePtr>& NamespacedResources() {
    if (!namespaced_.empty()) return namespaced_;
    for (const std::string& version :
         Noted(session_.ApiVersions()).value_or(std::vector<std::string>())) {
      for (const ResourcePtr& resource :
           Noted(session_.Discover(version)).value_or(std::vector<ResourcePtr>())) {
        if (resource->namespaced && resource->listable && resource->watchable)
          namespaced_.push_back(resource);
      }
    }
    return namespaced_;
  }

  Session session_;
  Ledger& ledger_;
  Time deadline_ = session_.Now() + kLongestSweep;
  absl::flat_hash_set<Value> gone_;
  std::vector<ResourcePtr> namespaced_;
  std::string error_ = "it does not go away";
};

}  // namespace

Result<> Sweep(Executor& executor, Cluster& cluster, Ledger& ledger) {
  return Sweeper(executor, cluster, ledger).Run();
}

}  // namespace kstage
