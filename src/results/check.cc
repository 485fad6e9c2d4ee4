#include "results/check.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <set>
#include <utility>

#include "value/json.h"

namespace kstage::results {
namespace {

class OutcomeActivation final : public cel::Activation {
 public:
  explicit OutcomeActivation(Outcomes outcomes) : outcomes_(outcomes) {}

  Result<cel::Datum> Get(size_t slot) override {
    return cel::Datum::Borrow(outcomes_[slot].outcome);
  }
  // Check::Compile refuses what would call these.
  Time Now() override { return {}; }
  double RandomFraction() override { return 0; }

 private:
  Outcomes outcomes_;
};

// "; run.pods.wait.p99 is 60", for each such path in the source.
std::string FiguresRead(std::string source, Outcomes outcomes) {
  for (char& letter : source) {
    if (!absl::ascii_isalnum(letter) && letter != '.') letter = ' ';
  }
  std::string text;
  const std::set<std::string_view> paths = absl::StrSplit(source, ' ');
  for (const std::string_view path : paths) {
    const std::vector<std::string_view> keys = absl::StrSplit(path, '.');
    if (keys[0] != "run" && keys[0] != "other") continue;
    const Value* value = &(keys[0] == "run" ? outcomes.front() : outcomes.back()).outcome;
    for (size_t i = 1; i < keys.size() && value != nullptr; ++i) value = value->Find(keys[i]);
    if (value != nullptr && value->empty()) text += fmt::format("; {} is {}", path, ToJson(*value));
  }
  return text;
}

}  // namespace

Result<Check> Check::Compile(const std::string& source, bool has_other) {
  Result<cel::Program> program =
      cel::Program::Compile(source, {.variables = {{.name = "run"}, {.name = "other"}}});
  if (!program) return Fail("--check {}: {}", source, program.error().message);
  if (program->Reads(1) && !has_other)
    return Fail("--check {}: \"other\" needs a second recording", source);
  if (!program->is_pure()) return Fail("--check {}: it may read only the outcomes", source);
  return Check(source, *std::move(program));
}

Result<> Check::Apply(Outcomes outcomes) const {
  OutcomeActivation activation(outcomes);
  const Result<bool> holds = program_.Test(activation);
  if (holds && *holds) return {};
  return Fail("the check {} {}{}", source_,
              holds ? "is false" : "cannot be decided: " + holds.error().message,
              FiguresRead(source_, outcomes));
}

}  // namespace kstage::results
