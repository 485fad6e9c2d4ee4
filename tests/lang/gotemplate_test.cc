#include <gtest/gtest.h>

#include <atomic>
#include <set>
#include <sstream>

#include "lang/gotemplate/library.h"
#include "lang/gotemplate/template.h"
#include "net/host_resolver.h"
#include "support/files.h"
#include "support/values.h"

namespace kstage::gotemplate {
namespace {

using testing::Contents;
using testing::Json;
using testing::Must;
using testing::Yaml;

class TemplateTest : public ::testing::Test, public Host {
 protected:
  enum HostIndex { kTarget, kExtra, kEcho, kBroken };

  Time Now() override { return *ParseTime("2025-01-01T00:01:30.25Z"); }
  Time StartTime() override { return *ParseTime("2025-01-01T00:00:00Z"); }
  Random& random() override { return random_; }
  Result<Value> Call(size_t index, std::span<const Value> args) override {
    if (index == kBroken) return Fail("out of order");
    return index == kTarget ? dot_ : index == kExtra ? extra_ : args[0];
  }

  Result<std::string> TryRender(std::string_view source) {
    KSTAGE_ASSIGN(const Template compiled, Template::Compile(source, functions_));
    return compiled.Render(dot_, *this);
  }
  std::string Render(std::string_view source) { return Must(TryRender(source)); }

  // "offset: message"
  template <typename T>
  static std::string Complaint(const Result<T>& result) {
    if (result) return "no error";
    return fmt::format("{}: {}", result.error().offset.value(), result.error().message);
  }
  std::string CompileError(std::string_view source, CompileOptions options = {}) {
    return Complaint(Template::Compile(source, functions_, options));
  }
  std::string RenderError(std::string_view source) {
    return Complaint(Must(Template::Compile(source, functions_)).Render(dot_, *this));
  }

  Value RenderSeedStage(std::string_view file) {
    const Value stage = Yaml(Contents(testing::Corpus("seed-stages") / file));
    return Yaml(Render(stage["spec"]["next"]["patches"].at(0)["template"].str()));
  }

  std::vector<HostFunction> functions_ = {
      {"target"}, {"matchExtraResources", 0, 1}, {"Echo", 1, 1}, {"Broken"}};
  Value dot_ = Json(Contents("tests/lang/recorded/dot.json"));
  Value extra_;
  Random random_{1};
};

std::vector<Value> RecordedCases() {
  std::istringstream lines(Contents("tests/lang/recorded/templates.jsonl"));
  std::vector<Value> cases;
  for (std::string line; std::getline(lines, line);) cases.push_back(Json(line));
  return cases;
}

TEST_F(TemplateTest, AgreesWithWhatGoAndSprigWereRecordedToDo) {
  const std::vector<Value> cases = RecordedCases();
  EXPECT_GE(cases.size(), 400);
  for (const Value& recorded : cases) {
    const Result<std::string> result = TryRender(recorded["template"].str());
    EXPECT_TRUE(recorded["error"].boolean() ? !result : result == recorded["output"].str())
        << ToJson(recorded) << " gave " << (result ? ToJson(*result) : Complaint(result));
  }
}

TEST_F(TemplateTest, RecordedCasesReachEveryFunctionOfGoAndSprig) {
  std::set<std::string_view> unreached;
  for (const std::string_view name : FunctionNames()) unreached.insert(name);
  for (const Function& function : KwokFunctions()) unreached.erase(function.name);
  // Go's built-ins but `and`, `or` and `slice`, and sprig's 211 but the 13 of cryptography.
  EXPECT_EQ(unreached.size(), 16 + 211 - 13);
  for (const Value& recorded : RecordedCases()) {
    const Result<Template> compiled = Template::Compile(recorded["template"].str());
    if (!compiled) continue;
    for (const FunctionUse& use : compiled->function_uses()) unreached.erase(use.name);
  }
  EXPECT_EQ(unreached, std::set<std::string_view>());
}

TEST_F(TemplateTest, NumbersOfTheObjectAlsoWorkAsNumbers) {
  EXPECT_EQ(Render("{{ eq .three 3 }} {{ lt .half 1 }} {{ gt .big .three }} {{ eq .three `3` }}"),
            "true true true true");
  EXPECT_EQ(Render(R"({{ printf "%03d %.2f" .three .half }})"), "003 0.50");
  EXPECT_EQ(Render("{{ range .three }}{{ . }}{{ end }} {{ until .three }} {{ index .list .zero }}"),
            "012 [0 1 2] a");
}

TEST_F(TemplateTest, QuoteMakesAStringOfAnything) {
  EXPECT_EQ(Render("{{ Quote .name }} {{ Quote .three }} {{ .nope | Quote }} {{ Quote .list }}"),
            R"("web" "3" "null" "[\"a\",\"b\",\"c\"]")");
}

TEST_F(TemplateTest, QuotedTextReadsBackUnchangedAsYaml) {
  dot_ = "a: \"b\"\n- #c\\ \x7F\u0085\u2028\uFEFF\u00E9 <&>\t";
  EXPECT_EQ(Yaml(Render("text: {{ Quote . }}"))["text"], dot_);
}

TEST_F(TemplateTest, YamlIndentsByLevels) {
  EXPECT_EQ(Render("{{ YAML .deep.a.b }}"), "c: found\n");
  EXPECT_EQ(Render("x:{{ YAML .deep.a 1 }}"), "x:\n  b:\n    c: found\n  ");
}

TEST_F(TemplateTest, NodeConditionsAreThoseOfAHealthyNode) {
  EXPECT_EQ(Render("{{ range NodeConditions }}{{ .type }}={{ .status }} {{ end }}"),
            "Ready=True MemoryPressure=False DiskPressure=False PIDPressure=False "
            "NetworkUnavailable=False ");
}

TEST_F(TemplateTest, InComparesNumbersByValueAndTakesAMissingListAsEmpty) {
  EXPECT_EQ(Render(R"({{ in .list "b" }} {{ in .list "z" }} {{ in .numbers 2 }} {{ in .nope 1 }})"),
            "true false true false");
}

TEST_F(TemplateTest, TimeAndRandomnessComeFromTheHost) {
  EXPECT_EQ(Render("{{ Now }} {{ StartTime }} {{ now.Unix }} {{ ago 1735689600 }}"),
            "2025-01-01T00:01:30.25Z 2025-01-01T00:00:00Z 1735689690 1m30s");
  constexpr std::string_view kDraws = "{{ uuidv4 }}{{ randAlpha 9 }}{{ randInt 0 999 }}";
  const std::string first = Render(kDraws);
  EXPECT_NE(Render(kDraws), first);
  random_ = Random(1);
  EXPECT_EQ(Render(kDraws), first);
}

TEST_F(TemplateTest, HostFunctionsExchangeValues) {
  EXPECT_EQ(
      Render(
          R"({{ target.name }} {{ Echo 0 | typeOf }} {{ Echo .nope }} {{ (Echo (dict "a" 1)).a | typeOf }})"),
      "web int <no value> json.Number");
  EXPECT_EQ(RenderError("ab{{ Broken }}"), "5: Broken: out of order");
}

TEST_F(TemplateTest, HostFunctionHidesALibraryFunction) {
  functions_[kEcho].name = "upper";
  EXPECT_EQ(Render("{{ upper .name }}"), "web");
}

TEST_F(TemplateTest, ChangingADictLastsForOneRendering) {
  const Template counter =
      Must(Template::Compile("{{ $_ := set . `three` (add1 .three) }}{{ .three }}"));
  EXPECT_EQ(Must(counter.Render(dot_, *this)), "4");
  EXPECT_EQ(Must(counter.Render(dot_, *this)), "4");
}

TEST_F(TemplateTest, TellsWhichFunctionsItCalls) {
  const Template compiled =
      Must(Template::Compile(R"({{ len (matchExtraResources "pods") }})", functions_));
  ASSERT_EQ(compiled.function_uses().size(), 2);
  EXPECT_EQ(compiled.function_uses()[1].offset, 8);
  EXPECT_EQ(compiled.function_uses()[1].literal_argument, Value("pods"));
  EXPECT_TRUE(compiled.Calls("len"));
  EXPECT_FALSE(compiled.Calls("target"));
}

TEST_F(TemplateTest, MistakesAreCompileErrorsWithTheirPlace) {
  EXPECT_EQ(CompileError("a {{ Qoute 1 }}"),
            "5: unknown function \"Qoute\"; did you mean \"Quote\"?");
  EXPECT_EQ(CompileError("{{ $name := 1 }}{{ $nmae }}"),
            "19: unknown variable \"$nmae\"; did you mean \"$name\"?");
  EXPECT_EQ(CompileError("{{ 1 | Echo 2 }}"), "7: \"Echo\" takes 1 argument, but is given 2");
  EXPECT_EQ(CompileError("x{{ range . }}"), "4: this \"range\" has no {{ end }}");
  EXPECT_EQ(CompileError("x{{ .a "), "1: this \"{{\" has no closing \"}}\"");
  EXPECT_TRUE(
      CompileError("{{ genCA `a` 1 }}").starts_with("3: \"genCA\" is one of sprig's crypto"));
}

TEST_F(TemplateTest, RenderingErrorsHaveTheirPlace) {
  EXPECT_EQ(RenderError("{{ .null.x }}"), "8: cannot read the field \"x\" of null");
  EXPECT_EQ(RenderError("{{ print (upper .nope) }}"),
            "10: upper: argument 1 must be a string, but is missing or null");
  EXPECT_EQ(RenderError("a{{ range .name }}{{ end }}"), "4: cannot range over a string");
}

TEST_F(TemplateTest, EnvironmentCanBeRefused) {
  for (const char* name : {"env", "expandenv", "getHostByName"}) {
    const std::string source = fmt::format("{{{{ {} `x` }}}}", name);
    EXPECT_EQ(CompileError(source), "no error");
    EXPECT_TRUE(CompileError(source, {.allow_environment = false}).contains("not allowed"));
  }
}

TEST(HostResolver, GoesOnWithoutAnAnswerAndKeepsOneThatComesLate) {
  std::promise<void> release;
  const auto lookups = std::make_shared<std::atomic<int>>();
  HostResolver resolver(
      [lookups, released = release.get_future().share()](const std::string& name) {
        released.wait();
        ++*lookups;
        return Result<std::string>("address of " + name);
      },
      1ms);
  for (int i = 0; i < 20; ++i) {
    EXPECT_TRUE(resolver.Resolve("a", Time()).error().message.contains("has not answered"));
  }
  release.set_value();
  const auto answer_at = [&](Time now) {
    while (true) {
      if (const Result<std::string> answer = resolver.Resolve("a", now)) return *answer;
    }
  };
  EXPECT_EQ(answer_at(Time(1min)), "address of a");
  answer_at(Time(1min + 29s));
  EXPECT_EQ(*lookups, 1);
  answer_at(Time(1min + 30s));
  EXPECT_EQ(*lookups, 2);
}

TEST_F(TemplateTest, ATemplateThatKeepsRunningAwayIsHeldToWhatItsSuccessesNeeded) {
  const Template compiled = Must(Template::Compile("{{ range int . }}{{ end }}"));
  const auto outcome = [&](int rounds) { return Complaint(compiled.Render(rounds, *this)); };
  EXPECT_EQ(outcome(50'000), "no error");
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(outcome(1 << 30).contains("more than 10000000 steps"));
  EXPECT_TRUE(outcome(1 << 30).contains("keeps running away"));
  EXPECT_EQ(outcome(50'000), "no error");
}

TEST_F(TemplateTest, LongOrDeepTemplatesAreRefused) {
  EXPECT_TRUE(CompileError(std::string((4 << 20) + 1, ' ')).contains("longer than 4 MiB"));
  for (const auto& [start, unit] :
       std::vector<std::pair<std::string, std::string>>{{"", "{{ if 1 }}"},
                                                        {"{{ if 1 }}", "{{ else if 1 }}"},
                                                        {"{{ ", "("},
                                                        {"{{ 1 ", "| not "},
                                                        {"{{ ", ".a"}}) {
    std::string source = start;
    for (int i = 0; i < 20'000; ++i) source += unit;
    EXPECT_TRUE(CompileError(source + " }}").contains("nested more than 200")) << unit;
  }
}

TEST_F(TemplateTest, RunawayRenderingsAreStopped) {
  const std::string cycle = "{{ $d := dict }}{{ $_ := set $d `d` $d }}";
  const std::string doubled = "{{ $l := list 1 }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}";
  for (const auto& [source, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"{{ define `t` }}{{ template `t` }}{{ end }}{{ template `t` }}", "1000 deep"},
           {"{{ range 9223372036854775807 }}{{ end }}", "steps"},
           {"{{ until 9223372036854775807 }}", "steps"},
           {"{{ range 999 }}{{ repeat 99999 `x` }}{{ end }}", "longer than 16 MiB"},
           {"{{ repeat 9223372036854775807 `xx` }}", "longer than 16 MiB"},
           {"{{ $s := `x` }}{{ range 99 }}{{ $s = cat $s $s }}{{ end }}", "longer than 16 MiB"},
           {"{{ range 999 }}{{ $_ := indent 999999 `` }}{{ end }}", "more than 128 MiB"},
           {cycle + "{{ $d }}", "1000 deep"},
           {cycle + "{{ toJson $d }}", "1000 deep"},
           {cycle + "{{ deepCopy $d }}", "1000 deep"},
           {cycle + "{{ merge $d $d }}", "1000 deep"},
           {doubled + "{{ deepEqual $l $l }}", "steps"},
           {doubled + "{{ YAML $l }}", "steps"}}) {
    const std::string error = RenderError(source);
    EXPECT_TRUE(error.contains(complaint)) << source << " gave " << error;
  }
}

TEST_F(TemplateTest, AppendingInALoopStaysWithinTheLimits) {
  EXPECT_EQ(
      Render("{{ $l := list }}{{ range 100000 }}{{ $l = append $l . }}{{ end }}{{ last $l }}"),
      "99999");
}

TEST_F(TemplateTest, FillingADictOfItsOwnCopiesNoObjects) {
  // Cheap to hold, but a copy would have a billion items.
  for (int i = 0; i < 30; ++i) dot_ = Value::Array({dot_, dot_});
  EXPECT_EQ(Render("{{ $seen := dict }}{{ $seen = set $seen `a` (len .) }}{{ $seen }}"),
            "map[a:2]");
}

TEST_F(TemplateTest, SeedImageStageAddsTheImagesThatTheNodeLacks) {
  KSTAGE_NEEDS_CORPUS();
  dot_ = Yaml("status: {images: [{names: [old], sizeBytes: 12345678}]}");
  extra_ = Yaml("[{spec: {containers: [{image: old}, {image: new}]}}]");
  EXPECT_EQ(RenderSeedStage("node-image-exists.yaml"),
            Yaml("images: [{names: [old], sizeBytes: 12345678}, {names: [new]}]"));
}

TEST_F(TemplateTest, SeedOomStageKillsEveryContainer) {
  KSTAGE_NEEDS_CORPUS();
  dot_ = Yaml(
      "{spec: {containers: [{name: a, image: i}]}, status: {containerStatuses: [{restartCount: "
      "2}]}}");
  const Value status = RenderSeedStage("oom.yaml");
  const Value& container = status["containerStatuses"].at(0);
  EXPECT_EQ(status["phase"], Value("Failed"));
  EXPECT_EQ(container["restartCount"], Value(2));
  EXPECT_EQ(container["state"]["terminated"]["finishedAt"], Value("2025-01-01T00:01:30.25Z"));
}

}  // namespace
}  // namespace kstage::gotemplate
