#include <absl/strings/numbers.h>

#include <utility>

#include "base/log.h"
#include "cli/connection.h"
#include "cli/output.h"
#include "cli/run_commands.h"
#include "results/replayer.h"
#include "results/timeline.h"

namespace kstage::cli {
namespace {

Result<> ReplayAsTold(const Arguments& arguments, const results::ReplayOptions& options) {
  KSTAGE_ASSIGN(results::Demand demand, results::ReadDemand(arguments.text("run"), options));
  const Duration length = arguments.duration("for", demand.length * 1ms);
  EventLoop loop;
  KSTAGE_ASSIGN(const auto cluster, Connect(loop, arguments));
  if (!arguments["force"].boolean()) {
    Session session(loop, *cluster);
    KSTAGE_TRY(results::RefuseRealNodes(session));
  }
  Log(LogLevel::kInfo, "playing {} changes in {}", demand.steps.size(), FormatElapsed(length));
  results::Replayer replayer(loop, *cluster, std::move(demand));
  if (!loop.RunUntil([&] { return replayer.started(); }, loop.Now() + 10min))
    return Fail("the cluster has not answered in time, so nothing was played");
  loop.RunFor(length);
  loop.RunUntil([&] { return replayer.idle(); }, Time::max());
  KSTAGE_TRY(replayer.Conclude());
  Log(LogLevel::kInfo, "played {} changes", replayer.played());
  return {};
}

ExitCode Replay(const Arguments& arguments) {
  const Result<results::ReplayOptions> options =
      RefuseEmptyConnectionFlags(arguments).and_then([&] { return ReplayOptionsOf(arguments); });
  if (!options) {
    PrintError(options.error().message);
    return kBadUsage;
  }
  const Result<> played = ReplayAsTold(arguments, *options);
  return played ? kSuccess : PrintError(played.error().message);
}

}  // namespace

std::vector<Flag> ReplayFlags() {
  using enum Flag::Type;
  return {{"--speed", "speed", kText, "FACTOR",
           "Play the recording, and run its pods, this many times as fast (default 1)"},
          {"--with-nodes", "withNodes", kSwitch, "", "Also play the recorded nodes"}};
}

Result<results::ReplayOptions> ReplayOptionsOf(const Arguments& arguments) {
  results::ReplayOptions options{.with_nodes = arguments["withNodes"].boolean()};
  const std::string speed = arguments.text("speed");
  if (arguments.all().has("speed") &&
      !(absl::SimpleAtod(speed, &options.speed) && options.speed >= 0.01 && options.speed <= 1e6))
    return Fail("--speed: \"{}\" is not a number from 0.01 to 1000000", speed);
  return options;
}

Command ReplayCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"RUN", "run", kText, "", "A recording", true},
      {"--for", "for", kDuration, "DURATION",
       "How long to play (default: as long as the recording)"},
      {"--force", "force", kSwitch, "",
       "Play it even if the cluster has nodes that are not simulated"},
  };
  flags.append_range(ReplayFlags());
  for (Flag& flag : ConnectionFlags()) {
    // It starts workloads, so it does not guess at a cluster.
    flag.required = flag.key == "kubeconfig";
    flags.push_back(std::move(flag));
  }
  return {.name = "replay",
          .summary = "Play the workloads of a recording again, on simulated nodes",
          .example = "kstage replay monday.run --kubeconfig scratch.yaml --speed 10",
          .flags = std::move(flags),
          .run = Replay};
}

}  // namespace kstage::cli
