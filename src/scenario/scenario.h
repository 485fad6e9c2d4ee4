#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/configuration.h"
#include "patch/patch_type.h"
#include "scenario/command.h"
#include "scenario/expectation.h"
#include "value/document.h"
#include "value/form.h"

namespace kstage {

// Where a Scenario runs. Faults are on the embedded cluster.
enum class Venue { kEmbedded, kUnderFaults, kReal };

// A test of Stages or programs, checked and compiled, with every file that it names already read.
struct Scenario {
  struct Step {
    enum class Action {
      kApply,
      kPatch,
      kDelete,
      kWait,
      kExpect,
      kRemember,
      kStop,
      kStart,
      kRun,
      kDrain
    };
    // Where a manifest is written.
    struct Origin {
      // Of a field such as "spec.containers[0].name", or of as much of that path as is there.
      Location Locate(std::string_view field) const;

      Value manifest;
      Document document;
      FieldPath path;
    };

    Action action = Action::kWait;
    // What a patch, a delete, a drain, an expect or a remember is about.
    ObjectQuery objects;
    // Of an apply, with namespaces and CRDs first.
    std::vector<Value> manifests;
    // One for each of those, in the order of the text.
    std::vector<Origin> origins;
    Value patch;
    PatchType patch_type = PatchType::kMerge;
    std::string subresource;
    Duration wait{};
    // Of a drain. Nothing if it is not waited for.
    std::optional<Duration> within;
    Expectation expectation;
    // What runs after a stop or a start.
    std::vector<stage::StagePtr> stages;
    std::vector<const ControllerDefinition*> controllers;
    // What a stop or a start is about, if that is one of the programs.
    std::string program;
    // Of a run.
    UserCommand command;
  };

  Document document;
  Configuration configuration;
  std::vector<UserCommand> programs;
  std::vector<Step> steps;
  // Those that its steps and its Stages name.
  std::set<KindRef> kinds;

  std::string_view name() const { return document.name(); }
  Location LocateStep(size_t index) const;
  // Whether it has programs or `run` steps, which need a server and the real clock.
  bool has_commands() const;
  // Reports those of them that cannot be started.
  void FindCommands(Diagnostics& diagnostics) const;
};

// The field that keeps a Scenario from running there, or nothing.
std::string WhyNotAt(Venue venue, const Document& document);

const Form& ScenarioForm();

// Reports all that is wrong with a Scenario and the files that it names, and gives nothing if any
// of that is an error. What `shared` names is loaded ahead of its own. `served` has the
// kinds of the real cluster that it is to run on, if any, each group's preferred version first.
std::optional<Scenario> ReadScenario(const Document& document, Diagnostics& diagnostics,
                                     const ConfigurationSources& shared = {},
                                     std::span<const KindRef> served = {});

}  // namespace kstage
