#include "controllers/pod_probe_marker/validation.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <vector>

#include "controllers/pod_probe_marker/api.h"
#include "kube/label_selector.h"
#include "kube/names.h"

namespace kstage::probes {
namespace {

// The kubelet owns the first four.
constexpr std::array<std::string_view, 6> kReservedNames{"PodScheduled",   "Initialized",
                                                         "Ready",          "ContainersReady",
                                                         "KruisePodReady", "InPlaceUpdateReady"};
constexpr size_t kKubeletConditions = 4;

bool IsUrlPath(std::string_view path) {
  for (size_t i = 0; i < path.size(); ++i) {
    if (absl::ascii_iscntrl(path[i])) return false;
    if (path[i] == '%' && (i + 2 >= path.size() || !absl::ascii_isxdigit(path[i + 1]) ||
                           !absl::ascii_isxdigit(path[i + 2]))) {
      return false;
    }
  }
  return true;
}

bool IsHeaderName(std::string_view name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '-'; });
}

class Validator {
 public:
  std::string Check(MarkerView marker, MarkerView old) {
    CheckSelector(marker.selector());
    Require(!old.exists() || old.selector() == marker.selector(), "spec.selector",
            "cannot be changed");
    Require(!marker.probes().empty(), "spec.probes", "needs at least one probe");
    for (size_t i = 0; i < marker.probes().items().size(); ++i) {
      CheckProbe(ProbeItem(marker.probes().at(i)), fmt::format("spec.probes[{}]", i));
    }
    return fmt::to_string(fmt::join(problems_, "; "));
  }

 private:
  void Require(bool holds, std::string_view path, std::string_view problem) {
    if (!holds) problems_.push_back(fmt::format("{}: {}", path, problem));
  }

  void CheckSelector(const Value& given) {
    constexpr std::string_view kPath = "spec.selector";
    if (given.is_null()) return Require(false, kPath, "is required");
    const Result<LabelSelector> selector = LabelSelector::FromValue(given);
    if (!selector) return Require(false, kPath, selector.error().message);
    Require(!selector->empty(), kPath, "must not be empty, as that would select every pod");
    for (const LabelSelector::Requirement& requirement : selector->requirements()) {
      CheckKey(requirement.key, kPath);
      for (const std::string& value : requirement.values) CheckLabelValue(value, kPath);
    }
  }

  void CheckKey(std::string_view key, std::string_view path) {
    Require(IsQualifiedName(key), path,
            fmt::format("{:?} is not a name such as \"idle\" or \"example.com/idle\"", key));
  }

  void CheckLabelValue(std::string_view value, std::string_view path) {
    Require(IsLabelValue(value), path, fmt::format("{:?} is not a valid label value", value));
  }

  void CheckProbe(ProbeItem probe, const std::string& path) {
    const std::string_view name = probe.name().str();
    Require(!name.empty(), path + ".name", "is required");
    Require(!name.contains('#'), path + ".name", "must not contain \"#\"");
    Require(!std::ranges::contains(kReservedNames, name), path + ".name", "is reserved");
    Require(names_.insert(name).second, path + ".name", "is that of an earlier probe");
    Require(!probe.container().str().empty(), path + ".containerName", "is required");

    const std::string_view type = probe.condition_type();
    Require(!type.empty() || !probe.policies().empty(), path,
            "needs a podConditionType or a markerPolicy");
    if (const std::string at = path + ".podConditionType"; !type.empty()) {
      CheckKey(type, at);
      Require(condition_types_.insert(type).second, at, "is that of an earlier probe");
      Require(!std::ranges::contains(std::span(kReservedNames).first(kKubeletConditions), type), at,
              "belongs to the kubelet");
    }
    CheckHandler(probe.probe(), path + ".probe");
    CheckPolicies(probe.policies(), path + ".markerPolicy");
  }

  void CheckHandler(ProbeView probe, const std::string& path) {
    const std::array given{probe.runs_command(), probe.http_get().exists(),
                           probe.tcp_socket().exists()};
    Require(std::ranges::count(given, true) == 1, path,
            "needs exactly one of exec, httpGet and tcpSocket");
    Require(!probe.runs_command() || !probe.command().empty(), path + ".exec.command",
            "is required");
    if (probe.tcp_socket().exists()) CheckAddress(probe.tcp_socket(), path + ".tcpSocket");
    if (probe.http_get().exists()) CheckHttpGet(probe.http_get(), path + ".httpGet");
    for (const char* field : {"initialDelaySeconds", "timeoutSeconds", "periodSeconds",
                              "successThreshold", "failureThreshold"}) {
      Require(probe.setting(field) >= 0, path + "." + field, "must not be negative");
    }
  }

  void CheckAddress(NetworkActionView handler, const std::string& path) {
    Require(handler.host().empty(), path + ".host", "must not be set, as a probe goes to its pod");
    Require(IsPortName(handler.port().str()) || handler.has_port_number(), path + ".port",
            "must be from 1 to 65535, or a port's name");
  }

  void CheckHttpGet(NetworkActionView get, const std::string& path) {
    CheckAddress(get, path);
    const std::string_view scheme = get.scheme();
    Require(scheme.empty() || scheme == "HTTP" || scheme == "HTTPS", path + ".scheme",
            "must be HTTP or HTTPS");
    Require(IsUrlPath(get.path()), path + ".path", "is not the path of a URL");
    for (size_t i = 0; i < get.headers().size(); ++i) {
      Require(IsHeaderName(get.headers()[i]["name"].str()),
              fmt::format("{}.httpHeaders[{}].name", path, i), "is not a header's name");
    }
  }

  void CheckPolicies(std::span<const Value> policies, const std::string& list_path) {
    std::set<std::string_view> states;
    for (size_t i = 0; i < policies.size(); ++i) {
      const MarkerPolicy policy(policies[i]);
      const std::string path = fmt::format("{}[{}]", list_path, i);
      const std::string_view state = policy.state();
      Require(state == kSucceeded || state == kFailed, path + ".state",
              "must be Succeeded or Failed");
      Require(states.insert(state).second, path + ".state", "is that of an earlier policy");
      Require(!policy.labels().empty() || !policy.annotations().empty(), path,
              "needs labels or annotations");
      for (const auto& [key, value] : policy.labels().members()) {
        CheckKey(key, path + ".labels");
        CheckLabelValue(value.str(), path + ".labels");
      }
      for (const Value& key : policy.annotations().keys()) {
        CheckKey(absl::AsciiStrToLower(key.str()), path + ".annotations");
      }
    }
  }

  std::vector<std::string> problems_;
  std::set<std::string_view> names_;
  std::set<std::string_view> condition_types_;
};

}  // namespace

std::string Validate(const Value& marker, const Value& old) {
  return Validator().Check(MarkerView(marker), MarkerView(old));
}

}  // namespace kstage::probes
