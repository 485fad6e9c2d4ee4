#include "controllers/integration/routes.h"
#include "controllers/integration/schedule.h"
#include "controllers/integration/traits.h"
#include "fuzz/targets.h"
#include "lang/cel/program.h"
#include "lang/gotemplate/semantic_version.h"
#include "lang/gotemplate/template.h"
#include "lang/jq/filter.h"
#include "schema/catalog.h"
#include "support/files.h"
#include "support/values.h"

namespace kstage::fuzz {
namespace {

const Value& Pod() {
  static const Value pod = testing::Yaml(R"(
metadata: {name: web, uid: u, creationTimestamp: "2025-01-01T00:00:00Z", labels: {app: web}}
spec:
  priority: 3
  containers: [{name: a, resources: {limits: {memory: 1Gi}}}, {name: b}]
status: {phase: Running, conditions: [{type: Ready, status: "True", lastProbeTime: null}]})");
  return pod;
}

const schema::Type* PodType() { return schema::Catalog::Builtin().FindType({"v1", "Pod"}); }

class Outside final : public cel::Activation, public gotemplate::Host {
 public:
  Result<cel::Datum> Get(size_t slot) override {
    return cel::Datum::Borrow(Pod(), slot == 0 ? PodType() : nullptr);
  }
  Time Now() override { return StartTime() + 90s; }
  Time StartTime() override { return Time(1'735'689'600s); }
  double RandomFraction() override { return random_.Fraction(); }
  Random& random() override { return random_; }
  Result<cel::Datum> Call(size_t /*index*/, std::span<const cel::Datum> args) override {
    return args[0];
  }
  Result<Value> Call(size_t /*index*/, std::span<const Value> args) override { return args[0]; }

 private:
  Random random_{1};
};

void RequirePlace(const Error& error, std::string_view source) {
  Require(!error.message.empty() && error.offset && *error.offset <= source.size());
}

void Cel(std::string_view input) {
  const auto program =
      cel::Program::Compile(input, {.variables = {{"self", PodType()}, {"plain"}}});
  if (!program) return RequirePlace(program.error(), input);
  Outside outside;
  const Result<cel::Datum> result = program->Evaluate(outside);
  if (!result) return RequirePlace(result.error(), input);
  Require(!ToJson(result->ToValue()).empty());
}

// What is not native goes to libjq, which is not ours.
void Jq(std::string_view input) {
  const std::optional<jq::Filter> filter = jq::ParseFilter(input);
  if (!filter) return;
  jq::Outputs outputs;
  const Result<> run = jq::Program::Compile(input)->Run(Pod(), Time(), outputs);
  Require(run || outputs.empty());
}

void Templates(std::string_view input) {
  static const Value dot = testing::Json(testing::Contents("tests/lang/recorded/dot.json"));
  const gotemplate::HostFunction echo{"Echo", 1, 1};
  const auto compiled =
      gotemplate::Template::Compile(input, {&echo, 1}, {.allow_environment = false});
  if (!compiled) return RequirePlace(compiled.error(), input);
  Outside outside;
  const Result<std::string> output = compiled->Render(dot, outside);
  if (!output) RequirePlace(output.error(), input);
}

// The input is a version, a line break and a constraint.
void Versions(std::string_view input) {
  const std::string_view first = input.substr(0, input.find('\n'));
  const auto version = gotemplate::SemanticVersion::Parse(first);
  if (!version) return;
  const std::string printed = version->ToString();
  const auto again = gotemplate::SemanticVersion::Parse(printed);
  Require(again && again->Compare(*version) == 0);
  const std::string_view constraint = input.substr(std::min(first.size() + 1, input.size()));
  Require(version->Satisfies(constraint) == again->Satisfies(constraint));
}

// The input is an Integration's source in each language, or its traits.
void Camel(std::string_view input) {
  for (const char* language : {"yaml", "xml", "java"}) {
    camel::SourceFile source{.language = language, .text = input};
    camel::Routes routes;
    if (!routes.Add(source) || routes.Schedule().empty()) continue;
    Require(camel::IsCronJobSchedule(routes.Schedule()));
    source = camel::FiringOnce({source}).front();
    Require(camel::Routes().Add(source).has_value());
  }
  if (const auto mount = camel::MountRef::Parse(input)) Require(input.contains(mount->name));
  const Value written = ParseJson(input).value_or(Value());
  const Value traits = camel::WithTraitAnnotations(camel::WithTraits({}, written), written);
  if (camel::CheckTraits(traits)) camel::DescribeTraits(traits);
}

constexpr Target kTargets[] = {
    {"camel", Camel}, {"cel", Cel}, {"jq", Jq}, {"template", Templates}, {"version", Versions}};

}  // namespace

std::span<const Target> LanguageTargets() { return kTargets; }

}  // namespace kstage::fuzz
