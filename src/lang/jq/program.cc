#include "lang/jq/program.h"

#include <absl/strings/ascii.h>

#include "lang/jq/filter.h"
#include "lang/jq/libjq.h"
#include "lang/ration.h"

namespace kstage::jq {
namespace {

constexpr size_t kMaxSourceBytes = 100'000;

// Errs on the side of yes: the word may be in a string.
bool MayCallNow(std::string_view source) {
  const auto is_letter = [&](size_t at) {
    return at < source.size() && absl::ascii_isalpha(source[at]);
  };
  for (size_t at = source.find("now"); at != std::string_view::npos;
       at = source.find("now", at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + 3)) return true;
  }
  return false;
}

}  // namespace

Result<Program> Program::Compile(std::string_view source) {
  if (source.size() > kMaxSourceBytes)
    return FailAt(0, "the program is longer than {} bytes", kMaxSourceBytes);
  Program program;
  program.source_ = source;
  program.ration_ = std::make_shared<lang::Ration>();
  if (std::optional<Filter> filter = ParseFilter(source)) {
    program.filter_ = std::make_shared<const Filter>(*std::move(filter));
  } else {
    KSTAGE_TRY(CheckWithLibjq(source));
    program.pure_ = !MayCallNow(source);
  }
  return program;
}

Result<void> Program::Run(const Value& input, Time now, Outputs& outputs) const {
  outputs.clear();
  Result<> result = filter_ ? RunFilter(*filter_, input, now, *ration_, outputs)
                            : RunWithLibjq(source_, input, now, *ration_, outputs);
  if (!result) outputs.clear();
  return result;
}

}  // namespace kstage::jq
