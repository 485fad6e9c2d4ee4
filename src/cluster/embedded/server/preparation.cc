#include "cluster/embedded/server/preparation.h"

#include <algorithm>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/kind_rules.h"
#include "cluster/embedded/server/pod_defaults.h"
#include "kube/object.h"

namespace kstage::embedded {
namespace {

Value WithoutGatedParts(const Value& given, bool is_init) {
  Value container = given.Without("restartPolicyRules");
  if (!is_init || given["restartPolicy"] != "Always")
    container = container.Without("restartPolicy");
  container = EditMember(container, "lifecycle", [](const Value& hooks) {
    return hooks.has("stopSignal") && hooks.size() == 1 ? Value() : hooks.Without("stopSignal");
  });
  return EditItems(container, "env", [](const Value& variable) {
    return variable.WithoutPath({"valueFrom", "fileKeyRef"});
  });
}

Value WithoutGatedFields(const Value& given) {
  std::vector<Value> images;
  Value spec = DropItems(given.Without("hostnameOverride"), "volumes", [&](const Value& volume) {
    if (volume.has("image")) images.push_back(volume["name"]);
    return volume.has("image");
  });
  spec = EditItems(spec, "volumes", [](const Value& volume) {
    return EditMember(volume, "projected", [](const Value& projected) {
      return EditItems(projected, "sources", [](const Value& source) {
        return source.Without("clusterTrustBundle").Without("podCertificate");
      });
    });
  });
  const auto is_of_image = [&](const Value& mount) {
    return std::ranges::contains(images, mount["name"]);
  };
  for (const std::string_view list : {"containers", "initContainers", "ephemeralContainers"}) {
    spec = EditItems(spec, list, [&](const Value& container) {
      const Value rest = WithoutGatedParts(container, list == "initContainers");
      return images.empty() ? rest : DropItems(rest, "volumeMounts", is_of_image);
    });
  }
  return spec;
}

// The selector of a term gets the pod's own values of the labels that the term names.
Value WithOwnLabels(const Value& term, const Value& labels) {
  return EditMember(term, "labelSelector", [&](Value selector) {
    for (const auto& [list, op] :
         {std::pair("matchLabelKeys", "In"), {"mismatchLabelKeys", "NotIn"}}) {
      for (const Value& key : term[list].items()) {
        if (!labels.has(key.str())) continue;
        const Value expression = Value::Object(
            {{"key", key}, {"operator", op}, {"values", Value::Array({labels[key.str()]})}});
        selector =
            selector.With("matchExpressions", selector["matchExpressions"].Appended(expression));
      }
    }
    return selector;
  });
}

Value WithLabelKeysResolved(const Value& pod) {
  const auto of_term = [&](const Value& term) {
    return WithOwnLabels(term, ObjectView(pod).labels());
  };
  const auto of_terms = [&](const Value& terms) {
    return EditItems(EditItems(terms, "requiredDuringSchedulingIgnoredDuringExecution", of_term),
                     "preferredDuringSchedulingIgnoredDuringExecution", [&](const Value& weighted) {
                       return EditMember(weighted, "podAffinityTerm", of_term);
                     });
  };
  return EditMember(pod, "spec", [&](const Value& spec) {
    return EditMember(
        EditItems(spec, "topologySpreadConstraints", of_term), "affinity", [&](const Value& all) {
          return EditMember(EditMember(all, "podAffinity", of_terms), "podAntiAffinity", of_terms);
        });
  });
}

// A selector that a client gives is added to.
Value WithGeneratedSelector(const schema::KindInfo& kind, const Value& job) {
  const Value& given = job["spec"]["selector"];
  if (job["spec"]["manualSelector"].boolean()) return job;
  const Value generated = RulesFor(kind).prepare_new(job.WithoutPath({"spec", "selector"}));
  const Value labels = Overlay(generated["spec"]["selector"]["matchLabels"], given["matchLabels"]);
  return generated.WithPath({"spec", "selector"}, given.With("matchLabels", labels));
}

// Each of the two fields repeats the other. The older one only knows claims and snapshots.
Value WithDataSources(const Value& old, Value spec) {
  const bool had_one = old.has("dataSource") || old.has("dataSourceRef");
  if (!old.has("dataSourceRef") && !spec["dataSourceRef"]["namespace"].str().empty())
    spec = spec.Without("dataSourceRef");
  const Value source = spec["dataSource"];
  const std::string_view group = source["apiGroup"].str();
  const bool known = (source["kind"] == "PersistentVolumeClaim" && group.empty()) ||
                     (source["kind"] == "VolumeSnapshot" && group == "snapshot.storage.k8s.io");
  const Value reference = spec["dataSourceRef"];
  if (reference.is_null())
    return known || had_one ? WithDefaults(spec, {{"dataSourceRef", source}})
                            : spec.Without("dataSource");
  if (!reference["namespace"].str().empty()) return spec;
  return WithDefaults(spec, {{"dataSource", reference.Without("namespace")}});
}

Value PreparedSpec(std::string_view kind, const Value& old, const Value& spec) {
  if (kind == "PersistentVolumeClaim") return WithDataSources(old, spec);
  if (kind == "Lease") return spec.Without("strategy").Without("preferredHolder");
  if (kind == "Node") return spec.Without("configSource");
  if (kind == "HorizontalPodAutoscaler")
    return spec.WithoutPath({"behavior", "scaleUp", "tolerance"})
        .WithoutPath({"behavior", "scaleDown", "tolerance"});
  if (kind == "StatefulSet")
    return spec.WithoutPath({"updateStrategy", "rollingUpdate", "maxUnavailable"});
  return spec;
}

}  // namespace

Value Prepared(const schema::KindInfo& info, const Value& before, const Value& object) {
  const std::string_view kind = info.resource.kind;
  const bool is_new = before.is_null();
  if (kind == "EndpointSlice") {
    return EditItems(object, "endpoints",
                     [](const Value& endpoint) { return endpoint.Without("deprecatedTopology"); });
  }
  if (!is_new && object["spec"] == before["spec"] && object["template"] == before["template"])
    return object;
  Value prepared = EditMember(
      object, "spec", [&](const Value& spec) { return PreparedSpec(kind, before["spec"], spec); });
  if (HasPodSpec(kind)) prepared = EditPodSpec(prepared, WithoutGatedFields);
  if (is_new && kind == "Pod") return WithLabelKeysResolved(prepared);
  if (is_new && kind == "Job") return WithGeneratedSelector(info, prepared);
  return prepared;
}

Value WithoutRepeatedOwners(const Value& object) {
  if (object["metadata"]["ownerReferences"].size() < 2) return object;
  std::vector<Value> seen;
  return object.With("metadata",
                     DropItems(object["metadata"], "ownerReferences", [&](const Value& owner) {
                       seen.push_back(owner);
                       return std::ranges::count(seen, owner) > 1;
                     }));
}

}  // namespace kstage::embedded
