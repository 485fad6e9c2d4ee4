#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "runtime/controller.h"
#include "stage/compiler.h"
#include "stage/stage_engine.h"

namespace kstage::stage {

// Follows the Stage objects in the cluster. It compiles each once for each version of its spec, and
// gives one a status condition for as long as it is invalid, suspended or failing.
class ClusterStages {
 public:
  // Gets all that are valid, by name, whenever they change. The first call comes once they have all
  // been listed, or it is known that they cannot be.
  using Handler = std::function<void(const std::vector<StagePtr>&)>;

  // The observer may be null.
  ClusterStages(Runtime& runtime, StageEngine& engine, CompileOptions options, Observer* observer,
                Handler on_stages);
  ~ClusterStages();

  struct Known {
    Value uid;
    Value spec;
    StagePtr stage;  // Null if it is invalid.
    std::string errors;
  };

  bool loaded() const { return loaded_; }
  // By name.
  const std::map<std::string, Known>& known() const { return known_; }

 private:
  void ReloadSoon();
  void InspectCrd();
  void Reload();
  Known Load(const Value& object) const;
  Plan UpdateStatus(const Visit& visit);

  Runtime& runtime_;
  StageEngine& engine_;
  CompileOptions options_;
  Observer* observer_;
  Handler on_stages_;
  enum class Crd { kUnseen, kAsked, kInspected };
  Crd crd_ = Crd::kUnseen;
  std::map<std::string, Known> known_;
  bool reloading_ = false;
  bool loaded_ = false;
  Controller controller_;
  Collection::Listener objects_;
  Lifetime lifetime_;
};

}  // namespace kstage::stage
