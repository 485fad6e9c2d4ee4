#include "snapshot/restoration.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

#include "base/log.h"
#include "base/progress.h"
#include "cluster/client/batch.h"
#include "cluster/client/crd.h"
#include "kube/object.h"
#include "schema/catalog.h"
#include "snapshot/object_writer.h"
#include "snapshot/snapshot.h"

namespace kstage {
namespace {

// Group, kind, namespace and name. UIDs differ from cluster to cluster, and these do not.
using Identity = std::tuple<Value, Value, Value, Value>;

Identity IdentityOf(const Value& typed, std::string_view ns, const Value& name) {
  return {GroupOf(typed["apiVersion"].str()), typed["kind"], ns, name};
}

Identity IdentityOf(const Value& object) {
  return IdentityOf(object, ObjectView(object).ns(), object["metadata"]["name"]);
}

// An owner is in its dependent's namespace, or in none.
template <typename T>
const T* FindOwner(const absl::flat_hash_map<Identity, T>& map, const Value& object,
                   const Value& reference) {
  auto found = map.find(IdentityOf(reference, ObjectView(object).ns(), reference["name"]));
  if (found == map.end()) found = map.find(IdentityOf(reference, "", reference["name"]));
  return found != map.end() ? &found->second : nullptr;
}

// A node that was simulated on loopback names the port of the kubelet that it had.
Value WithKubeletPort(const Value& object, int port) {
  const auto is_local = [](const Value& entry) { return entry["address"] == "localhost"; };
  if (KindRef::Of(object) != kNode ||
      std::ranges::none_of(object["status"]["addresses"].items(), is_local)) {
    return object;
  }
  return object.WithPath({"status", "daemonEndpoints", "kubeletEndpoint", "Port"}, port);
}

class Restoration {
 public:
  Restoration(Session& session, std::span<const Value> objects, int kubelet_port)
      : session_(session) {
    for (const Value& object : objects) {
      if (!BelongsToControlPlane(object)) Add(WithKubeletPort(object, kubelet_port));
    }
    for (size_t i = 0; i < entries_.size(); ++i) Rank(i, 0);
    std::ranges::stable_sort(entries_, {}, &Entry::rank);
  }

  Result<> Run() {
    Progress progress("restored", entries_.size());
    const auto same_rank = [](const Entry& a, const Entry& b) { return a.rank == b.rank; };
    for (const std::span<Entry> wave : entries_ | std::views::chunk_by(same_rank)) {
      if (wave.front().rank.first == Tier::kAdmission) KSTAGE_TRY(Settle());
      KSTAGE_TRY(Prepare(wave));
      for (Entry& entry : wave) Write(entry, [&] { progress.Advance(); });
      KSTAGE_TRY(session_.Drain());
      KSTAGE_TRY(AwaitKinds(wave));
    }
    KSTAGE_TRY(Settle());
    KSTAGE_TRY(ResumeDeletions());
    return Conclude();
  }

 private:
  struct Entry {
    Value saved;
    // Its tier, and how many owners stand above it there.
    std::pair<Tier, int> rank{Tier::kFoundation, -1};
    ResourcePtr resource;
    Value written;  // What was last asked for.
    std::string fault;
  };

  // As when one applies manifests, the last of a name counts.
  void Add(const Value& object) {
    const auto [place, first] = places_.try_emplace(IdentityOf(object), entries_.size());
    if (first) entries_.emplace_back();
    entries_[place->second].saved = object;
  }

  // It saves writes, and Settle makes up for what it gets wrong, as in a ring of owners.
  std::pair<Tier, int> Rank(size_t index, int depth) {
    constexpr int kDeepest = 32;
    Entry& entry = entries_[index];
    if (entry.rank.second >= 0) return entry.rank;
    entry.rank = {TierOf(entry.saved), 0};
    for (const Value& reference : ObjectView(entry.saved).owners()) {
      const size_t* owner = FindOwner(places_, entry.saved, reference);
      if (owner == nullptr || depth > kDeepest) continue;
      const auto [tier, level] = Rank(*owner, depth + 1);
      if (tier == entry.rank.first) entry.rank.second = std::max(entry.rank.second, level + 1);
    }
    return entry.rank;
  }

  // Lists the kind on first use. Null if it is not served.
  Result<ResourcePtr> Survey(const KindRef& kind) {
    if (const auto found = resources_.find(kind); found != resources_.end()) return found->second;
    KSTAGE_ASSIGN(const ResourcePtr resource, session_.ResolveIfServed(kind));
    if (resource && resource->listable) {
      KSTAGE_TRY(session_.ForEach(
          {resource}, 500, [&](const Value& object) { live_[IdentityOf(object)] = object; }));
    }
    return resources_[kind] = resource;
  }

  Result<> Prepare(std::span<Entry> wave) {
    std::set<std::pair<std::string, std::string>> accounts;
    std::set<std::string> namespaces;
    for (Entry& entry : wave) {
      const Result<ResourcePtr> resource = Survey(KindRef::Of(entry.saved));
      if (!resource) KSTAGE_TRY(session_.Check());
      if (!resource || !*resource) {
        entry.fault = resource ? "the cluster does not serve " + KindRef::Of(entry.saved).ToString()
                               : resource.error().message;
        continue;
      }
      entry.resource = *resource;
      if (!entry.resource->namespaced) {
        entry.saved = entry.saved.WithoutPath({"metadata", "namespace"});
      } else if (ObjectView(entry.saved).ns().empty()) {
        entry.saved = entry.saved.WithPath({"metadata", "namespace"}, "default");
      }
      const ObjectView view(entry.saved);
      for (const Value& reference : view.owners()) std::ignore = Survey(KindRef::Of(reference));
      if (!view.ns().empty()) namespaces.emplace(view.ns());
      if (TierOf(entry.saved) == Tier::kPod)
        accounts.emplace(view.ns(), view.spec()["serviceAccountName"].str());
      Record(entry, Live(entry));
    }
    for (const std::string& name : namespaces) KSTAGE_TRY(Provide("Namespace", "", name));
    KSTAGE_TRY(session_.Drain());
    for (const auto& [ns, name] : accounts)
      KSTAGE_TRY(Provide("ServiceAccount", ns, name.empty() ? "default" : name));
    return session_.Drain();
  }

  // Makes what the snapshot lacks and its objects need. If that fails, they will say so.
  Result<> Provide(const std::string& kind, const std::string& ns, const std::string& name) {
    KSTAGE_ASSIGN(const ResourcePtr resource, Survey({"v1", kind}));
    const Value object =
        Value::Object({{"apiVersion", "v1"},
                       {"kind", kind},
                       {"metadata", Value::Object({{"name", name}, {"namespace", ns}})}});
    if (!resource || live_.contains(IdentityOf(object))) return {};
    session_.Queue({.verb = Request::Verb::kCreate, .resource = resource, .ns = ns, .body = object},
                   [this](const ApiResult<Value>& answer) {
                     if (answer) live_[IdentityOf(*answer)] = *answer;
                   });
    return {};
  }

  Value Live(const Entry& entry) const {
    const auto found = live_.find(IdentityOf(entry.saved));
    return found != live_.end() ? found->second : Value();
  }

  void Record(const Entry& entry, const Value& live) {
    if (live.is_null()) return void(live_.erase(IdentityOf(entry.saved)));
    live_[IdentityOf(entry.saved)] = live;
    if (const Value& uid = ObjectView(entry.saved).uid(); !uid.str().empty())
      uids_[uid] = ObjectView(live).uid();
  }

  // UIDs also stand in a volume's claimRef, in Endpoints, in the labels of a Job's pods and more.
  Value WithNewUids(const Value& value) const {
    if (const auto found = uids_.find(value); found != uids_.end()) return found->second;
    if (value.empty()) return value;
    std::vector<Value> parts;
    for (const Value& part : value.is_array() ? value.items() : value.values())
      parts.push_back(WithNewUids(part));
    return value.is_array() ? Value::Array(parts) : value.WithValues(parts);
  }

  // The garbage collector deletes an object whose owner is absent, unless it cannot look for that.
  bool Dangles(const Value& object, const Value& reference) const {
    const auto served = resources_.find(KindRef::Of(reference));
    return FindOwner(live_, object, reference) == nullptr && served != resources_.end() &&
           served->second != nullptr;
  }

  Value Wanted(const Entry& entry) const {
    const Value object = WithNewUids(entry.saved);
    Value owners;
    for (const Value& reference : ObjectView(object).owners()) {
      if (Dangles(object, reference)) continue;
      const Value* owner = FindOwner(live_, object, reference);
      owners = owners.Appended(owner != nullptr ? reference.With("uid", ObjectView(*owner).uid())
                                                : reference);
    }
    return owners.is_null() ? object.WithoutPath({"metadata", "ownerReferences"})
                            : object.WithPath({"metadata", "ownerReferences"}, owners);
  }

  void Write(Entry& entry, const std::function<void()>& done) {
    if (!entry.fault.empty()) return done();
    entry.written = Wanted(entry);
    WriteObject(session_, entry.resource, entry.written, Live(entry),
                [this, &entry, done](const Value& live, const std::string& fault) {
                  entry.fault = fault;
                  Record(entry, live);
                  done();
                });
  }

  // Writes again those that name an object which has got its UID since.
  Result<> Settle() {
    const auto but_own_uid = [](const Value& o) { return o.WithoutPath({"metadata", "uid"}); };
    for (Entry& entry : entries_) {
      if (!entry.written.is_null() && but_own_uid(Wanted(entry)) != but_own_uid(entry.written))
        Write(entry, [] {});
    }
    return session_.Drain();
  }

  Result<> AwaitKinds(std::span<Entry> wave) {
    for (Entry& entry : wave) {
      if (!KindRef::Of(entry.saved).IsSameAs(kCrd) || !entry.fault.empty()) continue;
      if (const Result<> served = AwaitServed(session_, entry.saved, Served::kDiscovered); !served)
        entry.fault = served.error().message;
      std::erase_if(resources_, [](const auto& known) { return known.second == nullptr; });
    }
    return {};
  }

  // The server lets nothing be created as already terminating.
  Result<> ResumeDeletions() {
    for (Entry& entry : entries_) {
      const ObjectView view(entry.saved);
      if (!view.terminating() || !entry.fault.empty()) continue;
      session_.Queue({.verb = Request::Verb::kDelete,
                      .resource = entry.resource,
                      .ns = std::string(view.ns()),
                      .name = std::string(view.name()),
                      .body = Value::Object(
                          {{"gracePeriodSeconds", view.metadata()["deletionGracePeriodSeconds"]}})},
                     [&entry](const ApiResult<Value>& answer) {
                       if (!answer && answer.error().code != 404)
                         entry.fault = answer.error().message;
                     });
    }
    return session_.Drain();
  }

  Result<> Conclude() const {
    Failures failures;
    std::vector<std::string> orphans;
    for (const Entry& entry : entries_) {
      const ObjectView view(entry.saved);
      if (!entry.fault.empty()) {
        failures.Add(view.Describe(), entry.fault);
      } else if (std::ranges::any_of(view.owners(), [&](const Value& reference) {
                   return Dangles(entry.saved, reference);
                 })) {
        orphans.push_back(view.Describe());
      }
    }
    if (!orphans.empty()) {
      Log(LogLevel::kWarning,
          "{} objects, such as {}, have an owner that is not in the cluster; they are restored "
          "without that link, as it would get them deleted",
          orphans.size(), orphans.front());
    }
    KSTAGE_TRY(failures.Verdict(entries_.size(), "restored"));
    Log(LogLevel::kInfo, "restored {} objects", entries_.size());
    return {};
  }

  Session& session_;
  std::vector<Entry> entries_;
  // Only until the entries are sorted.
  absl::flat_hash_map<Identity, size_t> places_;
  std::map<KindRef, ResourcePtr> resources_;
  absl::flat_hash_map<Identity, Value> live_;
  // From those in the snapshot to those in the cluster.
  absl::flat_hash_map<Value, Value> uids_;
};

}  // namespace

Result<> Restore(Session& session, std::span<const Value> objects, int kubelet_port) {
  return Restoration(session, objects, kubelet_port).Run();
}

}  // namespace kstage
