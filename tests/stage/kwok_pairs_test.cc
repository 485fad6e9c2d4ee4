// KWOK's own expectations of its Stages; the corpus's README says how to read them.
#include <gtest/gtest.h>

#include "base/version.h"
#include "engine/document_loader.h"
#include "stage/compiler.h"
#include "stage/contest.h"
#include "stage/rendering.h"
#include "stage/timing.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

namespace fs = std::filesystem;

class Placeholders final : public stage::Host {
 public:
  static std::vector<gotemplate::HostFunction> Functions(const KindRef& kind) {
    auto functions = kubelet::TemplateFunctions(kind);
    functions.push_back({"Now", 0, 0});
    return functions;
  }

  void Prepare(const KindRef& /*kind*/) override {}
  bool Manages(const KindRef&, const Value&, Reader&) override { return true; }
  Result<Value> Call(std::string_view function, const Value&,
                     std::span<const Value> args) override {
    std::string call(function);
    for (size_t i = 0; i < args.size(); ++i) call += (i == 0 ? "(" : ", ") + ToJson(args[i]);
    if (!args.empty()) call += ")";
    if (!function.ends_with("IPsWith")) return "<" + call + ">";
    return Value::Array({"<0 of " + call + ">", "<1 of " + call + ">"});
  }
};

// An action in KWOK's notation, less its media type, which its test gives as for generic kinds.
Value Action(const Write& write, const Value& target) {
  if (write.action == Write::Action::kDelete) return Yaml("kind: delete");
  if (write.action == Write::Action::kEvent)
    return write.body.Without("component").With("kind", "event");
  const bool own =
      write.uid == ObjectView(target).uid() && write.kind.kind == ObjectView(target).kind();
  std::string data = ToJson(write.body);
  const std::string version = fmt::format("kwok-{}", Version());
  for (size_t at; (at = data.find(version)) != std::string::npos;)
    data.replace(at, version.size(), "kwok-<Version>");
  const Value action = Value::Object({{"kind", own ? "patch" : "apply"}, {"data", Json(data)}});
  return write.subresource.empty() ? action : action.With("subresource", write.subresource);
}

// We send a leading event after the first write, so events are compared apart from the rest.
Value InOurOrder(const Value& actions) {
  std::vector<Value> writes, events;
  for (const Value& action : actions.items()) {
    if (action["kind"] == "event") events.push_back(action);
    if (action["kind"] != "event" && action["kind"] != "immediate")
      writes.push_back(action.Without("type"));
  }
  return Value::Array({Value::Array(writes), Value::Array(events)});
}

void CheckPair(const fs::path& input) {
  SCOPED_TRACE(input.filename().string());
  const Value target = Yaml(Contents(input));
  const Value expected = Yaml(
      Contents(fs::path(input).replace_extension().replace_extension(".output.yaml")))["stages"];
  std::vector<std::string> files;
  for (const auto& file : fs::directory_iterator(input.parent_path().parent_path())) {
    if (file.is_regular_file() && file.path().stem() != "kustomization")
      files.push_back(file.path());
  }
  std::ranges::sort(files);

  EmbeddedWorld w;
  Metrics metrics;
  const auto connection = w.cluster().Connect();
  Runtime runtime(w.executor(), *connection, metrics, {});
  stage::Observer observer;
  Diagnostics diagnostics;
  std::deque<stage::ActiveStage> stages;
  std::vector<stage::ActiveStage*> lane;
  for (const Document& document : LoadDocuments(files, diagnostics)) {
    if (document.value()["spec"]["resourceRef"]["kind"] != target["kind"]) continue;
    const auto stage =
        stage::Compile(document, {.functions = Placeholders::Functions}, diagnostics);
    ASSERT_TRUE(diagnostics.empty()) << diagnostics[0].Render();
    lane.push_back(&stages.emplace_back(stage, lane.size(), runtime, observer,
                                        stage::ActiveStage::Callbacks{[] {}, [] {}}));
  }
  w.RunFor(1s);

  PassingReader reader;
  Placeholders host;
  const Time now = *ParseTime("2006-01-02T15:04:05Z");
  auto contest = stage::Judge(lane, {target, now, Random(0), reader}, [](auto&) { return false; });
  ASSERT_EQ(contest.contenders.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    stage::Evaluation& evaluation = contest.contenders[i].evaluation;
    const Value& wanted = expected.at(i);
    EXPECT_EQ(evaluation.stage().name, wanted["stage"].str());
    EXPECT_EQ(Must(stage::WeightOf(evaluation)), wanted["weight"].integer());
    const stage::DelayRange delay = stage::DelayOf(evaluation);
    EXPECT_EQ(std::max<int64_t>(0, delay.low.count()), wanted["delay"].at(0).integer());
    EXPECT_EQ(std::max<int64_t>(0, delay.high.count()),
              wanted["delay"].at(wanted["delay"].size() - 1).integer());
    Value actions;
    for (const Write& write : Must(stage::Render(evaluation, {host, now, Random(0)}))) {
      actions = actions.Appended(Action(write, target));
    }
    EXPECT_EQ(InOurOrder(actions), InOurOrder(wanted["next"]));
  }
}

TEST(KwokPairs, AreReproduced) {
  KSTAGE_NEEDS_CORPUS();
  int pairs = 0;
  for (const auto& file : fs::recursive_directory_iterator(Corpus("kwok/kustomize/stage"))) {
    if (!file.path().string().ends_with(".input.yaml")) continue;
    CheckPair(file.path());
    ++pairs;
  }
  EXPECT_EQ(pairs, 16);
}

}  // namespace
}  // namespace kstage::testing
