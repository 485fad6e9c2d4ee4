#include "stage/cel_scope.h"

#include <algorithm>
#include <utility>

#include "stage/footprint.h"
#include "stage/selector_reader.h"

namespace kstage::stage {

CelScope::CelScope(const Stage& stage) : stage_(stage), slots_(kFirstSetSlot) {
  environment_.variables = {{.name = "self", .type = stage.type},
                            {.name = "target", .type = stage.type}};
  for (const Entry& entry : stage.entries) {
    environment_.variables.push_back({.name = entry.name.empty() ? "" : "extra." + entry.name,
                                      .type = entry.type,
                                      .is_list = true,
                                      .is_counted = true});
    slots_.push_back({.entries_needed = slots_.size() - kFirstSetSlot + 1});
  }
}

// A function takes a slot too, which nothing can name, so that slots follow Stage::variables.
void CelScope::Declare(const Variable& variable) {
  const std::string qualified = "vars." + variable.name;
  const cel::Program& program = variable.program;
  if (variable.is_function) {
    environment_.defined.push_back({qualified, std::make_shared<const cel::Program>(program)});
  }
  environment_.variables.push_back(program.ResultAs(variable.is_function ? "" : qualified));
  slots_.push_back({.entries_needed = EntriesNeeded(program),
                    .pure = IsPure(program),
                    .repeatable = IsRepeatable(program)});
}

void CelScope::DeclareBroken(const std::string& name, bool is_function) {
  if (is_function) return environment_.defined.push_back({.name = "vars." + name});
  environment_.variables.push_back({.name = "vars." + name});
  slots_.emplace_back();
}

cel::Environment CelScope::ForEntry(const Entry& entry) const {
  cel::Environment environment = environment_;
  environment.variables[kSelfSlot].type = entry.type;
  return environment;
}

std::optional<cel::Program> CelScope::Compile(const Cursor& source) const {
  Result<cel::Program> program = cel::Program::Compile(source.value().str(), environment_);
  if (program) return *std::move(program);
  source.ErrorInside("CEL", program.error());
  return std::nullopt;
}

std::optional<Clause> CelScope::CompileClause(const Cursor& source) const {
  const Result<cel::Expr> expr = cel::Parse(source.value().str());
  const Result<cel::Program> program = expr.and_then(
      [&](const cel::Expr& parsed) { return cel::Program::Compile(parsed, environment_); });
  if (!program) {
    source.ErrorInside("CEL", program.error());
    return std::nullopt;
  }
  return Clause{.test = *program,
                .text = Condensed(source.text()),
                .path = source.path(),
                .footprint = FootprintIfAny(*program, *expr, source.value())};
}

std::optional<Variable> CelScope::CompileVariable(const Cursor& item) {
  const Cursor source = item["expression"];
  std::vector<std::string> parameters;
  for (const Value& name : item.value()["parameters"].items()) parameters.emplace_back(name.str());
  const Result<cel::Expr> expr = cel::Parse(source.value().str());
  const Result<cel::Program> program = expr.and_then([&](const cel::Expr& parsed) {
    if (parameters.empty()) return cel::Program::Compile(parsed, environment_);
    // What `self` is would depend on the caller.
    std::string self = std::exchange(environment_.variables[kSelfSlot].name, "");
    Result<cel::Program> body = cel::Program::CompileFunction(parsed, parameters, environment_);
    environment_.variables[kSelfSlot].name = std::move(self);
    return body;
  });
  if (!program) {
    source.ErrorInside("CEL", program.error());
    return std::nullopt;
  }
  return Variable{.name = item["name"].text(),
                  .program = *program,
                  .path = source.path(),
                  .is_function = !parameters.empty(),
                  .footprint = FootprintIfAny(*program, *expr, item.value())};
}

Footprint CelScope::FootprintIfAny(const cel::Program& program, const cel::Expr& expr,
                                   const Value& text) const {
  if (!IsRepeatable(program) || EntriesNeeded(program) > 0) return {};
  Footprint footprint = FootprintOf(expr, text, stage_.variables);
  footprint.reads_time = !IsPure(program);
  return footprint;
}

Footprint CelScope::FootprintAt(const Cursor& source, const cel::Program& program) const {
  return FootprintIfAny(program, *cel::Parse(source.value().str()), source.value());
}

bool CelScope::IsRepeatable(const cel::Program& program) const {
  return program.is_repeatable() &&
         std::ranges::all_of(program.slots(), [&](size_t slot) { return slots_[slot].repeatable; });
}

size_t CelScope::EntriesNeeded(const cel::Program& program) const {
  size_t needed = 0;
  for (const size_t slot : program.slots()) needed = std::max(needed, slots_[slot].entries_needed);
  return needed;
}

bool CelScope::IsPure(const cel::Program& program) const {
  return program.is_pure() &&
         std::ranges::all_of(program.slots(), [&](size_t slot) { return slots_[slot].pure; });
}

}  // namespace kstage::stage
