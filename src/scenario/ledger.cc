#include "scenario/ledger.h"

#include <algorithm>

#include "schema/catalog.h"

namespace kstage {
namespace {

Value NameOf(const Resource& resource, std::string_view ns, std::string_view name) {
  return Value::Array({GroupOf(resource.api_version), resource.kind, ns, name});
}

Value GeneratedNameOf(const Resource& resource, std::string_view ns, const Value& object) {
  return NameOf(resource, ns, fmt::format("{}*", object["metadata"]["generateName"].str()));
}

Value ClaimOf(const Request& creation) {
  const std::string_view name =
      creation.name.empty() ? ObjectView(creation.body).name() : creation.name;
  return name.empty() ? GeneratedNameOf(*creation.resource, creation.ns, creation.body)
                      : NameOf(*creation.resource, creation.ns, name);
}

// A controller manager puts these in every namespace, and the embedded cluster does not.
bool IsFurniture(ObjectView object) {
  return (object.kind() == "ServiceAccount" && object.name() == "default") ||
         (object.kind() == "ConfigMap" && object.name() == "kube-root-ca.crt");
}

}  // namespace

std::vector<std::string> Ledger::namespaces() const {
  std::vector<std::string> names;
  names.reserve(namespaces_.size());
  for (const Value& name : namespaces_) names.emplace_back(name.str());
  std::ranges::sort(names);
  return names;
}

void Ledger::NoteListed(const Query& query) {
  if (!query.label_selector.empty() || !query.field_selector.empty()) return;
  listed_.insert(NameOf(*query.resource, query.ns, ""));
}

void Ledger::NoteDiscovered(const std::string& api_version,
                            const std::vector<Resource>& resources) {
  const std::vector<Resource>& first =
      first_discovered_.try_emplace(api_version, resources).first->second;
  for (const Resource& resource : resources) {
    if (!std::ranges::contains(first, resource.kind, &Resource::kind))
      listed_.insert(NameOf(resource, "", ""));
  }
}

void Ledger::Claim(const Request& creation) {
  ++claims_[ClaimOf(creation)];
  if (!creation.ns.empty()) UseNamespace(creation.ns);
}

void Ledger::Unclaim(const Request& creation) {
  const Value claim = ClaimOf(creation);
  if (--claims_[claim] == 0) claims_.erase(claim);
}

void Ledger::NoteMade(const ResourcePtr& resource, const Value& object) {
  const ObjectView view(object);
  if (view.uid().is_null()) return;
  EntryFor(resource, object).standing = Standing::kMade;
  if (resource->ref() == kNamespace) UseNamespace(view.name());
  for (const Value& claim : view.spec()["volumeClaimTemplates"].items()) {
    const std::string prefix = fmt::format("{}-{}", ObjectView(claim).name(), view.name());
    claim_prefixes_[ObjectKey(view.ns(), prefix)] = view.uid();
  }
}

bool Ledger::Admit(const ResourcePtr& resource, const Value& object, Sight sight) {
  const ObjectView view(object);
  // Metrics have no UID, and nobody writes them.
  if (view.uid().is_null()) return true;
  const Standing standing = EntryFor(resource, object).standing;
  if (standing == Standing::kWatched && sight == Sight::kAllThatIsNew) return true;
  return standing == Standing::kMade || standing == Standing::kShared || resource->ref() == kCrd ||
         (resource->ref() == kNamespace && namespaces_.contains(Value(view.name())));
}

const Ledger::Entry* Ledger::Find(const Resource& resource, const ObjectKey& key) const {
  const auto found = by_name_.find(NameOf(resource, key.ns.str(), key.name.str()));
  return found != by_name_.end() ? found->second : nullptr;
}

Ledger::Entry& Ledger::EntryFor(const ResourcePtr& resource, const Value& object) {
  const ObjectView view(object);
  if (!by_uid_.contains(view.uid())) {
    Entry& added = entries_.emplace_back(resource, ObjectKey::Of(object), view.uid(),
                                         Judge(*resource, object));
    by_uid_[view.uid()] = by_name_[NameOf(*resource, view.ns(), view.name())] = &added;
  }
  Entry& entry = *by_uid_[view.uid()];
  for (const Value& owner : OwnersOf(object)) {
    if (!std::ranges::contains(entry.owners, owner)) entry.owners.push_back(owner);
  }
  return entry;
}

Ledger::Standing Ledger::Judge(const Resource& resource, const Value& object) const {
  const ObjectView view(object);
  if (IsFurniture(view)) return Standing::kForeign;
  const std::vector<Value> owners = OwnersOf(object);
  if (std::ranges::any_of(owners, [this](const Value& uid) { return departed_.contains(uid); })) {
    return Standing::kStray;
  }
  const auto is_made = [this](const Value& uid) {
    const auto found = by_uid_.find(uid);
    return found != by_uid_.end() && found->second->standing == Standing::kMade;
  };
  const bool is_new = listed_.contains(NameOf(resource, "", "")) ||
                      listed_.contains(NameOf(resource, view.ns(), ""));
  const bool within_reach = claims_.contains(NameOf(resource, view.ns(), view.name())) ||
                            claims_.contains(GeneratedNameOf(resource, view.ns(), object)) ||
                            std::ranges::any_of(owners, is_made) || IsMadeNamespace(view.ns()) ||
                            (is_new && namespaces_.contains(Value(view.ns())));
  if (within_reach) return Standing::kShared;
  return is_new && !resource.namespaced ? Standing::kWatched : Standing::kForeign;
}

// An Event belongs to its subject, and a claim to the StatefulSet that asked for it.
std::vector<Value> Ledger::OwnersOf(const Value& object) const {
  const ObjectView view(object);
  std::vector<Value> owners;
  for (const Value& reference : view.owners()) owners.push_back(OwnerView(reference).uid());
  if (view.kind() == "Event") {
    owners.push_back(object[object.has("regarding") ? "regarding" : "involvedObject"]["uid"]);
  } else if (view.kind() == "PersistentVolumeClaim") {
    const auto set =
        claim_prefixes_.find(ObjectKey(view.ns(), view.name().substr(0, view.name().rfind('-'))));
    if (set != claim_prefixes_.end()) owners.push_back(set->second);
  }
  return owners;
}

bool Ledger::IsMadeNamespace(const Value& name) const {
  const Entry* entry = Find({"v1", "Namespace"}, {"", name.str()});
  return entry != nullptr && entry->standing == Standing::kMade;
}

std::vector<Ledger::Entry> Ledger::Belongings() const {
  absl::flat_hash_set<Value> ours;
  const auto is_ours = [&](const Value& uid) { return ours.contains(uid); };
  // A dependent may have been seen before its owner.
  for (size_t before = SIZE_MAX; before != ours.size();) {
    before = ours.size();
    for (const Entry& entry : entries_) {
      if (entry.standing == Standing::kMade || entry.standing == Standing::kStray ||
          (entry.standing == Standing::kShared && std::ranges::any_of(entry.owners, is_ours))) {
        ours.insert(entry.uid);
      }
    }
  }
  std::vector<Entry> belongings;
  std::ranges::copy_if(entries_, std::back_inserter(belongings), is_ours, &Entry::uid);
  return belongings;
}

}  // namespace kstage
