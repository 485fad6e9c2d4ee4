#include "cli/fault_flags.h"

#include <absl/strings/numbers.h>

namespace kstage::cli {

std::vector<Flag> FaultSteeringFlags(std::string_view default_rate) {
  using enum Flag::Type;
  return {
      {"--fault-rate", "faultRate", kText, "SHARE",
       fmt::format("The share of requests and events that get a fault (default {})", default_rate)},
      {"--only", "only", kList, "VERB/RESOURCE",
       "Confine faults to such requests; * is any verb or resource"},
  };
}

std::vector<Flag> FaultFlags() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"--faults", "faults", kList, "NAME",
       "Of error, conflict, lost-reply, lag, watch and crash (default: all but crash)"},
      {"--seed", "seed", kCount, "N", "The seed that faults are drawn from (default 0)"},
  };
  flags.append_range(FaultSteeringFlags("0.1"));
  return flags;
}

Result<gateway::Odds> ReadOdds(const Arguments& arguments) {
  using enum gateway::FaultKind;
  gateway::Odds odds{.seed = static_cast<uint64_t>(arguments["seed"].integer())};
  for (const std::string_view flag : {"faults", "only"}) {
    if (arguments[flag].is_array() && arguments[flag].empty()) return Fail("--{} is empty", flag);
  }
  for (const std::string& name : arguments.list("faults")) {
    const Result<gateway::FaultKind> kind = gateway::ParseFaultKind(name);
    if (!kind) return Fail("--faults: {}", kind.error().message);
    odds.kinds.insert(*kind);
  }
  if (odds.kinds.empty()) odds.kinds = {kError, kConflict, kLostReply, kLag, kWatch};
  if (const std::string rate = arguments.text("faultRate"); arguments["faultRate"].is_string()) {
    const bool is_share = absl::SimpleAtod(rate, &odds.rate) && odds.rate >= 0 && odds.rate <= 1;
    if (!is_share) return Fail("--fault-rate: {:?} is not a number from 0 to 1", rate);
  }
  for (const std::string& text : arguments.list("only")) {
    const Result<gateway::Only> only = gateway::Only::Parse(text);
    if (!only) return Fail("--only: {}", only.error().message);
    odds.only.push_back(*only);
  }
  return odds;
}

}  // namespace kstage::cli
