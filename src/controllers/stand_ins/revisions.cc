#include "controllers/stand_ins/revisions.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace kstage::stand_ins {
namespace {

// Some versions of Kubernetes write a null time into a template.
Value Plain(const Value& pod_template) {
  return pod_template.Without("$patch").WithoutPath({"metadata", "creationTimestamp"});
}

Value TemplateIn(const Value& revision) { return Plain(revision["data"]["spec"]["template"]); }

int64_t NumberOf(const Value& revision) { return revision["revision"].integer(); }

Value NewRevision(const Turn& turn, std::string_view hash, int64_t number) {
  const PodView pod_template = turn.view.pod_template();
  const std::string_view label =
      turn.view.kind() == kDaemonSet.kind ? kRevisionLabel : "controller.kubernetes.io/hash";
  const Value metadata = Value::Object({{"name", fmt::format("{}-{}", turn.view.name(), hash)},
                                        {"labels", pod_template.labels().With(label, hash)}});
  // The data is the patch that `kubectl rollout undo` sends.
  return NewDependent(turn.object, kControllerRevision, metadata)
      .With("revision", number)
      .WithPath({"data", "spec", "template"}, pod_template.object().With("$patch", "replace"));
}

}  // namespace

Revisions::Revisions(std::shared_ptr<Collection> revisions)
    : revisions_(std::move(revisions)), owned_(revisions_, ByController()), orphans_(revisions_) {}

Value Revisions::Latest(Turn& turn, std::string_view hash) {
  if (turn.AddAll(orphans_.Adoptions(turn.view, turn.reader))) return {};
  const Value wanted = Plain(turn.view.pod_template().object());
  Value latest;
  int64_t highest = 0;
  for (const auto& [key, revision] : owned_.Lookup(turn.view.uid(), turn.reader)) {
    highest = std::max(highest, NumberOf(revision));
    if (TemplateIn(revision) == wanted && NumberOf(revision) >= NumberOf(latest)) latest = revision;
  }
  if (latest.is_null()) {
    const ObjectKey key(turn.view.ns(), fmt::format("{}-{}", turn.view.name(), hash));
    const std::string word = !hash.empty() && revisions_->Find(key).is_null()
                                 ? std::string(hash)
                                 : FreshHash(wanted, ObjectKey::Of(turn.object), *revisions_);
    turn.Add(Write::Create(NewRevision(turn, word, highest + 1)));
  } else if (NumberOf(latest) < highest) {
    turn.Add(Write::To(latest, Write::Action::kPatch, Value::Object({{"revision", highest + 1}})));
  }
  return latest;
}

Value Revisions::TemplateOf(const Turn& turn, std::string_view name) const {
  const Value& revision = revisions_->Find({turn.view.ns(), name});
  return revision.is_null() ? Value() : TemplateIn(revision);
}

void Revisions::Trim(Turn& turn, const absl::flat_hash_set<Value>& in_use) {
  std::vector<Value> unused;
  for (const auto& [key, revision] : owned_.Lookup(turn.view.uid(), turn.reader)) {
    if (!in_use.contains(key.name)) unused.push_back(revision);
  }
  std::ranges::stable_sort(unused, {}, NumberOf);
  const int64_t kept = turn.view.history_limit();
  for (int64_t i = 0; i < std::ssize(unused) - kept; ++i) {
    turn.Add(Write::To(unused[i], Write::Action::kDelete));
  }
}

}  // namespace kstage::stand_ins
