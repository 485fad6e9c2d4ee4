#pragma once

#include <memory>
#include <optional>
#include <string>

#include "controllers/controller_definition.h"
#include "runtime/election.h"

namespace kstage {

// Runs a built-in controller while this instance leads it.
class ControllerSeat {
 public:
  // With an empty `election_namespace` there is no election, and it runs at once.
  ControllerSeat(const ControllerDefinition& definition, const ControllerContext& context,
                 const std::string& election_namespace, const std::string& identity) {
    if (definition.start_everywhere != nullptr) everywhere_ = definition.start_everywhere(context);
    if (election_namespace.empty()) {
      leader_ = definition.start(context);
      return;
    }
    election_.emplace(context.runtime,
                      ObjectKey(election_namespace, "kstage-" + std::string(definition.name)),
                      identity, [this, &definition, context] {
                        leader_ = election_->leading() ? definition.start(context) : nullptr;
                      });
  }

  Value Admit(std::string_view path, const Value& request) {
    return everywhere_ ? everywhere_->Admit(path, request) : Value();
  }

  void Resign() {
    if (election_) election_->Resign();
  }

 private:
  std::unique_ptr<RunningController> everywhere_;
  std::unique_ptr<RunningController> leader_;
  std::optional<Election> election_;
};

}  // namespace kstage
