// The rows that run whole commands on work that is harder than the pack `fast`.
#include <sys/resource.h>

#include <algorithm>
#include <ranges>

#include "real/subprocess.h"
#include "rows.h"
#include "support/values.h"

namespace kstage::bench {
namespace {

using Objects = std::vector<Value>;
using testing::Yaml;

// Objects, and the arguments of the command that is given their file.
struct Trial {
  Objects objects;
  std::vector<std::string> arguments;
  // Empty for the kstage that is measured.
  std::string program;
};

Value Named(const Value& object, const std::string& name) {
  return object.WithPath({"metadata", "name"}, name);
}

Objects NodesOfThreeZones(int count) {
  const Value node = Yaml(R"({apiVersion: v1, kind: Node,
    status: {allocatable: {cpu: "32", memory: 256Gi, pods: "110"}}})");
  Objects nodes;
  for (int i = 0; i < std::max(1, count); ++i) {
    const std::string name = fmt::format("n{:05}", i);
    nodes.push_back(
        Named(node, name)
            .WithPath({"metadata", "labels"},
                      Value::Object({{"kubernetes.io/hostname", name},
                                     {"topology.kubernetes.io/zone", fmt::format("z{}", i % 3)}})));
  }
  return nodes;
}

Value PlainTemplate() {
  return Yaml(R"(spec: {containers: [{name: main, image: "app:1",
    resources: {requests: {cpu: 100m}, limits: {memory: 256Mi}}}]})");
}

Value TemplateWithUsage() {
  return PlainTemplate().WithPath({"metadata", "annotations", "kwok.x-k8s.io/usage-memory"},
                                  "100Mi");
}

// Each has an image of its own, as results are shared among pods with equal specs.
Value App(const std::string& name, int replicas, Value pod) {
  std::vector<Value> containers(std::from_range, pod["spec"]["containers"].items());
  containers.front() = containers.front().With("image", name + ":1");
  pod = pod.WithPath({"spec", "containers"}, Value::Array(containers));
  return Named(Yaml("{apiVersion: apps/v1, kind: Deployment}"), name)
      .WithPath({"spec", "replicas"}, replicas)
      .WithPath({"spec", "selector", "matchLabels", "app"}, name)
      .WithPath({"spec", "template"}, pod.WithPath({"metadata", "labels", "app"}, name));
}

Objects RoomFor(int pods) {
  Objects objects = NodesOfThreeZones(pods / 30 + 1);
  objects.push_back(Yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"));
  return objects;
}

Objects AppsOfTen(int pods, const Value& pod) {
  Objects objects = RoomFor(pods);
  for (int i = 0; i < pods / 10; ++i) objects.push_back(App(fmt::format("app{}", i), 10, pod));
  return objects;
}

Trial Simulating(Objects objects, const std::string& packs, const std::string& length,
                 const std::vector<std::string>& flags = {}) {
  Trial run{std::move(objects), {"simulate", "--pack", packs, "--for", length}};
  run.arguments.append_range(flags);
  run.arguments.emplace_back("-f");
  return run;
}

Value ApplyStep(const Objects& objects) {
  return Value().WithPath({"apply", "objects"}, Value::Array(objects));
}

// It ends by expecting that all pods run.
Trial ScenarioOf(const std::string& pack, Objects steps, int pods) {
  steps.push_back(Yaml(fmt::format(
      "expect: {{kind: Pod, count: {}, match: {{status: {{phase: Running}}}}}}", pods)));
  return {{Yaml("{apiVersion: kstage.dev/v1alpha1, kind: Scenario, metadata: {name: growth}}")
               .WithPath({"spec", "packs"}, Value::Array({pack}))
               .WithPath({"spec", "steps"}, Value::Array(steps))},
          {"test"}};
}

Value BarePod(int i) {
  return Named(PlainTemplate().With("apiVersion", "v1").With("kind", "Pod"), fmt::format("p{}", i));
}

Trial Gang(int pods, const std::vector<std::string>& flags) {
  Objects objects = RoomFor(pods);
  objects.push_back(App(
      "g", pods,
      PlainTemplate()
          .WithPath({"metadata", "labels", "example.com/gang"}, "g")
          .WithPath({"metadata", "annotations", "example.com/gang-size"}, std::to_string(pods))));
  return Simulating(objects, "fast", "2m", flags);
}

Trial LargeStatefulSet(int pods) {
  Objects objects = RoomFor(pods);
  objects.push_back(App("db", pods, PlainTemplate())
                        .With("kind", "StatefulSet")
                        .WithPath({"spec", "podManagementPolicy"}, "Parallel"));
  return Simulating(objects, "fast", "2m");
}

Trial WaitingExpect(int pods) {
  Objects objects = RoomFor(pods);
  for (int i = 0; i < pods; ++i) {
    objects.push_back(BarePod(i).WithPath(
        {"metadata", "annotations", "kubelet.kstage.dev/start-time"}, fmt::format("{}ms", i)));
  }
  return ScenarioOf("kubelet", {ApplyStep(objects)}, pods);
}

Trial GrowingPool(int pods) {
  Objects pending;
  for (int i = 0; i < pods; ++i) {
    const Value container = PlainTemplate()["spec"]["containers"].at(0).WithPath(
        {"resources", "requests", "cpu"}, fmt::format("{}m", 3000 + i % 1000));
    pending.push_back(BarePod(i).WithPath({"spec", "containers"}, Value::Array({container})));
  }
  Objects steps{ApplyStep(pending)};
  for (const Value& node : NodesOfThreeZones(pods / 7 + 1))
    steps.append_range(Objects{ApplyStep({node}), Yaml("wait: 1s")});
  steps.push_back(Yaml("wait: 10m"));
  return ScenarioOf("fast", steps, pods);
}

Trial MarkedApps(int pods) {
  const Value marker = Yaml(R"({apiVersion: apps.kruise.io/v1alpha1, kind: PodProbeMarker,
    spec: {probes: [{name: idle, containerName: main, probe: {exec: {command: ["true"]}},
                     podConditionType: example.com/idle}]}})");
  Objects objects = AppsOfTen(pods, PlainTemplate());
  for (int i = 0; i < pods / 10; ++i) {
    const std::string app = fmt::format("app{}", i);
    objects.push_back(Named(marker, app).WithPath({"spec", "selector", "matchLabels", "app"}, app));
  }
  return Simulating(objects, "fast", "2m", {"--controller", "pod-probe-marker"});
}

Trial KataRollout(int workers) {
  Objects objects = NodesOfThreeZones(workers + 1);
  for (const auto& [i, node] : std::views::enumerate(objects)) {
    node = node.WithPath(
        {"metadata", "labels",
         i == 0 ? "node-role.kubernetes.io/master" : "node-role.kubernetes.io/worker"},
        "");
  }
  objects.push_back(Yaml(R"({apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig,
    metadata: {name: kata}, spec: {}})"));
  return Simulating(objects, "machine-config", "24h", {"--controller", "kata-config"});
}

Trial AllPacks(int pods) {
  const Value main = PlainTemplate()["spec"]["containers"].at(0).With(
      "envFrom", Yaml("[configMapRef: {name: settings}]"));
  const Value pod =
      TemplateWithUsage()
          .WithPath({"spec", "containers"},
                    Value::Array({main, Yaml(R"({name: proxy, image: "proxy:1"})")}))
          .WithPath({"spec", "initContainers"}, Yaml(R"([{name: init, image: "init:1"}])"));
  return Simulating(AppsOfTen(pods, pod), "kubelet,oom,node-images,eviction,volumes,chaos", "2m");
}

Trial Placement(int pods, bool constrained) {
  Objects objects = NodesOfThreeZones(pods / 10);
  const int replicas = std::min(100, pods / 20);
  for (int i = 0; i < pods / replicas; ++i) {
    const std::string app = fmt::format("app{}", i);
    const Value term = Value().WithPath({"labelSelector", "matchLabels", "app"}, app);
    Value pod = PlainTemplate();
    if (constrained) {
      pod = pod.WithPath({"spec", "affinity", "podAntiAffinity",
                          "requiredDuringSchedulingIgnoredDuringExecution"},
                         Value::Array({term.With("topologyKey", "kubernetes.io/hostname")}))
                .WithPath({"spec", "topologySpreadConstraints"},
                          Value::Array({term.With("topologyKey", "topology.kubernetes.io/zone")
                                            .With("maxSkew", 1)
                                            .With("whenUnsatisfiable", "DoNotSchedule")}));
    }
    objects.push_back(App(app, replicas, pod));
  }
  return Simulating(objects, "fast", "2m");
}

double CpuOfEndedChildren() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

// Its CPU seconds. A run that leaves work undone would flatter, so that is an error.
double CostOf(const Run& run, const Trial& trial) {
  const testing::ScratchFolder folder;
  std::string file;
  for (const Value& object : trial.objects) file += ToJson(object) + "\n";
  std::vector<std::string> command{trial.program.empty() ? run.kstage : trial.program};
  command.append_range(trial.arguments);
  command.push_back(folder.Write("input.json", file));
  const double before = CpuOfEndedChildren();
  testing::Subprocess process(command);
  if (process.Wait(30min) != 0 || process.out().contains(" left "))
    throw std::runtime_error(process.out() + process.err());
  return CpuOfEndedChildren() - before;
}

// The two take turns, and the least cost of each counts, since a machine's noise only adds to it.
// `size` says how many times as large the first is.
void Compare(const Run& run, std::string_view what, const Trial& one, const Trial& other,
             double limit, int size = 1) {
  std::vector<double> ones, others;
  for (int i = 0; i < run.repeats; ++i) {
    ones.push_back(CostOf(run, one));
    others.push_back(CostOf(run, other));
  }
  const double seconds = std::ranges::min(ones), other_seconds = std::ranges::min(others);
  Report(fmt::format("{} ({:.2f} s against {:.2f})", what, seconds, other_seconds),
         seconds / other_seconds / size, limit);
}

}  // namespace

void MeasureGang(Run& run) {
  const int pods = 10'000 / run.shrink;
  fmt::println("gang: {} pods that wait for one another; the least of {}", pods, run.repeats);
  Compare(run, "CPU against that without the Stage",
          Gang(pods, {"-c", "examples/gang-start/stages.yaml"}), Gang(pods, {}), 2);
}

void MeasurePlacement(Run& run) {
  const int pods = 10'000 / run.shrink;
  fmt::println("placement: {} pods with anti-affinity and spread on {} nodes; the least of {}",
               pods, pods / 10, run.repeats);
  Compare(run, "CPU against that without them", Placement(pods, true), Placement(pods, false), 2);
}

void MeasureGrowth(Run& run) {
  fmt::println("growth: CPU for each pod, against that at a tenth of the size; the least of {}",
               run.repeats);
  for (const auto& [name, make, size] : {std::tuple("stateful-set", &LargeStatefulSet, 3'000),
                                         {"waiting-expect", &WaitingExpect, 3'000},
                                         {"autoscale", &GrowingPool, 3'000},
                                         {"markers", &MarkedApps, 5'000}}) {
    const int pods = size / run.shrink;
    Compare(run, fmt::format("{}, {} pods", name, pods), make(pods), make(pods / 10), 1.5, 10);
  }
}

void MeasurePacks(Run& run) {
  fmt::println("packs: CPU against that of the baseline; the least of {}", run.repeats);
  const int pods = 3'000 / run.shrink;
  const auto measure = [&](std::string_view name, const Trial& trial, double limit) {
    if (run.baseline.empty())
      return fmt::println("  {}: {:.2f} s; a ratio needs BASELINE=path/to/kstage", name,
                          CostOf(run, trial));
    Compare(run, name, trial, {trial.objects, trial.arguments, run.baseline}, limit);
  };
  measure("fast", Simulating(AppsOfTen(10 * pods, PlainTemplate()), "fast", "2m"), 1);
  measure("kubelet", Simulating(AppsOfTen(pods, PlainTemplate()), "kubelet", "2m"), 0.5);
  measure("all-packs", AllPacks(pods), 0.5);
  measure("idle-day",
          Simulating(AppsOfTen(pods / 10, TemplateWithUsage()), "kubelet,oom,node-images,eviction",
                     "24h"),
          0.05);
  measure("kata", KataRollout(200 / run.shrink), 0.2);
}

}  // namespace kstage::bench
