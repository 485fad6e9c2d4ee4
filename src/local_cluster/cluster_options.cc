#include "local_cluster/cluster_options.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/environment.h"
#include "kube/quantity.h"
#include "local_cluster/cluster_folder.h"
#include "local_cluster/embedded_options.h"
#include "value/form.h"
#include "value/json.h"

namespace kstage {
namespace {

using enum ClusterOption::Type;
using enum ClusterOption::Support;

constexpr std::array kComponents{kEtcd, kApiServer, kControllerManager, kScheduler, kKubelet};
// The kubelet does its job.
constexpr std::string_view kMetricsServer = "metrics-server";

constexpr std::string_view kDefaults = R"(
  runtime: binary
  securePort: true
  embedCerts: true
  kubeAuthorization: true
  kubeAdmission: true
  etcdPrefix: /registry
  etcdQuotaBackendSize: 8Gi
  nodeLeaseDurationSeconds: 40
  heartbeatFactor: 5
  kubeControllerManagerNodeMonitorPeriodMilliseconds: 5000
  kubeControllerManagerNodeMonitorGracePeriodMilliseconds: 40000
)";

// `options` comes from the table.
constexpr std::string_view kForm = R"(
  parts: [&text {type: string}]
  schema:
    type: object
    properties:
      apiVersion: *text
      kind: *text
      metadata: {type: object}
      status: {type: object}
      components: {type: array, items: {type: object}}
      componentsPatches:
        type: array
        items:
          type: object
          required: [name]
          properties:
            name: *text
            extraArgs:
              type: array
              items:
                type: object
                required: [key]
                properties: {key: *text, value: *text, override: {type: boolean}}
            extraEnvs:
              type: array
              items: {type: object, required: [name], properties: {name: *text, value: *text}}
            extraVolumes: {type: array, items: {type: object}}
)";

// Fields that say what to download, or that set up a container or a component that we refuse.
bool IsAboutDownloads(std::string_view key) {
  return std::ranges::any_of(
      std::array{"Image", "ImagePrefix", "Version", "Manifests", "BinaryPrefix", "BinaryTar",
                 "Binary", "binSuffix", "OtlpGrpcPort"},
      [&](std::string_view end) { return key.ends_with(end); });
}

Value SchemaOf(const ClusterOption& option) {
  constexpr std::array kNames{"boolean", "string", "integer", "number", "array"};
  const Value schema = Value::Object({{"type", kNames.at(static_cast<size_t>(option.type))}});
  if (option.type == kList) return schema.WithPath({"items", "type"}, "string");
  return option.type == kCount ? schema.With("minimum", 0) : schema;
}

std::optional<Value> Parse(ClusterOption::Type type, std::string_view text) {
  bool on = false;
  int64_t count = 0;
  double number = 0;
  if (type == kSwitch && absl::SimpleAtob(text, &on)) return on;
  if (type == kCount && absl::SimpleAtoi(text, &count) && count >= 0) return count;
  if (type == kNumber && absl::SimpleAtod(text, &number)) return number;
  return type == kText ? std::optional<Value>(text) : std::nullopt;
}

class OptionReader {
 public:
  explicit OptionReader(Diagnostics& diagnostics) : diagnostics_(diagnostics) {
    result_.values = ParseYaml(kDefaults).value();
  }

  void AddDocument(const Document& document) {
    const Cursor root(document, diagnostics_);
    Value fields;
    for (const ClusterOption& option : table_) fields = fields.With(option.key, SchemaOf(option));
    for (const Value& key : root["options"].value().keys()) {
      if (fields.has(key.str()) || !IsAboutDownloads(key.str())) continue;
      fields = fields.With(key.str(), Value::Object());
      root["options"][key.str()].WarnAtKey("this field is ignored, as nothing is fetched by it,");
    }
    const Value options = Value::Object({{"type", "object"}, {"properties", fields}});
    const Form form(Form::FromYaml(kForm).schema().WithPath({"properties", "options"}, options));
    if (!form.Check(root, Form::Strangers::kIgnored)) return;
    if (!root["components"].value().empty())
      root["components"].ErrorAtKey("components of your own are not supported");
    for (const ClusterOption& option : table_) {
      const Cursor field = root["options"][option.key];
      // `kwokctl config view` writes the address of every program, beside its version.
      if (IsAboutDownloads(option.key) && field.value().str().contains("://")) {
        field.WarnAtKey("this address is ignored, as nothing is fetched from it,");
        NoteAddress(option, field.value().str());
      } else {
        Set(option, field.value(), "options." + option.key);
      }
    }
    result_.patches.append_range(root["componentsPatches"].value().items());
  }

  void AddVariablesAndFlags(const Value& flags) {
    for (const ClusterOption& option : table_) {
      if (const std::string text = EnvironmentVariable(option.variable.c_str()); !text.empty())
        SetFromText(option, text, option.variable);
      const Value& given = flags[option.key];
      given.is_string() ? SetFromText(option, given.str(), option.flag)
                        : Set(option, given, option.flag);
    }
    for (const Value& item : flags["extraArgs"].items()) AddExtraArgument(item.str());
  }

  ClusterOptions Finish() && {
    for (const auto& [key, message] : refusals_) Refuse("{}", message);
    ChooseComponents();
    CheckValues();
    ChooseRelease();
    result_.names_runtime = origins_.contains("runtime");
    FitToRuntime(result_, Departures(), diagnostics_);
    for (const Value& patch : result_.patches) {
      if (!std::ranges::contains(kComponents, patch["name"].str()))
        Refuse("there is no component {} to patch; there are {}", ToJson(patch["name"]),
               fmt::join(kComponents, ", "));
    }
    return std::move(result_);
  }

 private:
  template <typename... Args>
  void Refuse(fmt::format_string<Args...> format, Args&&... args) {
    diagnostics_.push_back({.message = fmt::format(format, std::forward<Args>(args)...)});
  }

  void Set(const ClusterOption& option, const Value& value, const std::string& origin) {
    if (value.is_null() || (value.is_string() && value.str().empty())) return;
    result_.values = result_.values.With(option.key, value);
    refusals_.erase(option.key);
    origins_[option.key] = origin;
    NoteAddress(option, value.str());
    if (option.support == kRefused && value != 0 && value != false)
      refusals_[option.key] = fmt::format("{} is not supported: {}", origin, option.help);
    if (option.support == kIgnored) {
      diagnostics_.push_back({.severity = Diagnostic::Severity::kWarning,
                              .message = fmt::format("{} is ignored: {}", origin, option.help)});
    }
  }

  OptionOrigins Departures() const {
    const Value defaults = ParseYaml(kDefaults).value();
    OptionOrigins departures = origins_;
    std::erase_if(departures, [&](const auto& entry) {
      const Value& value = result_[entry.first];
      return defaults.has(entry.first)
                 ? value == defaults[entry.first]
                 : value == 0 || value == false || (value.is_array() && value.empty());
    });
    return departures;
  }

  // An address to download Kubernetes from tells which version is meant.
  void NoteAddress(const ClusterOption& option, std::string_view address) {
    if (option.key != "kubeApiserverBinary" && option.key != "kubeBinaryPrefix") return;
    const size_t at = address.contains("://") ? address.rfind("/v1.") : std::string_view::npos;
    if (at != std::string_view::npos) result_.kubernetes = Release::FindIn(address.substr(at));
  }

  void ChooseRelease() {
    if (!result_.values.has("kubeVersion")) return;
    result_.kubernetes = Release::Parse(result_["kubeVersion"].str());
    if (!result_.kubernetes)
      Refuse("the version {} of Kubernetes is not one such as 1.32 or v1.32.3",
             ToJson(result_["kubeVersion"]));
  }

  void SetFromText(const ClusterOption& option, std::string_view text, const std::string& origin) {
    const std::optional<Value> value = Parse(option.type, text);
    if (value) return Set(option, *value, origin);
    Refuse("{}: \"{}\" is not {}", origin, text,
           option.type == kSwitch ? "true or false" : "a number from 0 up");
  }

  void AddExtraArgument(std::string_view text) {
    const std::vector<std::string_view> parts = absl::StrSplit(text, absl::MaxSplits('=', 2));
    if (parts.size() != 3 || parts[1].empty())
      return Refuse("--extra-args: \"{}\" is not COMPONENT=FLAG=VALUE", text);
    const Value argument = Value::Object({{"key", parts[1]}, {"value", parts[2]}});
    result_.patches.push_back(
        Value::Object({{"name", parts[0]}, {"extraArgs", Value::Array({argument})}}));
  }

  void ChooseComponents() {
    auto& chosen = result_.components;
    if (result_["components"].empty())
      chosen.insert_range(std::vector<std::string>(kComponents.begin(), kComponents.end()));
    chosen.emplace(kMetricsServer);
    for (const char* key : {"components", "enable"}) {
      for (const Value& name : result_[key].items()) chosen.emplace(name.str());
    }
    for (const Value& name : result_["disable"].items()) {
      if (chosen.erase(std::string(name.str())) > 0) continue;
      diagnostics_.push_back({.severity = Diagnostic::Severity::kWarning,
                              .message = fmt::format("there is no {} to disable", ToJson(name))});
    }
    if (result_["disableKubeScheduler"].boolean()) chosen.erase(std::string(kScheduler));
    if (result_["disableKubeControllerManager"].boolean())
      chosen.erase(std::string(kControllerManager));
    result_.metrics_api = chosen.erase(std::string(kMetricsServer)) > 0;
    const auto lists = [&](std::string_view key) {
      return std::ranges::contains(result_[key].items(), Value(kMetricsServer));
    };
    result_.names_metrics_server =
        result_.metrics_api &&
        (lists("components") || lists("enable") || result_["enableMetricsServer"].boolean());
    for (const std::string& name : chosen) {
      if (!std::ranges::contains(kComponents, name))
        Refuse("the component \"{}\" is not supported; there are {}", name,
               fmt::join(kComponents, ", "));
    }
    for (const std::string_view name : {kEtcd, kApiServer}) {
      if (name == kEtcd && result_.embedded()) continue;
      if (!chosen.contains(name)) Refuse("a cluster cannot do without the component {}", name);
    }
  }

  void CheckValues() {
    if (result_["runtime"] != "binary" && !result_.embedded()) {
      Refuse(
          "the runtime {} is not supported: kstage runs plain processes, which is the runtime "
          "\"binary\", or is the API server itself, which is \"embedded\"",
          ToJson(result_["runtime"]));
    }
    if (!result_["securePort"].boolean())
      Refuse("--secure-port=false is not supported: the API server speaks only TLS");
    if (const double factor = result_["heartbeatFactor"].number(); !(factor > 0 && factor <= 1e4))
      Refuse("--heartbeat-factor must be above 0, and at most 10000");
    if (Quantity::FromValue(result_["etcdQuotaBackendSize"]).value_or(Quantity()).ToInt() <= 0)
      Refuse("--etcd-quota-backend-size must be a size, such as 8Gi");
    std::set<int64_t> ports;
    for (const ClusterOption& option : table_) {
      const int64_t port = option.key.ends_with("Port") ? result_[option.key].integer() : 0;
      if (port > UINT16_MAX) Refuse("{}: {} is above 65535", option.key, port);
      if (port != 0 && !ports.insert(port).second) Refuse("the port {} is named twice", port);
    }
  }

  const std::vector<ClusterOption> table_ = ClusterOptionTable();
  Diagnostics& diagnostics_;
  ClusterOptions result_;
  // By key, so that a flag can take back what a file says.
  std::map<std::string, std::string> refusals_;
  OptionOrigins origins_;
};

}  // namespace

ClusterOptions ReadClusterOptions(std::span<const Document> documents, const Value& flags,
                                  Diagnostics& diagnostics) {
  OptionReader reader(diagnostics);
  for (const Document& document : documents) {
    if (document.kind() == "KwokctlConfiguration") reader.AddDocument(document);
    if (document.kind() == "KwokctlComponent")
      Cursor(document, diagnostics)["kind"].Error("components of your own are not supported");
  }
  reader.AddVariablesAndFlags(flags);
  return std::move(reader).Finish();
}

std::vector<Value> MergedConfiguration(std::span<const Document> documents,
                                       Diagnostics& diagnostics) {
  const auto typed = [](std::string_view kind, const Value& options) {
    return Value::Object(
        {{"apiVersion", "config.kwok.x-k8s.io/v1alpha1"}, {"kind", kind}, {"options", options}});
  };
  const ClusterOptions options = ReadClusterOptions(documents, Value(), diagnostics);
  Value values = options.values;
  if (options.kubernetes) values = values.With("kubeVersion", "v" + options.kubernetes->ToString());
  std::vector<Value> merged{typed("KwokctlConfiguration", values)};
  if (!options.patches.empty())
    merged[0] = merged[0].With("componentsPatches", Value::Array(options.patches));
  Value kubelet;
  for (const Document& document : documents) {
    if (document.kind() == "KwokctlConfiguration") continue;
    if (document.kind() != "KwokConfiguration") {
      merged.push_back(document.value());
      continue;
    }
    for (const auto& [name, value] : document.value()["options"].members()) {
      if (!value.is_null() && value != Value("")) kubelet = kubelet.With(name, value);
    }
  }
  if (!kubelet.is_null()) merged.insert(merged.begin() + 1, typed("KwokConfiguration", kubelet));
  return merged;
}

}  // namespace kstage
