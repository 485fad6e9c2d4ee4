#include "cluster/embedded/object_intake.h"

#include <string>
#include <utility>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/pod_rules.h"
#include "schema/normalize.h"

namespace kstage::embedded {
namespace {

std::string GenerateName(const Kind& kind, const ObjectView& object, Random& random) {
  for (int attempt = 1;; ++attempt) {
    std::string name(object.metadata()["generateName"].str().substr(0, 58));
    name += NameSuffix(random);
    if (attempt == 8 || kind.table->Find(kind.Key(object.ns(), name)).object.is_null()) return name;
  }
}

Value KeepServerMetadata(const Value& before, Value metadata) {
  if (metadata == before) return metadata;
  for (const char* field : {"creationTimestamp", "generation", "resourceVersion"}) {
    metadata = WithOrWithout(metadata, field, before[field]);
  }
  if (before.has("deletionTimestamp")) {
    metadata = metadata.With("deletionTimestamp", before["deletionTimestamp"]);
  }
  return WithDefaults(metadata,
                      {{"deletionGracePeriodSeconds", before["deletionGracePeriodSeconds"]},
                       {"uid", before["uid"]}});
}

Value ConfineStatusWrite(const Kind& kind, const Value& before, const Value& proposed) {
  Value after = WithOrWithout(before, "status", proposed["status"]);
  if (kind.rules->settle_status != nullptr) after = kind.rules->settle_status(before, after);
  Value metadata = proposed["metadata"];
  if (!kind.builtin || metadata == before["metadata"]) return after;
  const auto keep = [&](std::string_view field) {
    metadata = WithOrWithout(metadata, field, before["metadata"][field]);
  };
  if (kind.Is("Pod")) {
    keep("ownerReferences");
    keep("deletionTimestamp");
  }
  if (kind.Is("Deployment")) keep("labels");
  return after.With("metadata", KeepServerMetadata(before["metadata"], metadata));
}

Value WithResourcesOf(const Value& before, const Value& proposed) {
  Value spec = before["spec"];
  for (const char* list : {"containers", "initContainers"}) {
    spec = EditItems(spec, list, [&](const Value& container) {
      const Value& wanted = FindBy(proposed["spec"][list].items(), "name", container["name"]);
      if (wanted.is_null()) return container;
      return WithOrWithout(container.With("resources", wanted["resources"]), "resizePolicy",
                           wanted["resizePolicy"]);
    });
  }
  return before.With("spec", spec);
}

Value WithPartOf(const Value& before, const Value& proposed, std::string_view key,
                 std::string_view part) {
  return before.With(key, WithOrWithout(before[key], part, proposed[key][part]));
}

}  // namespace

Result<Value> Decode(const Kind& kind, const Value& given, const Value& ns, const Value& before) {
  if (!given.is_object()) return Fail("expected an object, found {}", given.type_name());
  Value object = given;
  if (!given.has("apiVersion") || !given.has("kind")) {
    object = given.With("apiVersion", kind.resource.api_version).With("kind", kind.resource.kind);
  }
  if (const Value& metadata = given["metadata"]; metadata.is_object() || metadata.is_null()) {
    const Value own = WithOrWithout(metadata, "namespace", ns.str().empty() ? Value() : ns);
    object = WithOrWithout(object, "metadata", WithOrWithout(own, "managedFields", Value()));
  }
  return schema::Normalize(object, kind.type, before);
}

std::string NameSuffix(Random& random) {
  // Without vowels, so that no suffix is a word.
  constexpr std::string_view kAlphabet = "bcdfghjklmnpqrstvwxz2456789";
  std::string suffix;
  for (int i = 0; i < 5; ++i) suffix += kAlphabet[random.Below(kAlphabet.size())];
  return suffix;
}

Value PriorityClassOf(Store& store, const Value& pod) {
  const Table& classes = store.TableOf("scheduling.k8s.io", "PriorityClass");
  const std::string_view name = pod["spec"]["priorityClassName"].str();
  if (!name.empty()) return classes.Find({"", name}).object;
  Value fallback;
  classes.Scan("", {}, nullptr, [&](const ObjectKey&, const Stored& stored) {
    if (stored.object["globalDefault"].boolean()) fallback = stored.object;
    return fallback.is_null();
  });
  return fallback;
}

Value Initialize(Store& store, const Kind& kind, Value object, Random& random, Time now) {
  const ObjectView view(object);
  const bool generates = view.name().empty() && view.metadata().has("generateName");
  object = object.With(
      "metadata",
      WithDefaults(view.metadata(),
                   {{"creationTimestamp", FormatTime(now)},
                    {"generation", kind.rules->has_generation ? Value(1) : Value()},
                    {"name", generates ? Value(GenerateName(kind, view, random)) : Value()},
                    {"uid", random.Uuid()}}));

  if (kind.rules->prepare_new != nullptr) object = kind.rules->prepare_new(object);
  return kind.Is("Pod") && !(store.served() && object["spec"].has("priority"))
             ? WithPriority(object, PriorityClassOf(store, object))
             : object;
}

Value InitialStatus(const Kind& kind, const Value& object, Time now) {
  if (kind.rules->initial_status != nullptr) return kind.rules->initial_status(object, now);
  if (!kind.builtin || !kind.resource.has_status) return {};
  return schema::Normalize(Value::Object(), kind.type->MemberType("status")).value();
}

Value ConfineWrite(const Kind& kind, std::string_view subresource, const Value& before,
                   const Value& proposed) {
  if (subresource == "status") return ConfineStatusWrite(kind, before, proposed);
  if (subresource == "finalize") return before.With("spec", proposed["spec"]);

  if (subresource == "approval") return WithPartOf(before, proposed, "status", "conditions");

  Value after = kind.rules->WithDefaults(proposed);
  if (subresource == "resize") return WithResourcesOf(before, after);
  if (subresource == "ephemeralcontainers")
    return WithPartOf(before, after, "spec", "ephemeralContainers");
  if (kind.resource.has_status) after = WithOrWithout(after, "status", before["status"]);
  if (kind.rules->prepare_update != nullptr) after = kind.rules->prepare_update(before, after);
  return after.With("metadata", KeepServerMetadata(before["metadata"], after["metadata"]));
}

Value WithNextGeneration(const Kind& kind, const Value& before, const Value& after) {
  if (!kind.rules->has_generation) return after;
  const auto differs_from = [&](const Value& a, const Value& b) {
    for (const auto& [key, value] : a.members()) {
      const bool counts = key != "metadata" && (key != "status" || !kind.resource.has_status);
      if (counts && value != b[key]) return true;
    }
    return false;
  };
  const bool changed = differs_from(before, after) || differs_from(after, before) ||
                       (kind.Is("Deployment") &&
                        ObjectView(before).annotations() != ObjectView(after).annotations());
  return after.WithPath({"metadata", "generation"},
                        before["metadata"]["generation"].integer() + (changed ? 1 : 0));
}

}  // namespace kstage::embedded
