#include "stage/timing.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "stage/active_stage.h"

namespace kstage::stage {
namespace {

using DatumKind = cel::Datum::Kind;

constexpr int64_t kUnweighted = -1;

int64_t Truncate(double number) {
  constexpr double kLargest = 9e18;
  return std::isnan(number) ? 0 : static_cast<int64_t>(std::clamp(number, -kLargest, kLargest));
}

// The first output that is not null, or null. Only a limit is an error.
Result<Value> FirstOutput(const jq::Program& program, Evaluation& evaluation) {
  jq::Outputs outputs;
  const Result<> run = program.Run(evaluation.target(), evaluation.Now(), outputs);
  if (!run && jq::IsLimit(run.error())) return std::unexpected(run.error());
  const auto* found = std::ranges::find_if_not(outputs, &Value::is_null);
  return found == outputs.end() ? Value() : *found;
}

// An integer as Go writes one, with a prefix for its base.
int64_t ParseWeight(std::string_view written) {
  std::string lower = absl::AsciiStrToLower(written);
  std::erase(lower, '_');
  std::string_view text = lower;
  if (text.starts_with('+')) text.remove_prefix(1);
  int base = text.starts_with('0') ? 8 : 10;
  for (const auto& [prefix, radix] : {std::pair("0x", 16), {"0b", 2}, {"0o", 8}}) {
    if (!text.starts_with(prefix)) continue;
    base = radix;
    text.remove_prefix(2);
    break;
  }
  int64_t weight = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), weight, base);
  return error == std::errc() && end == text.end() ? weight : kUnweighted;
}

Duration Until(Time deadline, Time now) {
  return SaturatingAdd(deadline, -now.time_since_epoch()).time_since_epoch();
}

std::optional<Duration> ParseDelay(std::string_view text, Time now) {
  if (const std::optional<Time> deadline = ParseTime(text)) return Until(*deadline, now);
  return ParseDuration(text);
}

Result<Duration> DelayFromCel(const cel::Program& program, Evaluation& evaluation) {
  KSTAGE_ASSIGN(const cel::Datum datum, program.Evaluate(evaluation));
  if (datum.is(DatumKind::kDuration)) return datum.duration();
  if (datum.is(DatumKind::kTimestamp)) return Until(datum.time(), evaluation.Now());
  if (datum.is_number()) return Duration(Truncate(datum.number()));
  if (!datum.is_string()) return Fail("a delay cannot be {}", datum.type_name());
  if (const auto delay = ParseDelay(datum.str(), evaluation.Now())) return *delay;
  return Fail("\"{}\" is neither a duration nor a time", datum.str());
}

// No value means that the bound is switched off; `otherwise` is for one that is just not given.
Result<std::optional<Duration>> Resolve(const Delay::Bound& bound,
                                        std::optional<Duration> otherwise, Evaluation& evaluation) {
  const std::optional<Duration> fixed = bound.fixed ? bound.fixed : otherwise;
  if (!bound.from) return fixed;
  if (const auto* program = std::get_if<cel::Program>(&bound.from->program)) {
    const Result<Duration> delay = DelayFromCel(*program, evaluation);
    if (!delay)
      evaluation.active().ReportFault({delay.error(), &bound.from->path}, evaluation.target());
    return delay;
  }
  const Result<Value> first = FirstOutput(std::get<jq::Program>(bound.from->program), evaluation);
  if (!first)
    evaluation.active().ReportFault({first.error(), &bound.from->path}, evaluation.target());
  const Value output = first.value_or(Value());
  if (!output.is_string()) return fixed;
  if (output.str().empty()) return std::nullopt;
  return ParseDelay(output.str(), evaluation.Now()).or_else([&] { return fixed; });
}

}  // namespace

Result<int64_t> WeightOf(Evaluation& evaluation) {
  const Stage& stage = evaluation.stage();
  if (!stage.weight_from) return stage.weight;
  if (const auto* program = std::get_if<jq::Program>(&stage.weight_from->program)) {
    KSTAGE_ASSIGN(const Value output, FirstOutput(*program, evaluation));
    if (output.is_number()) return Truncate(output.number());
    return output.is_string() ? ParseWeight(output.str()) : stage.weight;
  }
  KSTAGE_ASSIGN(const cel::Datum datum,
                std::get<cel::Program>(stage.weight_from->program).Evaluate(evaluation));
  if (datum.is_number()) return Truncate(datum.number());
  if (datum.is_bool()) return datum.boolean() ? 1 : 0;
  if (datum.is(DatumKind::kDuration)) return datum.duration().count();
  return Fail("a weight cannot be {}", datum.type_name());
}

DelayRange DelayOf(Evaluation& evaluation) {
  const std::optional<Delay>& delay = evaluation.stage().delay;
  if (!delay) return {};
  const auto duration = Resolve(delay->duration, 0s, evaluation);
  if (!duration || !*duration) return {};
  const auto jitter = Resolve(delay->jitter, std::nullopt, evaluation);
  if (!jitter) return {};
  const Duration high = jitter->value_or(**duration);
  return {.low = std::min(**duration, high), .high = high};
}

}  // namespace kstage::stage
