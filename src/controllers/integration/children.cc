#include "controllers/integration/children.h"

#include <algorithm>
#include <utility>

#include "kube/quantity.h"

namespace kstage::camel {
namespace {

// The hash of what was last applied. It shows that a field is no longer wanted.
constexpr std::string_view kAppliedAnnotation = "kstage.dev/applied";

// Whether `live` has all of `wanted`, given that a server adds defaults and drops zeros.
bool Covers(const Value& live, const Value& wanted, bool quantities = false) {
  if (live == wanted) return true;
  if (wanted.is_object()) {
    return std::ranges::all_of(wanted.keys(), [&](const Value& key) {
      return Covers(live[key.str()], wanted[key.str()], quantities || key == "resources");
    });
  }
  if (wanted.at(0).is_object()) {
    return std::ranges::all_of(wanted.items(), [&](const Value& item) {
      return std::ranges::any_of(live.items(), [&](const Value& it) { return Covers(it, item); });
    });
  }
  if (live.is_null())
    return wanted.empty() && wanted.str().empty() && wanted.number() == 0 && !wanted.boolean();
  const Result<Quantity> amount = Quantity::FromValue(wanted);
  return quantities && amount && Quantity::FromValue(live).value_or(Quantity()) == *amount;
}

Write Apply(const Value& manifest) {
  return {.kind = KindRef::Of(manifest),
          .key = ObjectKey::Of(manifest),
          .body = manifest,
          .patch_type = PatchType::kApply,
          .field_manager = "camel-k-operator"};
}

}  // namespace

Children::Kind::Kind(const std::shared_ptr<Collection>& collection)
    : objects(collection),
      by_owner(collection,
               {.keys =
                    [](const Value& object, const Index&) {
                      const OwnerView owner = ObjectView(object).controller();
                      return owner.is(kIntegration) ? std::vector{owner.uid()}
                                                    : std::vector<Value>();
                    },
                .projection = [](const Value& object) { return ObjectView(object).uid(); }}) {}

Children::Children(Cache& cache)
    : built_in_("the Integration controller", {cache.Open(kConfigMap), cache.Open(kService),
                                               cache.Open(kDeployment), cache.Open(kCronJob)}),
      knative_(cache.Open(kKnativeService)) {
  for (const KindRef& kind : {kConfigMap, kService, kDeployment, kCronJob, kKnativeService}) {
    kinds_.try_emplace(kind, cache.Open(kind));
  }
}

bool Children::Complete(Reader& reader) { return built_in_.Met(reader) && knative_.Known(reader); }

const Value& Children::Get(const KindRef& kind, const ObjectKey& key, Reader& reader) {
  return kinds_.at(kind).objects->Get(key, reader);
}

Children::Upkeep Children::Keep(ObjectView owner, const std::vector<Value>& wanted,
                                Reader& reader) {
  Upkeep upkeep;
  for (const Value& plain : wanted) {
    const Value manifest =
        plain.WithPath({"metadata", "annotations", kAppliedAnnotation}, ShortHash(plain));
    const ObjectView live(Get(KindRef::Of(manifest), ObjectKey::Of(manifest), reader));
    const OwnerView controller = live.controller();
    if (live.exists() && controller.uid() != owner.uid() &&
        live.label(kIntegrationLabel) != owner.name()) {
      return {.obstacle = live.Describe()};
    }
    // Such as the Service of a Knative Service that is about to go.
    const bool borrowed = controller.exists() && !controller.is(kIntegration);
    if (!borrowed && !Covers(live.object(), manifest)) upkeep.writes.push_back(Apply(manifest));
  }
  for (auto& [kind, cached] : kinds_) {
    for (const auto& [key, uid] : cached.by_owner.Lookup(owner.uid(), reader)) {
      const auto is_it = [&](const Value& m) {
        return KindRef::Of(m) == kind && ObjectKey::Of(m) == key;
      };
      if (std::ranges::any_of(wanted, is_it)) continue;
      upkeep.writes.push_back(Write::To(cached.objects->Find(key), Write::Action::kDelete,
                                        Fields({{"propagationPolicy", "Background"}})));
    }
  }
  return upkeep;
}

}  // namespace kstage::camel
