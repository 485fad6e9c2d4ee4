#include "controllers/integration/kit.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>

#include <set>

namespace kstage::camel {
namespace {

constexpr std::string_view kType = "camel.apache.org/kit.type";
constexpr std::string_view kLayout = "camel.apache.org/kit.layout";
constexpr std::string_view kPriority = "camel.apache.org/kit.priority";
constexpr std::string_view kVersion = "camel.apache.org/runtime.version";
constexpr std::string_view kProvider = "camel.apache.org/runtime.provider";
constexpr int64_t kNativePriority = 2000;

Value BuildInputs(BuilderTrait builder) {
  return Fields({{"baseImage", builder.base_image()},
                 {"properties", builder.properties()},
                 {"tasks", builder.tasks()}});
}

// Camel K 1.7's CRD demands `configuration`, and later ones keep both forms.
Value InBothForms(const Value& trait) {
  return trait.empty() ? trait : trait.With("configuration", trait);
}

Value SourcesToCompile(const Blueprint& blueprint, Strategy strategy) {
  Value sources;
  for (const SourceFile& source : blueprint.SourcesUnder(strategy)) {
    if (!source.NeedsCompiling()) continue;
    sources = sources.Appended(Fields({{"name", source.FileName()}, {"content", source.text}}));
  }
  return sources;
}

}  // namespace

int64_t KitView::priority() const {
  int64_t priority = 0;
  return absl::SimpleAtoi(label(kPriority).str(), &priority) ? priority : 0;
}

Value KitView::mode() const {
  const bool native = label(kLayout).is_null() ? TraitsView(traits()).native()
                                               : label(kLayout).str().starts_with("native");
  return native ? "native" : "jvm";
}

CamelRuntime KitView::runtime() const { return {label(kVersion), label(kProvider)}; }

std::vector<std::string_view> KitView::targets() const {
  std::vector<std::string_view> targets;
  for (const Value& artifact : view().status()["artifacts"].items()) {
    if (const std::string_view target = artifact["target"].str(); !target.empty())
      targets.push_back(target);
  }
  return targets;
}

Value KitView::ClassPath() const {
  std::set<std::string> folders;
  for (const std::string_view target : targets()) {
    const std::string_view folder = target.substr(0, target.rfind('/') + 1);
    // Quarkus loads its generated classes by itself, and fails if they are on the class path too.
    if (!folder.ends_with("/quarkus/")) folders.insert(fmt::format("{}*", folder));
  }
  return FirstOf({absl::StrJoin(folders, ":")});
}

Value KitView::Runner() const {
  if (mode() != "native") return {};
  for (const std::string_view target : targets()) {
    if (target.ends_with("-runner")) return target;
  }
  return {};
}

Value KitView::MatchKey() const {
  if (label(kType) != "platform" && label(kType) != "external") return {};
  const Value all = traits();
  const BuilderTrait builder = TraitsView(all).builder();
  return Value::Array({key().ns, label(kVersion), label(kProvider), mode(),
                       SortedSet(dependencies()), builder.base_image(),
                       SortedSet(builder.properties()), SortedSet(builder.tasks())});
}

Value KitView::SourceTexts() const {
  Value texts;
  for (const Value& written : sources()) {
    const Result<SourceFile> source =
        SourceFile::Read(written, [](std::string_view) { return Value(); });
    texts = texts.Appended(source ? source->text : Value());
  }
  return SortedSet(texts);
}

bool KitView::FitsSourcesOf(const KitView& wanted, const Blueprint& blueprint) const {
  Value all;
  for (const SourceFile& source : blueprint.sources()) all = all.Appended(source.text);
  const Value held = SourceTexts();
  return held == wanted.SourceTexts() || (wanted.sources().empty() && held == SortedSet(all));
}

Value KitManifest(const Blueprint& blueprint, Strategy strategy, StatusView status,
                  const Value& mode, const Value& ns) {
  const IntegrationView creator = blueprint.integration();
  const CamelRuntime runtime = status.runtime();
  const bool native = mode == "native";
  const Value labels =
      Fields({{kType, "platform"},
              {kLayout, native ? "native-sources" : "fast-jar"},
              {kPriority, std::to_string(native ? kNativePriority : kJvmPriority)},
              {kVersion, runtime.version},
              {kProvider, runtime.provider},
              {"camel.apache.org/created.by.kind", kIntegration.kind},
              {"camel.apache.org/created.by.name", creator.name()},
              {"camel.apache.org/created.by.namespace", creator.ns()},
              {"camel.apache.org/created.by.version", creator.resource_version()}});
  const Value annotations =
      Fields({{kOperatorAnnotation, creator.annotations()[kOperatorAnnotation]}});
  const Value quarkus = Fields({{"buildMode", native ? Value::Array({mode}) : Value()}});
  const Value traits = Fields({{"builder", InBothForms(BuildInputs(blueprint.traits().builder()))},
                               {"quarkus", InBothForms(quarkus)}});
  return Fields(
      {{"apiVersion", kKit.api_version},
       {"kind", kKit.kind},
       {"metadata", Fields({{"namespace", ns}, {"labels", labels}, {"annotations", annotations}})},
       {"spec", Fields({{"dependencies", status.dependencies()},
                        {"sources", native ? SourcesToCompile(blueprint, strategy) : Value()},
                        {"repositories", blueprint.spec().repositories()},
                        {"traits", traits}})}});
}

}  // namespace kstage::camel
