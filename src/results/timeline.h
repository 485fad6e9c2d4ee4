#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/executor.h"
#include "stage/observer.h"

namespace kstage {

// What fired, on what and why, as text. A short run is shown whole. Of a long one it keeps the
// first firings of each Stage and counts the rest by period, so its size does not grow with the
// cluster.
class Timeline final : public stage::Observer {
 public:
  // `length` is how long the run will be. With `whole`, nothing is left out.
  Timeline(const Executor& clock, Duration length, bool whole = false);

  void OnFiring(const stage::Firing& firing) override;
  void OnProblem(const stage::Problem& problem) override;

  // Whether a step has failed for a lasting reason, or Stages have looped.
  bool failed() const { return failed_; }

  // The lines, and then the summary.
  std::string Render(std::span<const stage::StagePtr> stages) const;
  // How often each Stage fired. It names those of `stages` that never did.
  std::string Summary(std::span<const stage::StagePtr> stages) const;

 private:
  struct Line {
    Duration time;
    std::string stage;
    std::string object;
    std::string what;
    int64_t ordinal = 0;  // Among the firings of its Stage, from 1.
  };
  struct Tally {
    std::string kind;
    int64_t fired = 0;
    int64_t failed = 0;
    std::string suspension;
  };
  // The firings of one Stage in one period, beyond those that are always shown.
  struct Batch {
    Duration first;
    Duration last;
    int64_t count = 0;
  };

  std::vector<Line> Lines() const;

  const Executor& clock_;
  Time start_;
  Duration period_;
  bool whole_;
  int64_t firings_ = 0;
  bool failed_ = false;
  std::vector<Line> lines_;
  std::map<std::string, Tally, std::less<>> tallies_;
  std::map<std::pair<int64_t, std::string>, Batch> batches_;
};

// "0s", "1.5s", "2m10.004s": a time since the start, to the millisecond.
std::string FormatElapsed(Duration elapsed);

}  // namespace kstage
