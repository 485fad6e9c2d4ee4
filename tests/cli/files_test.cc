#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "cli/kstage.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

const std::string kStage = R"(apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: mark
spec:
  resourceRef: {apiGroup: v1, kind: ConfigMap}
  selector:
    matchExpressions:
    - {key: .data.k, operator: In, values: [v]}
  delay: {durationMilliseconds: 1500}
  steps:
  - patch:
      template: |
        data:
          k: café {{ .metadata.name }}
)";
const std::string kOtherKind = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n";
const std::string kByteOrderMark = "\xEF\xBB\xBF";
const std::string kNoBreakSpace = "\xC2\xA0";

std::string Replaced(const std::string& text, std::string_view from, std::string_view to) {
  EXPECT_TRUE(text.contains(from)) << from;
  return absl::StrReplaceAll(text, {{from, to}});
}

// For text within Latin-1.
std::string Utf16(const std::string& text, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : Replaced(text, "é", "\xE9")) {
    bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  }
  return bytes;
}

Value ListOf(std::span<const Value> items, std::string_view kind = "List") {
  return Value::Object({{"apiVersion", items[0]["apiVersion"]},
                        {"kind", kind},
                        {"items", Value::Array(items)},
                        {"metadata", Yaml("{resourceVersion: ''}")}});
}

class Files : public ::testing::Test {
 protected:
  Finished Simulate(const char* flag, const std::string& path, const std::string& input = "") {
    return Kstage({"simulate", "-f", objects_, flag, path, "--pack", "fast"}, {.input = input});
  }

  void ExpectCleanResult(const std::string& path, const std::string& input = "") {
    for (const char* flag : {"-c", "-f"}) {
      const Finished run = Simulate(flag, path, input);
      EXPECT_EQ(run.exit_code, 0) << flag << " " << path << ": " << run.err;
      EXPECT_EQ(run.out, clean_) << flag << " " << path;
    }
  }

  void ExpectRefusal(const std::string& text, std::string_view place, std::string_view cause) {
    const Finished run = Simulate("-c", folder_.Write("bad.yaml", text));
    EXPECT_EQ(run.exit_code, 1) << cause;
    EXPECT_TRUE(run.err.contains(fmt::format("bad.yaml:{}", place))) << run.err;
    EXPECT_TRUE(run.err.contains(cause)) << run.err;
  }

  ScratchFolder folder_;
  std::string objects_ = folder_.Write("objects.yaml", ToYaml(ConfigMap("a", "data: {k: v}")));
  std::string clean_ = Simulate("-c", folder_.Write("clean.yaml", kStage)).out;
};

TEST_F(Files, EachWayToSaveAStageGivesTheResultOfTheCleanFile) {
  ASSERT_TRUE(clean_.contains("1.5s") && clean_.contains("café a")) << clean_;
  const Value stage = Yaml(kStage);
  const Value dumped = stage.With("status", Yaml("{conditions: []}")).With("metadata", Yaml(R"({
        name: mark, uid: u, resourceVersion: '7', generation: 1,
        creationTimestamp: '2024-01-01T00:00:00Z',
        managedFields: [{manager: kubectl, operation: Update, fieldsV1: {'f:spec': {}}}]})"));
  for (const auto& [name, text] : std::initializer_list<std::pair<const char*, std::string>>{
           {"bom", kByteOrderMark + kStage},
           {"joined-boms", kByteOrderMark + kOtherKind + "---\n" + kByteOrderMark + kStage},
           {"powershell", Utf16(Replaced(kStage, "\n", "\r\n"), false)},
           {"utf-16be", Utf16(kStage, true)},
           {"crlf", Replaced(kStage, "\n", "\r\n")},
           {"cr", Replaced(kStage, "\n", "\r")},
           {"no-final-newline", kStage.substr(0, kStage.size() - 1)},
           {"comments", "# a\n" + Replaced(kStage, "spec:\n", "spec:  # b\n# c\n")},
           {"empty-documents", "---\n---\n# a\n---\n" + kStage + "---\n...\n"},
           {"anchors",
            Replaced(Replaced(kStage, "name: mark", "name: mark\n  labels: &l {apiGroup: v1}"),
                     "{apiGroup: v1, kind", "{<<: *l, kind")},
           {"json", ToPrettyJson(stage)},
           {"json-lines", ToJson(Yaml(kOtherKind)) + "\n" + ToJson(stage) + "\n"},
           {"json-tabs", Replaced(ToPrettyJson(stage), "\n  ", "\n\t")},
           {"whole-number", Replaced(ToJson(stage), "1500", "1500.0")},
           {"exponent", Replaced(kStage, "1500", "1.5e+3")},
           {"list", ToYaml(ListOf({{Yaml(kOtherKind), stage}}))},
           {"typed-list", ToJson(ListOf({{stage}}, "StageList")
                                     .With("items", Value::Array({stage.Without("kind").Without(
                                                        "apiVersion")})))},
           {"dump", ToYaml(dumped)},
           {"mixed", kOtherKind + "---\n" + kStage},
           {"my stages é 日本", kStage}}) {
    ExpectCleanResult(folder_.Write(fmt::format("{}.yaml", name), text));
  }
}

TEST_F(Files, StagesComeFromStandardInputFoldersAndKustomizations) {
  ExpectCleanResult("-", kStage);
  folder_.Write("folder/STAGE.YML", kStage);
  folder_.Write("folder/README.md", "not: [yaml");
  folder_.Write("folder/._STAGE.yml", "not: [yaml");
  ExpectCleanResult(folder_.path() / "folder");
  ExpectCleanResult(folder_.Write("plain/kustomization.yaml", "resources: [../folder]"));
  folder_.Write("built/s.yaml", Replaced(kStage, "name: mark", "name: ark"));
  folder_.Write("built/kustomization.yaml", "resources: [s.yaml]\nnamePrefix: m");
  ExpectCleanResult(folder_.path() / "built");

  const std::string loop = folder_.Write("loop/kustomization.yaml", "resources: [.]");
  EXPECT_TRUE(Simulate("-c", loop).err.contains("includes itself"));
  const Finished empty = Simulate("-c", folder_.Write("empty.yaml", "\n"));
  EXPECT_EQ(empty.exit_code, 0);
  EXPECT_TRUE(empty.err.contains("empty.yaml: warning: this file is empty")) << empty.err;
}

TEST_F(Files, WhatIsAmbiguousIsRefusedWithItsCauseAndLine) {
  const std::string boolean = Replaced(kStage, "[v]", "[True]");
  ExpectRefusal(boolean, "9:", "put it in quotes");
  ExpectRefusal(Replaced(boolean, "\n", "\r"), "9:", "put it in quotes");
  ExpectRefusal(Replaced(kStage, "  name", "\tname"), "4:1", "a tab is used");
  ExpectRefusal(Replaced(kStage, "  name", kNoBreakSpace + " name"), "4:1", "no-break space");
  ExpectRefusal(Replaced(kStage, "apiVersion: ", "apiVersion:" + kNoBreakSpace), "1:12",
                "no-break space");
  ExpectRefusal("```yaml\n" + kStage + "```\n", "1:1", "Markdown fence");
  ExpectRefusal("{\n  // note\n  \"kind\": \"Stage\"\n}", "2:3", "JSON has no comments");
  ExpectRefusal(Replaced(kStage, "é", "\xE9"), "15:", "save the file as UTF-8");
  ExpectRefusal(Utf16(kStage, false).substr(2), "1:1", "UTF-16");
  ExpectRefusal("apiVersion: v1\nkind: list\nitems: []\n", "2:7", "did you mean \"List\"");
}

TEST_F(Files, AManifestsMistakeHasTheLineOfItsField) {
  const Finished run = Simulate("-f", "-", R"(apiVersion: v1
kind: Node
metadata: {name: a}
status:
  conditions:
  - type: Ready
    status: True
)");
  EXPECT_TRUE(run.err.starts_with("<stdin>:7:13: error")) << run.err;
  EXPECT_TRUE(run.err.contains("expected a string, found boolean")) << run.err;
}

TEST_F(Files, AMistakeThatADumpRepeatsIsPlacedOnlySoOften) {
  const std::string dump = folder_.Write(
      "dump.yaml", ToYaml(ListOf(std::vector(150, ConfigMap("a").With("dato", "x")))));
  EXPECT_EQ(std::ranges::count(Simulate("-f", dump).err, '^'), 20);
  EXPECT_EQ(std::ranges::count(Simulate("-c", dump).err, '^'), 20);
  EXPECT_EQ(std::ranges::count(Kstage({"check", dump}).err, '^'), 100);
}

TEST_F(Files, AFloodOfMistakesInOneStageIsPlacedOnlySoOften) {
  std::string flood = kStage;
  for (int i = 0; i < 1000; ++i) flood += fmt::format("  f{}: x\n", i);
  const Finished run = Simulate("-c", "-", flood);
  EXPECT_EQ(std::ranges::count(run.err, '^'), 200);
  EXPECT_TRUE(run.err.contains("<stdin>: error: unknown field \"f999\"")) << run.err;
}

TEST_F(Files, AFloodOfMistakesIsPrintedOnlyInPart) {
  std::string flood = kStage;
  for (int i = 0; i < 50'000; ++i) flood += fmt::format("  f{}: x\n", i);
  const Finished run = Simulate("-c", "-", flood);
  EXPECT_LT(run.err.size(), 300'000);
  EXPECT_TRUE(run.err.ends_with("error: 49000 more are not shown\n"));
}

TEST_F(Files, APipeIsReadWithinALimitOnAddresses) {
  const Finished run = Subprocess::Run(
      {"bash", "-c",
       R"(ulimit -v 1800000; yes '# a comment' | head -c 40M | "$0" simulate -f - --nodes 1)",
       KstageCommand({})[0]});
  EXPECT_EQ(run.exit_code, 0) << run.err;
}

TEST_F(Files, PastALimitTheFileIsRefused) {
  const std::string deep = std::string(600, '[') + std::string(600, ']');
  ExpectRefusal("a: " + deep, "1:", "deeper than 500");
  ExpectRefusal("{\"a\": " + deep + "}", "1:", "deeper than 500");
  std::string aliases = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  ExpectRefusal(aliases, "", "aliases expand");

  const std::string sparse = folder_.Write("sparse.yaml", "");
  std::filesystem::resize_file(sparse, (size_t{2} << 30) + 1);
  EXPECT_TRUE(Simulate("-f", sparse).err.contains("larger than 2 GiB"));

  std::string strays;
  for (int i = 0; i < 1000; ++i) strays += "--- a\n";
  EXPECT_EQ(std::ranges::count(Simulate("-f", "-", strays).err, '^'), 20);
}

TEST_F(Files, ALargeDumpLoadsWholeAndItsMistakesHaveTheirLines) {
  constexpr size_t kItems = 1200;
  std::vector<Value> items;
  items.reserve(kItems);
  for (size_t i = 0; i < kItems; ++i) {
    items.push_back(ConfigMap(fmt::format("c{}", i))
                        .WithPath({"data", "text"}, "- a, \"b\": [\n" + std::string(1000, 'x')));
  }
  items[1000] = items[1000].With("dato", "x");
  for (const std::string& dump : {ToYaml(ListOf(items)), ToPrettyJson(ListOf(items), 4)}) {
    const Finished run = Kstage({"simulate", "-f", "-", "-o", "json"}, {.input = dump});
    const Value loaded = Json(run.out);
    EXPECT_EQ(std::ranges::count(loaded["items"].items(), items[0]["data"],
                                 [](const Value& item) { return item["data"]; }),
              kItems);
    const auto line = std::ranges::count(dump.substr(0, dump.find("dato")), '\n') + 1;
    EXPECT_TRUE(run.err.starts_with(fmt::format("<stdin>:{}:", line))) << run.err;
  }
}

TEST_F(Files, AKindThatEndsInListIsAnObjectIfItHasAName) {
  const std::string object =
      "{apiVersion: a.b/v1, kind: AllowList, metadata: {name: a}, items: [1]}";
  const Finished run = Kstage({"simulate", "-f", "-", "-o", "json"}, {.input = object});
  EXPECT_TRUE(run.out.contains("AllowList")) << run.err;
}

}  // namespace
}  // namespace kstage::testing
