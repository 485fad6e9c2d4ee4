// What a change to a related object costs, as the unrelated ones grow in number.
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "rows.h"
#include "workload.h"
#include "world/world.h"

namespace kstage::bench {
namespace {

struct Form {
  const char* name;
  const char* target;
  const char* related;
  // The entry's condition, if the scope is not all there is to it.
  const char* expression = nullptr;
  bool namespace_each = false;
};

constexpr std::array kForms{
    Form{"==", "ConfigMap", "Pod", "self.metadata.labels.id == target.data.id"},
    Form{"self in", "ConfigMap", "Pod", "self.metadata.name in [target.data.id, 'none']"},
    Form{"in self", "ConfigMap", "Pod", "target.data.id in self.spec.containers.map(c, c.name)"},
    Form{"owns", "ConfigMap", "Pod", "owns(target, self)"},
    Form{"selects", "ConfigMap", "Pod", "selects(target.data, self)"},
    Form{"node's pods", "Node", "Pod"},
    Form{"namespace", "ConfigMap", "Pod", nullptr, true},
};

// A node, a ConfigMap and a pod, related in every way to each other and in none to the rest.
void LoadTrio(EmbeddedCluster& cluster, int i, bool own_namespace) {
  static const Value kNode = testing::Node("x"), kMap = testing::ConfigMap("x"),
                     kPod = testing::Pod("x", "x");
  const Value id = fmt::format("x{}", i);
  const Value ids = Value::Object({{"id", id}});
  const Value metadata =
      Value::Object({{"name", id}, {"namespace", own_namespace ? id : Value("default")}});
  testing::Must(cluster.Load(kNode.WithPath({"metadata", "name"}, id)));
  const Value owner =
      testing::Must(cluster.Load(kMap.With("metadata", metadata).With("data", ids)));
  const Value reference = Value::Object({{"apiVersion", "v1"},
                                         {"kind", "ConfigMap"},
                                         {"name", id},
                                         {"uid", ObjectView(owner).uid()}});
  testing::Must(cluster.Load(
      kPod.With("metadata",
                metadata.With("labels", ids).With("ownerReferences", Value::Array({reference})))
          .WithPath({"spec", "nodeName"}, id)
          .WithPath({"spec", "containers"},
                    Value::Array({Value::Object({{"name", id}, {"image", "i"}})}))));
}

// CPU seconds for a pod's change, and for the evaluation and the firing that it causes.
double CostOfAnEvent(const Form& form, int trios) {
  constexpr int kEvents = 5'000;
  testing::EmbeddedWorld world({});
  for (int i = 0; i < trios; ++i) LoadTrio(world.cluster(), i, form.namespace_each);
  const std::string selector =
      form.expression == nullptr
          ? "{}"
          : fmt::format(R"({{matchCEL: [{{expression: "{}"}}]}})", form.expression);
  world.Start(testing::StageText(
      "relate", form.target,
      fmt::format(
          "selector: {{matchExtraResources: [{{resourceRef: {{kind: {}}}, selector: {}}}]}}",
          form.related, selector)));
  world.RunFor(1s);
  const auto pods = std::make_shared<const Resource>(*world.cluster().catalog().FindResource(kPod));
  const double start = CpuSeconds(getpid());
  for (int i = 0; i < kEvents; ++i) {
    const std::string name = fmt::format("x{}", i * 7919 % trios);
    testing::Must(world.cluster().Handle(
        {.verb = Request::Verb::kPatch,
         .resource = pods,
         .ns = form.namespace_each ? name : "default",
         .name = name,
         .body = Value().WithPath({"metadata", "annotations", "n"}, std::to_string(i))}));
    world.RunFor(1ms);
  }
  const double each = (CpuSeconds(getpid()) - start) / kEvents;
  if (world.Firings("relate") != trios + kEvents)
    throw std::runtime_error("an event did not fire the Stage");
  return each;
}

}  // namespace

void MeasureRelations(Run& run) {
  const int few = 2'000 / run.shrink;
  fmt::println("relations: the cost of an event among {} pairs of objects, against that among {}",
               10 * few, few);
  for (const Form& form : kForms) {
    std::vector<double> ratios;
    double small = 0;
    for (int i = 0; i < run.repeats; ++i) {
      small = CostOfAnEvent(form, few);
      ratios.push_back(CostOfAnEvent(form, 10 * few) / small);
    }
    std::ranges::sort(ratios);
    Report(fmt::format("{} ({:.0f} µs)", form.name, small * 1e6), ratios[ratios.size() / 2], 1.5);
  }
}

}  // namespace kstage::bench
