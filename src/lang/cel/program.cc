#include "lang/cel/program.h"

#include <absl/container/fixed_array.h>

#include <algorithm>

#include "lang/cel/compiler.h"
#include "lang/cel/to_text.h"

namespace kstage::cel {

Result<Datum> Activation::Call(size_t /*function_index*/, std::span<const Datum> /*args*/) {
  return Fail("this function is not available here");
}

Result<size_t> Activation::SizeOf(size_t slot, std::optional<int64_t> /*pivot*/) {
  return Get(slot).transform(&Datum::size);
}

Result<Program> Program::Compile(const Expr& expr, const Environment& environment) {
  return Compiler(environment).Finish(expr);
}

Result<Program> Program::Compile(std::string_view source, const Environment& environment) {
  KSTAGE_ASSIGN(const Expr expr, Parse(source));
  return Compile(expr, environment);
}

Result<Program> Program::CompileFunction(const Expr& body, std::span<const std::string> parameters,
                                         const Environment& environment) {
  return Compiler(environment).FinishFunction(body, parameters);
}

Result<Datum> Program::Evaluate(Activation& activation) const {
  absl::FixedArray<Datum, 8> locals(local_count_);
  Frame frame{&activation, locals.data()};
  Datum result = root_->Evaluate(frame);
  if (result.is_error()) return std::unexpected(result.error());
  return result;
}

Result<bool> Program::AsCondition(const Result<Datum>& result) const {
  if (!result) return std::unexpected(result.error());
  if (result->is_bool()) return result->boolean();
  return FailAt(offset_, "a condition must give true or false, but this gave {}",
                Describe(*result));
}

bool Program::Reads(size_t slot) const { return std::ranges::binary_search(slots_, slot); }

Variable Program::ResultAs(std::string name) const {
  return {std::move(name), result_.type, result_.is_list};
}

}  // namespace kstage::cel
