#include "cli/simulated_run.h"

#include <algorithm>
#include <utility>

#include "base/file.h"
#include "base/log.h"
#include "cli/output.h"
#include "cli/run_commands.h"
#include "results/formats.h"
#include "results/outcome.h"
#include "results/page.h"

namespace kstage::cli {
namespace {

// About 100 MB, which a browser still opens.
constexpr size_t kMostChangesOfSimulation = 1'000'000;

Result<results::ReplayOptions> CheckReplayFlags(const Arguments& given) {
  const Value& flags = given.all();
  if (!flags.has("replay") && !flags.has("filename"))
    return Fail("--filename is required; see \"kstage simulate --help\"");
  if (!flags.has("replay") && (flags.has("speed") || flags.has("withNodes")))
    return Fail("--speed and --with-nodes need --replay");
  return ReplayOptionsOf(given);
}

Arguments WithDefaultsOf(const results::Demand& demand, Value flags) {
  if (!flags.has("for")) flags = flags.With("for", FormatDuration(demand.length * 1ms));
  if (!flags.has("start"))
    flags = flags.With("start", FormatTime(demand.start, TimePrecision::kNanos));
  const Value packs = flags["pack"];
  if (std::ranges::contains(packs.items(), Value("fast"))) {
    Log(LogLevel::kWarning,
        "under the pack fast, replayed pods do not run as the recorded ones did");
  } else if (!std::ranges::contains(packs.items(), Value("kubelet"))) {
    std::vector<Value> with_base{"kubelet"};
    with_base.append_range(packs.items());
    flags = flags.With("pack", Value::Array(with_base));
  }
  return Arguments(std::move(flags));
}

}  // namespace

std::expected<SimulationOrder, ExitCode> ReadSimulationOrder(const Arguments& given) {
  const Result<results::ReplayOptions> options = CheckReplayFlags(given);
  if (!options) {
    PrintError(options.error().message);
    return std::unexpected(kBadUsage);
  }
  if (!given.all().has("replay")) return SimulationOrder{given};
  Result<results::Demand> demand = results::ReadDemand(given.text("replay"), *options);
  if (!demand) return std::unexpected(PrintError(demand.error().message));
  return SimulationOrder{WithDefaultsOf(*demand, given.all()), *std::move(demand)};
}

Result<std::unique_ptr<SimulatedRun>> SimulatedRun::Begin(Simulation& simulation,
                                                          SimulationOrder order) {
  std::unique_ptr<SimulatedRun> self(new SimulatedRun(order.arguments));
  KSTAGE_ASSIGN(self->file_, RecordingOf(order.arguments));
  if (order.arguments.all().has("report")) self->chronicle_.emplace(kMostChangesOfSimulation);
  const results::Sink record = self->file_ ? self->file_->SinkOfUsualKinds() : nullptr;
  const auto add = [&run = self->run_, &chronicle = self->chronicle_,
                    record](const results::Entry& entry) {
    run.Add(entry);
    if (chronicle) chronicle->Add(entry);
    if (record) record(entry);
  };
  self->feed_.emplace(simulation.executor(), simulation.cluster(), add,
                      results::StoreFeed::Clock::kVirtual);
  if (order.demand) {
    self->client_ = simulation.cluster().Connect();
    self->replayer_.emplace(simulation.executor(), *self->client_, *std::move(order.demand));
  }
  return self;
}

void SimulatedRun::OnFiring(const stage::Firing& firing) {
  if (chronicle_ && feed_) chronicle_->Sign(firing, feed_->now());
}

std::string SimulatedRun::End() {
  feed_.reset();
  outcome_ = results::OutcomeOf(run_);
  return results::AsLines(results::Gist(outcome_));
}

ExitCode SimulatedRun::Conclude(const std::string& summary) {
  ExitCode code = kSuccess;
  const auto heed = [&](const Result<>& result) {
    if (!result) code = PrintError(result.error().message);
  };
  if (file_) heed(file_->Finish());
  if (chronicle_) {
    const results::PageRun shown{"Simulation", run_, *chronicle_, outcome_, summary};
    heed(WriteFile(arguments_.text("report"), results::AsPage({&shown, 1})));
  }
  if (replayer_) heed(replayer_->Conclude());
  return code;
}

}  // namespace kstage::cli
