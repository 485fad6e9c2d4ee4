#include "cluster/embedded/server/pod_defaults.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "cluster/embedded/pod_rules.h"
#include "validation/validation.h"

namespace kstage::embedded {
namespace {

Value MoreOfVolume(const Value& given) {
  const Value volume = WithDriverDefaults(given);
  const auto of_source = [](const Value& source) {
    const Value timed = EditMember(source, "serviceAccountToken", [](const Value& token) {
      return WithDefaults(token, {{"expirationSeconds", 3600}});
    });
    return EditMember(timed, "downwardAPI", [](const Value& files) {
      return EditItems(files, "items", DefaultFieldRef);
    });
  };
  Value projected = EditMember(
      volume, "projected", [&](const Value& all) { return EditItems(all, "sources", of_source); });
  constexpr std::string_view kClaim = "volumeClaimTemplate";
  const Value& claim = volume["ephemeral"][kClaim];
  if (claim.is_null() || claim["spec"].has("volumeMode")) return projected;
  return projected.WithPath({"ephemeral", kClaim, "spec", "volumeMode"}, "Filesystem");
}

// Whether the part of an image's name between its registry and its tag is well formed.
bool HasRepository(std::string_view image) {
  if (image.size() == 64 && std::ranges::all_of(image, absl::ascii_isxdigit)) return false;
  const std::string_view first = image.substr(0, image.find('/'));
  const bool has_registry =
      first != image && (first.find_first_of(".:") != std::string_view::npos ||
                         std::ranges::any_of(first, absl::ascii_isupper));
  if (has_registry && !absl::ascii_isalnum(first.back())) return false;
  if (has_registry) image.remove_prefix(first.size() + 1);
  const auto is_plain = [](char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c); };
  const auto is_inner = [&](char c) { return is_plain(c) || c == '.' || c == '_' || c == '-'; };
  const std::vector<std::string_view> steps =
      absl::StrSplit(image.substr(0, image.find_first_of(":@")), '/');
  return std::ranges::all_of(steps, [&](std::string_view step) {
    return !step.empty() && is_plain(step.front()) && is_plain(step.back()) &&
           std::ranges::all_of(step, is_inner);
  });
}

// What a pod as a whole leaves out follows from its containers, or else from its limits.
Value WithPodLevelAmounts(const Value& spec) {
  Value limits = spec["resources"]["limits"];
  Value requests = spec["resources"]["requests"];
  if (limits.empty() && requests.empty()) return spec;
  const auto is_pages = [](std::string_view name) { return name.starts_with("hugepages-"); };
  for (const char* list : {"containers", "initContainers"}) {
    for (const Value& container : spec[list].items()) {
      for (const Value& key : container["resources"]["limits"].keys()) {
        if (const std::string_view name = key.str(); is_pages(name) && !requests.has(name))
          limits =
              WithDefaults(limits, {{name, validation::ContainersTotal(spec, "limits", name)}});
      }
    }
  }
  if (limits.empty()) return spec;
  for (const char* name : {"cpu", "memory"}) {
    requests =
        WithDefaults(requests, {{name, validation::ContainersTotal(spec, "requests", name)}});
    requests = WithDefaults(requests, {{name, limits[name]}});
  }
  for (const auto& [name, limit] : limits.members()) {
    if (is_pages(name)) requests = WithDefaults(requests, {{name, limit}});
  }
  return spec.With("resources",
                   WithOrWithout(spec["resources"].With("limits", limits), "requests", requests));
}

}  // namespace

bool HasPodSpec(std::string_view kind) {
  constexpr std::string_view kKinds[] = {
      "Pod",       "PodTemplate",           "Deployment", "ReplicaSet", "StatefulSet",
      "DaemonSet", "ReplicationController", "Job",        "CronJob"};
  return std::ranges::contains(kKinds, kind);
}

Value EditPodSpec(const Value& holder, Edit edit) {
  for (const char* key : {"template", "jobTemplate", "spec"}) {
    if (holder.has(key))
      return EditMember(holder, key, [&](const Value& inner) { return EditPodSpec(inner, edit); });
  }
  return holder.has("containers") ? edit(holder) : holder;
}

Value WithDriverDefaults(const Value& holder) {
  return EditMember(holder, "azureDisk",
                    [](const Value& disk) { return WithDefaults(disk, {{"readOnly", false}}); });
}

Value WithPolicyOfOddImages(const Value& holder) {
  return EditPodSpec(holder, [](Value spec) {
    for (const char* list : {"containers", "initContainers", "ephemeralContainers"}) {
      spec = EditItems(spec, list, [](const Value& container) {
        return container.has("imagePullPolicy") || HasRepository(container["image"].str())
                   ? container
                   : container.With("imagePullPolicy", "IfNotPresent");
      });
    }
    return spec;
  });
}

Value MoreOfPods(const Value& holder) {
  return EditPodSpec(holder, [](const Value& spec) {
    return EditItems(EditItems(spec, "volumes", MoreOfVolume), "ephemeralContainers",
                     DefaultContainer);
  });
}

Value MoreOfPod(const Value& pod) {
  return EditMember(MoreOfPods(pod), "spec", [](const Value& spec) {
    constexpr std::string_view kGrace = "terminationGracePeriodSeconds";
    return WithPodLevelAmounts(spec[kGrace].integer() < 0 ? spec.With(kGrace, 1) : spec);
  });
}

}  // namespace kstage::embedded
