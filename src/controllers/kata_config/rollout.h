#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "controllers/kata_config/selection.h"

namespace kstage::kata {

// How far the MCO has got, read from the nodes and pools alone.
struct Rollout {
  // The names of the nodes that are on their way in one direction, sorted.
  struct Direction {
    std::vector<Value> waiting;
    std::vector<Value> working;
    std::vector<Value> failed;

    bool empty() const { return waiting.empty() && working.empty() && failed.empty(); }
  };

  size_t wanted = 0;
  std::vector<Value> installed;
  Direction install;
  Direction uninstall;
  // The first node that has failed, with its reason; empty if none has.
  std::string failure;
  bool waiting_for_mco = false;
  bool settled = false;
};

// `machine_config` is the name of ours.
Rollout Survey(const NodeSet& wanted, Shape shape, Machines machines,
               std::string_view machine_config);

// The condition InProgress.
struct Progress {
  bool ongoing = false;
  std::string_view reason;
  std::string message;
};

// A merge patch of the KataConfig.
Value StatusPatch(ConfigView config, const Rollout& rollout, const Progress& progress,
                  const Value& runtime_classes, Time now);

}  // namespace kstage::kata
