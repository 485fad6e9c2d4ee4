#include "results/timeline.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "explain/difference.h"

namespace kstage {
namespace {

constexpr int64_t kMostShownWhole = 200;
constexpr int64_t kAlwaysShownPerStage = 5;
constexpr int64_t kPeriods = 10;
constexpr size_t kMostChangesShown = 3;

std::string Effects(const stage::Firing& firing) {
  // Several steps on one object count as one change.
  std::vector<Change> objects;
  for (const Change& change : firing.changes) {
    if (!objects.empty() && objects.back().kind == change.kind &&
        objects.back().key == change.key) {
      objects.back().after = change.after;
    } else {
      objects.push_back(change);
    }
  }
  std::vector<std::string> parts;
  for (const Change& change : objects) {
    if (parts.size() == kMostChangesShown) {
      parts.push_back(fmt::format("and {} more objects", objects.size() - parts.size()));
      break;
    }
    const bool own = change.kind == firing.stage.kind && change.key == ObjectKey::Of(firing.target);
    const std::string summary = Summarize(change.before, change.after);
    parts.push_back(
        own ? summary : fmt::format("{} {} {}", change.kind.kind, change.key.ToString(), summary));
  }
  for (const stage::Step& step : firing.stage.steps) {
    if (step.action != stage::Step::Action::kEvent) continue;
    parts.push_back(fmt::format("event {}", step.body["reason"].str()));
  }
  std::string text = parts.empty() ? "no change" : fmt::to_string(fmt::join(parts, "; "));
  if (!firing.cause.is_null())
    text += fmt::format(" (because of {})", ObjectView(firing.cause).Describe());
  return text;
}

std::string Counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

std::string FormatElapsed(Duration elapsed) {
  return FormatDuration(std::chrono::floor<std::chrono::milliseconds>(elapsed));
}

Timeline::Timeline(const Executor& clock, Duration length, bool whole)
    : clock_(clock), start_(clock.Now()), period_(length / kPeriods + 1ns), whole_(whole) {}

void Timeline::OnFiring(const stage::Firing& firing) {
  const Duration time = clock_.Now() - start_;
  Tally& tally = tallies_[firing.stage.name];
  if (++tally.fired == 1) tally.kind = firing.stage.kind.kind;
  if (tally.fired > kAlwaysShownPerStage) {
    Batch& batch = batches_.try_emplace({time / period_, firing.stage.name}, time).first->second;
    batch.last = time;
    ++batch.count;
  }
  if (++firings_ <= kMostShownWhole || whole_ || tally.fired <= kAlwaysShownPerStage) {
    lines_.push_back({time, firing.stage.name, ObjectView(firing.target).Describe(),
                      Effects(firing), tally.fired});
  }
}

void Timeline::OnProblem(const stage::Problem& problem) {
  using enum stage::Problem::Kind;
  Tally& tally = tallies_[std::string(problem.stage)];
  if (problem.kind == kSuspended) tally.suspension = problem.message;
  if (problem.kind == kFailure || problem.kind == kLoop) {
    failed_ = true;
    ++tally.failed;
  }
}

std::vector<Timeline::Line> Timeline::Lines() const {
  std::vector<Line> lines = lines_;
  if (whole_ || firings_ <= kMostShownWhole) return lines;
  std::erase_if(lines, [](const Line& line) { return line.ordinal > kAlwaysShownPerStage; });
  for (const auto& [key, batch] : batches_) {
    const std::string& stage = key.second;
    lines.push_back({batch.first, stage,
                     fmt::format("{} ×{}", tallies_.at(stage).kind, batch.count),
                     batch.last == batch.first ? "" : "until " + FormatElapsed(batch.last)});
  }
  std::ranges::stable_sort(lines, {}, &Line::time);
  return lines;
}

std::string Timeline::Render(std::span<const stage::StagePtr> stages) const {
  constexpr size_t kWidestColumn = 48;
  const std::vector<Line> lines = Lines();
  size_t time_width = 0, stage_width = 0, object_width = 0;
  for (const Line& line : lines) {
    time_width = std::max(time_width, FormatElapsed(line.time).size());
    stage_width = std::max(stage_width, std::min(line.stage.size(), kWidestColumn));
    object_width = std::max(object_width, std::min(line.object.size(), kWidestColumn));
  }
  std::string text;
  for (const Line& line : lines) {
    text +=
        Printable(fmt::format("{:>{}}  {:<{}}  {:<{}}  {}", FormatElapsed(line.time), time_width,
                              line.stage, stage_width, line.object, object_width, line.what));
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text + (lines.empty() ? "" : "\n") + Summary(stages);
}

std::string Timeline::Summary(std::span<const stage::StagePtr> stages) const {
  const bool condensed = !whole_ && firings_ > kMostShownWhole;
  std::string text =
      fmt::format("{} in {}{}\n", Counted(firings_, "firing"), FormatElapsed(clock_.Now() - start_),
                  condensed ? " (--all lists each one)" : "");
  for (const auto& [name, tally] : tallies_) {
    if (tally.fired == 0 && tally.failed == 0) continue;
    text += fmt::format("{:>8}  {}{}\n", tally.fired, Printable(name),
                        tally.failed > 0 ? ", " + Counted(tally.failed, "failure") : "");
  }
  std::set<std::string> idle;
  for (const stage::StagePtr& stage : stages) {
    const auto tally = tallies_.find(stage->name);
    const bool known = tally != tallies_.end();
    if ((known && tally->second.fired > 0) || stage->only_holds()) continue;
    idle.insert(stage->name + (known && !tally->second.suspension.empty() ? " (suspended)" : ""));
  }
  if (!idle.empty())
    text += Printable(fmt::format("Never fired: {}", fmt::join(idle, ", "))) + "\n";
  return text;
}

}  // namespace kstage
