#include "lang/ration.h"

namespace kstage::lang {
namespace {

constexpr Duration kPriceOfLimit = 20s;
// Some evaluations, such as those of an index, have no clock.
constexpr Duration kRepaidByEvaluation = kPriceOfLimit / 1000;

}  // namespace

void Ration::NoteWaste(double part, Time now) {
  debt_ += std::chrono::duration_cast<Duration>(kPriceOfLimit * std::min(part, 1.0));
  repaid_at_ = std::max(repaid_at_, now);
}

Ration::Share Ration::Repay(Time now) {
  const Time previous = repaid_at_;
  repaid_at_ = std::max(repaid_at_, now);
  debt_ -= std::min(debt_, repaid_at_ - previous + kRepaidByEvaluation);
  if (debt_ <= 2 * kPriceOfLimit) return Share::kFull;
  return debt_ <= 3 * kPriceOfLimit ? Share::kSmall : Share::kNone;
}

}  // namespace kstage::lang
