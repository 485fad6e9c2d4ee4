#pragma once

#include <absl/container/flat_hash_set.h>

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "controllers/controller_definition.h"
#include "controllers/kata_config/installation.h"
#include "controllers/kata_config/rollout.h"
#include "runtime/optional_kind.h"
#include "runtime/trigger.h"

namespace kstage::kata {

// Installs and removes kata. There is one installation, so there is one key.
class ConfigController final : public RunningController {
 public:
  explicit ConfigController(const ControllerContext& context);

 private:
  // What one turn works from, and the Warning events that hold at that moment.
  struct Pass {
    const Value& object;
    ConfigView config;
    Machines machines;
    Reader& reader;
    std::vector<Write>& warnings;

    void Warn(std::string_view reason, std::string_view message) const;
  };
  // Followed only while a KataConfig is being deleted.
  struct Pods {
    explicit Pods(const std::shared_ptr<Collection>& pods);

    Prerequisites listed;
    Index by_runtime_class;
  };

  Plan Reconcile(const Visit& visit);
  std::vector<Write> Install(const Pass& pass);
  std::vector<Write> RollOut(const Pass& pass, Shape shape, const NodeSet& wanted);
  std::vector<Write> Uninstall(const Pass& pass);
  std::string_view RuntimeClassInUse(const Pass& pass);
  Write Report(const Pass& pass, const Rollout& rollout, const Progress& progress,
               const Value& runtime_classes);
  std::vector<Write> NewAmong(const std::vector<Write>& warnings);

  Runtime& runtime_;
  Installation installation_;
  Index configs_;
  Index nodes_;
  Index pools_;
  std::optional<Pods> pods_;
  Prerequisites prerequisites_;
  absl::flat_hash_set<Value> warned_;
  Controller controller_;
  OptionalKind optional_kind_;
};

}  // namespace kstage::kata
