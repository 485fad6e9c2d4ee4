#include "stage/cel_scope.h"

#include <algorithm>

namespace kstage::stage {

CelScope::CelScope(const Stage& stage) : slots_(kFirstSetSlot) {
  environment_.variables = {{.name = "self", .type = stage.type},
                            {.name = "target", .type = stage.type}};
  for (const Entry& entry : stage.entries) {
    environment_.variables.push_back({.name = entry.name.empty() ? "" : "extra." + entry.name,
                                      .type = entry.type,
                                      .is_list = true});
    slots_.push_back({.entries_needed = slots_.size() - kFirstSetSlot + 1});
  }
}

void CelScope::Declare(const std::string& name, const cel::Program* program) {
  const std::string qualified = "vars." + name;
  if (program == nullptr) {
    environment_.variables.push_back({.name = qualified});
    slots_.emplace_back();
  } else {
    environment_.variables.push_back(program->ResultAs(qualified));
    slots_.push_back({.entries_needed = EntriesNeeded(*program), .pure = IsPure(*program)});
  }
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
