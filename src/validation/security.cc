#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>

#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

constexpr std::string_view kPodSeccomp = "seccomp.security.alpha.kubernetes.io/pod";
constexpr std::string_view kContainerSeccomp = "container.seccomp.security.alpha.kubernetes.io/";
constexpr std::string_view kContainerAppArmor = "container.apparmor.security.beta.kubernetes.io/";

void CheckProfile(const Field& profile, bool seccomp) {
  if (!profile.is_set()) return;
  const bool known = profile["type"].IsNeededOneOf({"Localhost", "RuntimeDefault", "Unconfined"});
  const Field local = profile["localhostProfile"];
  if (profile["type"].str() != "Localhost") {
    if (local.is_set() && (known || seccomp))
      local.Invalid("can only be set when the type is Localhost");
  } else if (seccomp ? !local.is_set() : !local.is_filled()) {
    local.Required("must be set when the type is Localhost");
  } else if (seccomp) {
    CheckInnerPath(local);
  } else if (local.HasAtMost(4095) && absl::StripAsciiWhitespace(local.str()) != local.str()) {
    local.Invalid("must not start or end with white space");
  }
}

bool IsWindowsUser(std::string_view text) {
  const size_t separator = text.find('\\');
  const std::string_view user = text.substr(separator + 1);
  const std::string_view domain = text.substr(0, separator);
  if (separator != std::string_view::npos &&
      !Matches(domain, R"(^[^/:*?"<>|.][^/:*?"<>|]{0,14}$)") &&
      !kDnsSubdomain.holds(absl::AsciiStrToLower(domain))) {
    return false;
  }
  return user.size() <= 104 && user.find_first_not_of(". ") != std::string_view::npos &&
         user.find_first_of(R"("/\:;|=,+*?<>@[])") == std::string_view::npos &&
         std::ranges::none_of(text, absl::ascii_iscntrl);
}

// What the contexts of a pod and of a container both have.
void CheckSharedContext(const Field& context) {
  context["runAsUser"].Between(0, INT32_MAX);
  context["runAsGroup"].Between(0, INT32_MAX);
  CheckProfile(context["seccompProfile"], true);
  CheckProfile(context["appArmorProfile"], false);
  const Field windows = context["windowsOptions"];
  windows["gmsaCredentialSpecName"].IfSetIs(kDnsSubdomain);
  windows["gmsaCredentialSpec"].IfSetIs(
      {[](std::string_view text) { return !text.empty() && text.size() <= 64 << 10; },
       "between 1 byte and 64 KiB long"});
  windows["runAsUserName"].IfSetIs({IsWindowsUser, R"(a Windows account: user or domain\user)"});
}

void CheckSysctls(const Field& spec) {
  constexpr Syntax kSysctl{[](std::string_view text) {
                             return text.size() <= 253 &&
                                    Matches(std::string(text) + ".",
                                            "^([a-z0-9]([a-z0-9_-]*[a-z0-9])?[./])+$");
                           },
                           "the name of a kernel parameter, such as net.core.somaxconn"};
  std::vector<Value> names;
  for (const Field& sysctl : spec["securityContext"]["sysctls"].items()) {
    const Field name = sysctl["name"];
    if (name.IsNeeded(kSysctl)) name.IsNewIn(names);
    const std::string dotted = absl::StrReplaceAll(name.str(), {{"/", "."}});
    if (spec["hostNetwork"].is_true() && dotted.starts_with("net."))
      name.Invalid("belongs to the node when hostNetwork is true");
    if (spec["hostIPC"].is_true() &&
        Matches(
            dotted,
            R"(^(fs\.mqueue\.|kernel\.(sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)$))"))
      name.Invalid("belongs to the node when hostIPC is true");
  }
}

void CheckPodContext(const Field& spec) {
  const Field context = spec["securityContext"];
  CheckSharedContext(context);
  context["fsGroup"].Between(0, INT32_MAX);
  for (const Field& group : context["supplementalGroups"].items()) group.Between(0, INT32_MAX);
  context["fsGroupChangePolicy"].IfSetIsOneOf({"Always", "OnRootMismatch"});
  context["supplementalGroupsPolicy"].IfSetIsOneOf({"Merge", "Strict"});
  context["seLinuxChangePolicy"].IfSetIsOneOf({"Recursive"});
  if (spec["shareProcessNamespace"].is_true() && spec["hostPID"].is_true())
    context["shareProcessNamespace"].Invalid("cannot be enabled together with hostPID");
  CheckSysctls(spec);
  if (spec["hostUsers"].value() != false) return;
  for (const auto& [key, reported] :
       {std::pair("hostNetwork", "hostNetwork"), {"hostPID", "HostPID"}, {"hostIPC", "HostIPC"}}) {
    spec[reported].Holding(spec[key].value()).NotAllowed("when `hostUsers` is false");
  }
}

void CheckContainerContext(const Field& container, bool host_users) {
  if (!host_users) container["volumeDevices"].NotAllowed("when `hostUsers` is false");
  const Field context = container["securityContext"];
  if (!context.is_set()) return;
  CheckSharedContext(context);
  context["procMount"].IfSetIsOneOf({"Default", "Unmasked"});
  if (host_users && context["procMount"].str() == "Unmasked")
    context["procMount"].Invalid("needs `hostUsers` to be false");
  const Value& given = context.value();
  const bool powerful =
      given["privileged"].boolean() ||
      std::ranges::contains(given["capabilities"]["add"].items(), "CAP_SYS_ADMIN");
  if (given["allowPrivilegeEscalation"] == false && powerful)
    context.Invalid("cannot set `allowPrivilegeEscalation` to false in a privileged container");
}

void CheckHostProcesses(const Field& spec, std::span<const Field> containers) {
  const Value& of_pod = spec.value()["securityContext"]["windowsOptions"]["hostProcess"];
  size_t count = 0;
  for (const Field& container : containers) {
    const Field own = container["securityContext"]["windowsOptions"]["hostProcess"];
    if (own.is_set() && !of_pod.is_null() && own.value() != of_pod)
      own.Invalid("must be the same as the pod's");
    count += (own.is_set() ? own.value() : of_pod).boolean() ? 1 : 0;
  }
  if (count == 0) return;
  if (count < containers.size())
    spec.Holding({}).Invalid("either all containers are host processes, or none is");
  if (!spec["hostNetwork"].is_true()) spec["hostNetwork"].Invalid("host processes need it");
}

void CheckOperatingSystem(const Field& spec, std::span<const Field> containers) {
  const Field name = spec["os"]["name"];
  if (!spec["os"].is_set() || !name.Needed() ||
      !spec["os"].Holding(name.value()).IsOneOf({"linux", "windows"})) {
    return;
  }
  const bool windows = name.str() == "windows";
  const std::string why = fmt::format("cannot be set for a {} pod", name.str());
  const auto check_context = [&](const Field& holder) {
    const Field context = holder["securityContext"];
    for (const Value& key : context.value().keys()) {
      if (key != "runAsNonRoot" && (key == "windowsOptions") != windows)
        context[key.str()].Forbidden(why);
    }
  };
  check_context(spec);
  std::ranges::for_each(containers, check_context);
  if (!windows) return;
  for (const char* key : {"hostUsers", "hostPID", "hostIPC", "shareProcessNamespace"})
    spec[key].NotAllowed(why);
}

// Annotations named profiles before there were fields for them.
void CheckProfileAgrees(const Field& profile, const Value& annotation) {
  if (!profile.is_set() || annotation.is_null()) return;
  constexpr std::string_view kWhy = "differs from the profile that an annotation names";
  std::string_view text = annotation.str();
  std::string_view type = text == "unconfined" ? "Unconfined" : "";
  if (text == "runtime/default" || text == "docker/default") type = "RuntimeDefault";
  if (absl::ConsumePrefix(&text, "localhost/")) type = "Localhost";
  if (profile["type"].str() != type) return profile["type"].Forbidden(kWhy);
  if (type == "Localhost" && profile["localhostProfile"].str() != text)
    profile["localhostProfile"].Forbidden(kWhy);
}

void CheckProfilesAgree(const Value& annotations, const Field& spec) {
  const Field of_pod = spec["securityContext"];
  CheckProfileAgrees(of_pod["seccompProfile"], annotations[kPodSeccomp]);
  for (const Field& container : AllContainers(spec)) {
    const auto annotation = [&](std::string_view prefix) {
      return annotations[fmt::format("{}{}", prefix, container["name"].str())];
    };
    CheckProfileAgrees(container["securityContext"]["seccompProfile"],
                       annotation(kContainerSeccomp));
    const Field armor = container["securityContext"]["appArmorProfile"];
    CheckProfileAgrees(armor.is_set() ? armor : armor.Holding(of_pod["appArmorProfile"].value()),
                       annotation(kContainerAppArmor));
  }
}

void CheckProfileName(const Field& name, Field::Words others) {
  if (!name.IsAmong({"runtime/default", "unconfined"}) && !name.IsAmong(others) &&
      !name.str().starts_with("localhost/")) {
    name.Invalid("must be runtime/default, unconfined or localhost/NAME");
  }
}

bool IsDeletionCost(std::string_view text) {
  int32_t cost = 0;
  return absl::SimpleAtoi(text, &cost) &&
         (text == "0" || text[0] == '-' || (text[0] >= '1' && text[0] <= '9'));
}

}  // namespace

void CheckSecurity(const Field& pod_spec) {
  const std::vector<Field> containers = AllContainers(pod_spec);
  CheckPodContext(pod_spec);
  for (const Field& container : containers)
    CheckContainerContext(container, pod_spec["hostUsers"].value() != false);
  CheckHostProcesses(pod_spec, containers);
  CheckOperatingSystem(pod_spec, containers);
}

void CheckPodAnnotations(const Field& annotations, const Field& pod_spec, bool is_new) {
  bool names_profiles = false;
  for (const auto& [key, text] : annotations.value().members()) {
    if (key == "kubernetes.io/config.mirror" && !pod_spec["nodeName"].is_filled())
      annotations.Entry(key).Invalid("a mirror pod needs spec.nodeName");
    if (key == "controller.kubernetes.io/pod-deletion-cost")
      annotations.Entry(key).Is({IsDeletionCost, "a 32bit integer"});
    if (key == kPodSeccomp || key.starts_with(kContainerSeccomp)) {
      names_profiles = true;
      CheckProfileName(annotations[key], {"docker/default"});
      CheckInnerPath(annotations[key].Holding(absl::StripPrefix(text.str(), "localhost/")));
    }
    if (!key.starts_with(kContainerAppArmor)) continue;
    names_profiles = true;
    CheckProfileName(annotations.Entry(key), {""});
    const auto is_named = [&](const Field& container) {
      return container["name"].str() == key.substr(kContainerAppArmor.size());
    };
    if (std::ranges::none_of(AllContainers(pod_spec), is_named))
      annotations.Entry(key).Invalid("container not found");
  }
  if (is_new && names_profiles) CheckProfilesAgree(annotations.value(), pod_spec);
}

}  // namespace kstage::validation
