#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "runtime/runtime.h"

namespace kstage {

namespace kubelet {
class Kubelet;
}

// A built-in controller at work. It works for as long as it exists, and may be destroyed at any
// moment: its successor must need nothing but the cluster's state.
class RunningController {
 public:
  virtual ~RunningController() = default;

  // The `response` to an AdmissionReview's `request`; null if the path is not of its webhooks.
  virtual Value Admit(std::string_view /*path*/, const Value& /*request*/) { return {}; }
};

// All of it outlives the controller.
struct ControllerContext {
  Runtime& runtime;
  kubelet::Kubelet& kubelet;
  // KwokConfiguration's `options`, with the flags laid over them.
  const Value& options;
};

// What `--controller NAME` stands for.
struct ControllerDefinition {
  using Start = std::unique_ptr<RunningController> (*)(const ControllerContext&);

  std::string_view name;
  // YAML: the CustomResourceDefinitions of its own kinds.
  std::string_view crds;
  // YAML: a list of the RBAC rules that it needs.
  std::string_view rules;
  // The part that runs in the leader alone.
  Start start = nullptr;
  // If given, the part that runs in every instance: webhooks, and work on the managed nodes.
  Start start_everywhere = nullptr;
  // If given, the configurations of its webhooks. Each `clientConfig.url` is only a path.
  std::vector<Value> (*webhooks)(const Value& options) = nullptr;
};

template <typename T>
std::unique_ptr<RunningController> StartController(const ControllerContext& context) {
  return std::make_unique<T>(context);
}

}  // namespace kstage
