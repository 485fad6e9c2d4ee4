#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "stage/evaluation.h"

namespace kstage::stage {

struct Contender {
  Evaluation evaluation;
  int64_t weight = 0;
};

// Where the Stages of one lane stand for one object.
struct Contest {
  enum class Hold {
    kNone,
    kWaiting,  // The holder's kinds have not all been listed yet.
    kByStage,  // It has a priority and no steps.
    kResting,  // It has run and changed nothing, and has a positive weight or priority.
    kInDoubt,  // It has a positive priority, and is suspended or has met an error.
  };

  // Those that enter the draw. None while the lane is held.
  std::vector<Contender> contenders;
  Hold hold = Hold::kNone;
  const ActiveStage* holder = nullptr;
};

// `rests` is asked of each match: whether the Stage has already run on just these inputs.
Contest Judge(std::span<ActiveStage* const> lane, const Occasion& occasion,
              const std::function<bool(Evaluation&)>& rests);

// Each contender's chance, in proportion: by weight if any is positive; else even among those of
// weight zero; else even among all.
std::vector<double> Shares(std::span<const Contender> contenders);

// The winner's position. There must be a contender.
size_t Draw(std::span<const Contender> contenders, Random random);

}  // namespace kstage::stage
