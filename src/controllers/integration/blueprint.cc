#include "controllers/integration/blueprint.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <re2/re2.h>

#include <algorithm>

#include "controllers/integration/traits.h"
#include "kube/names.h"
#include "value/json.h"

namespace kstage::camel {
namespace {

Value NormalSpec(IntegrationView integration, PlatformSpecView platform) {
  const SpecView spec = integration.written();
  const Value traits = WithTraitAnnotations(
      WithTraits(WithTraits({}, platform.traits()), spec.traits()), integration.annotations());
  std::vector<Value> configuration(std::from_range, platform.configuration());
  configuration.append_range(spec.configuration());
  const Value kit = FirstOf({spec.kit().name(), spec.kit_name()});
  return integration.spec()
      .With("traits", traits)
      .With("configuration", Value::Array(configuration))
      .With("integrationKit", kit.is_null() ? kit : KitReference::To(spec.kit().ns(), kit))
      .Without("kit")
      .Without("replicas");
}

}  // namespace

Blueprint::Blueprint(const Value& integration, PlatformSpecView platform, const Settings& settings,
                     const ConfigMapNamed& config_map_named)
    : integration_(integration),
      spec_(NormalSpec(IntegrationView(integration), platform)),
      operator_id_(settings.operator_id),
      registry_secret_(platform.registry_secret()) {
  sources_read_ = ReadSources(config_map_named);
  Value covered = Value::Array({spec_, settings.operator_id});
  // A text may come from a ConfigMap, and change while the spec does not.
  for (const SourceFile& source : sources_) covered = covered.Appended(source.text);
  digest_ = "v" + absl::WebSafeBase64Escape(Sha256(covered));
}

Result<> Blueprint::ReadSources(const ConfigMapNamed& config_map_named) {
  Value all = spec().sources();
  if (!spec().flows().empty()) all = all.Appended(SourceOfFlows(spec().flows()));
  for (const Value& written : all.items()) {
    KSTAGE_ASSIGN(const SourceFile source, SourceFile::Read(written, config_map_named));
    if (std::ranges::contains(sources_, source.name, &SourceFile::name)) {
      return Fail("two sources are named {}", source.name);
    }
    sources_.push_back(source);
    KSTAGE_TRY(routes_.Add(source));
  }
  return {};
}

Result<> Blueprint::Check(Strategy strategy, bool knative_served) const {
  KSTAGE_TRY(CheckTraits(spec().traits()));
  KSTAGE_TRY(sources_read_);
  KSTAGE_TRY(CheckConfiguration());
  if (spec().builds_from_git()) return Fail("spec.git is not supported; give sources or an image");
  if (!image().is_null() && named_kit().exists()) {
    return Fail("trait container.image and spec.integrationKit exclude each other; remove one");
  }
  const bool forces_knative = traits().knative().switched_on() && traits().deployer_kind().empty();
  if (!knative_served && (forces_knative || strategy == Strategy::kKnative)) {
    return Fail("trait {} asks for Knative Serving, which is not installed",
                forces_knative ? "knative-service.enabled" : "deployer.kind");
  }
  if (strategy == Strategy::kCronJob && Schedule().empty()) {
    return Fail("trait deployer.kind is cron-job, but there is no schedule; set cron.schedule");
  }
  return CheckName(strategy);
}

Result<> Blueprint::CheckConfiguration() const {
  for (const Value& item : spec().configuration()) {
    const std::string_view type = ConfigurationView(item).type();
    const std::string_view value = ConfigurationView(item).value().str();
    const bool pair = value.contains('=') && !value.starts_with('=');
    const bool mount = MountRef::Parse(fmt::format("{}:{}", type, value)).has_value();
    if (!(type == "property" || type == "env" ? pair : mount)) {
      return Fail(
          "configuration {} must be a property or env with NAME=VALUE, or a configmap or "
          "secret with its name",
          ToJson(item));
    }
  }
  for (const Value& resource : spec().resources()) {
    if (DataView(resource).name().empty()) return Fail("a resource has no name");
  }
  return {};
}

Result<> Blueprint::CheckName(Strategy strategy) const {
  constexpr size_t kLongestCronJobName = 52;
  if (!IsLabelValue(name())) return Fail("the name must have at most 63 characters");
  if (strategy == Strategy::kCronJob && name().size() > kLongestCronJobName) {
    return Fail("a CronJob's name must have at most {} characters", kLongestCronJobName);
  }
  if ((strategy == Strategy::kKnative || WantsService()) &&
      !(IsDnsLabel(name()) && absl::ascii_isalpha(name()[0]))) {
    return Fail("a Service's name must start with a letter, and have no dot");
  }
  return {};
}

Strategy Blueprint::ChooseStrategy(const Value& profile, bool knative_served) const {
  const std::string_view kind = traits().deployer_kind();
  if (kind == "deployment") return Strategy::kDeployment;
  if (kind == "cron-job") return Strategy::kCronJob;
  if (kind == "knative-service") return Strategy::kKnative;

  const KnativeTrait knative = traits().knative();
  const bool suits_knative = !knative.switched_off() && (routes_.ServeHttp() || routes_.Passive());
  if (knative_served && absl::EqualsIgnoreCase(profile.str(), "Knative") &&
      (knative.switched_on() || suits_knative)) {
    return Strategy::kKnative;
  }
  const CronTrait cron = traits().cron();
  const bool cron_allowed = !cron.switched_off() && !cron.fallback();
  return cron_allowed && !Schedule().empty() ? Strategy::kCronJob : Strategy::kDeployment;
}

std::vector<SourceFile> Blueprint::SourcesUnder(Strategy strategy) const {
  return strategy == Strategy::kCronJob ? FiringOnce(sources_) : sources_;
}

bool Blueprint::RunsKitImage() const {
  static const RE2 kPromoted("/.*/camel-k-kit-.*@sha256:");
  return image().is_null() || RE2::PartialMatch(image().str(), kPromoted);
}

Value Blueprint::PullSecret() const {
  const PullSecretTrait trait = traits().pull_secret();
  return trait.switched_off() ? Value() : FirstOf({trait.name(), registry_secret_});
}

Value Blueprint::BuildModes() const {
  const Value& modes = traits().build_modes();
  return modes.empty() ? Value::Array({"jvm"}) : SortedSet(modes);
}

std::vector<Value> Blueprint::Configured(std::string_view type) const {
  std::vector<Value> values;
  for (const Value& item : spec().configuration()) {
    if (const ConfigurationView view(item); view.type() == type) values.push_back(view.value());
  }
  return values;
}

std::string Blueprint::Schedule() const {
  const CronTrait cron = traits().cron();
  if (!cron.schedule().empty()) return std::string(cron.schedule());
  return cron.automatic() ? routes_.Schedule() : "";
}

bool Blueprint::WantsService() const {
  const TraitView service = traits().service();
  if (service.switched_off()) return false;
  return service.automatic() ? routes_.ServeHttp() : service.switched_on();
}

}  // namespace kstage::camel
