// Holds the pack `kubelet` to what a real kubelet reported for the same pods.
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <set>

#include "support/files.h"
#include "value/json.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

struct RecordedPod {
  std::string name;
  // What its containers' commands do, as annotations under kubelet.kstage.dev/.
  std::map<std::string, std::string> behaviour;
  // The lines of its history, from 1, whose state the pack does not pass through.
  std::set<size_t> skipped;
};

void PrintTo(const RecordedPod& pod, std::ostream* out) { *out << pod.name; }

const std::vector<RecordedPod> kPods{
    {"running"},
    {"init", {{"run-time.init-a", "4s"}, {"run-time.init-b", "4s"}}},
    {"sidecar", {{"run-time.init-a", "3s"}}},
    // Still Running, although all containers have ended.
    {"sidecar-job", {{"run-time", "4s"}}, {7}},
    {"completed", {{"run-time", "4s"}}, {5}},
    {"failed", {{"run-time", "4s"}, {"exit-code", "3"}}, {5}},
    {"crashloop", {{"run-time", "2s"}, {"exit-code", "1"}}, {16}},
    // The container is given up, but the sandbox is still there.
    {"missing-configmap-env", {}, {6}},
    {"missing-configmap-volume"},
    {"readiness-gate"},
};

std::string DescribeState(const Value& state) {
  for (const auto& [name, details] : state.members()) {
    return fmt::format("{}({}, {})", name, details["reason"].str(), ToJson(details["exitCode"]));
  }
  return "none";
}

// A status without times, IDs and messages.
struct State {
  explicit State(const Value& status) : pod(status["phase"].str()) {
    std::set<std::string> conditions;
    for (const Value& condition : status["conditions"].items()) {
      conditions.insert(fmt::format(" {}={}({})", condition["type"].str(),
                                    condition["status"].str(), condition["reason"].str()));
    }
    for (const std::string& condition : conditions) pod += condition;
    for (const std::string_view list : {"initContainerStatuses", "containerStatuses"}) {
      for (const Value& container : status[list].items()) {
        containers +=
            fmt::format("; {} {} after {}, ready {}, started {}, {} restarts",
                        container["name"].str(), DescribeState(container["state"]),
                        DescribeState(container["lastState"]), container["ready"].boolean(),
                        container["started"].boolean(), container["restartCount"].integer());
      }
    }
  }

  std::string pod;
  std::string containers;
};

// A line for each state that differs from the one before, from the kubelet's first on.
std::string Story(const std::vector<State>& states) {
  std::string story;
  std::string last;
  for (const State& state : states) {
    if (story.empty() && state.containers.empty()) continue;
    const std::string line = state.pod + state.containers + "\n";
    if (std::exchange(last, line) != line) story += line;
  }
  return story;
}

std::vector<State> RealStates(const RecordedPod& pod) {
  const std::string history = Contents(Corpus("kubelet/" + pod.name + ".history.jsonl"));
  std::vector<State> states;
  for (const std::string_view line : absl::StrSplit(history, '\n', absl::SkipEmpty())) {
    states.emplace_back(ParseJson(line).value()["status"]);
  }
  return states;
}

Value Manifest(const RecordedPod& pod) {
  const Value all = ParseJson(Contents(Corpus("kubelet/manifests.json"))).value();
  for (Value manifest : (all.is_array() ? all : all["items"]).items()) {
    if (ObjectView(manifest).name() != pod.name) continue;
    for (const auto& [key, value] : pod.behaviour) {
      manifest = manifest.WithPath({"metadata", "annotations", "kubelet.kstage.dev/" + key}, value);
    }
    return manifest;
  }
  throw std::runtime_error("the corpus has no pod " + pod.name);
}

// As in the recording, the gate opens after a while, and all pods are deleted after 70 s.
std::vector<State> SimulatedStates(const RecordedPod& pod) {
  std::vector<State> states;
  EmbeddedWorld world;
  world.cluster().Observe([&](const Value& /*before*/, const Value& after) {
    if (after["kind"] == "Pod") states.emplace_back(after["status"]);
  });
  world.Start({.packs = {"kubelet"}});
  world.Apply(Node("node"));
  world.Apply(Manifest(pod).WithPath({"spec", "nodeName"}, "node"));
  world.RunFor(30s);
  if (pod.name == "readiness-gate") {
    Value conditions = world.Get(kPod, pod.name)["status"]["conditions"];
    std::vector<Value> opened(conditions.items().begin(), conditions.items().end());
    opened.push_back(Value::Object({{"type", "example.com/gate"}, {"status", "True"}}));
    world.Patch(kPod, pod.name,
                fmt::format("status: {{conditions: {}}}", ToJson(Value::Array(opened))), "status");
  }
  world.RunFor(40s);
  world.Delete(kPod, pod.name);
  world.RunFor(5s);
  EXPECT_TRUE(world.List(kPod).empty());
  EXPECT_EQ(world.log(), "");
  return states;
}

class KubeletPack : public ::testing::TestWithParam<RecordedPod> {};

TEST_P(KubeletPack, PassesThroughTheStatesOfTheRealKubelet) {
  KSTAGE_NEEDS_CORPUS();
  const std::vector<State> real = RealStates(GetParam());
  std::vector<State> expected;
  for (size_t i = 0; i < real.size(); ++i) {
    if (GetParam().skipped.contains(i + 1)) {
      EXPECT_EQ(real[i].containers, real.at(i + 1).containers)
          << "only a state that is replaced without a change in a container may be skipped";
    } else {
      expected.push_back(real[i]);
    }
  }
  EXPECT_EQ(Story(SimulatedStates(GetParam())), Story(expected));
}

INSTANTIATE_TEST_SUITE_P(Recorded, KubeletPack, ::testing::ValuesIn(kPods), [](const auto& run) {
  std::string name = run.param.name;
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace kstage::testing
