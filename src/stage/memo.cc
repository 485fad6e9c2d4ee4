#include "stage/memo.h"

#include "stage/footprint.h"

namespace kstage::stage {
namespace {

// Results keep old versions of objects alive, so there are few, and only light ones.
constexpr size_t kMostResults = 50;
constexpr size_t kHeaviestResult = 10'000;

}  // namespace

Result<cel::Datum> Memo::Evaluate(const cel::Program& program, const Value& target,
                                  cel::Activation& activation) {
  if (reads_time_ && std::exchange(instant_, activation.Now()) != activation.Now()) {
    // On a real clock no other object will share this instant, so the result is not filed.
    results_.clear();
    last_target_ = {};
    KSTAGE_ASSIGN(last_result_, program.Evaluate(activation));
    last_target_ = target;
  }
  if (target == last_target_) return last_result_;
  Key key;
  for (const Value& field : fields_) key.push_back(ReadingOf(field, target));
  if (const auto known = results_.find(key); known != results_.end()) {
    last_result_ = known->second;
  } else {
    KSTAGE_ASSIGN(last_result_, program.Evaluate(activation));
    if (results_.size() == kMostResults) results_.clear();
    if (last_result_.weight() <= kHeaviestResult) results_.emplace(std::move(key), last_result_);
  }
  last_target_ = target;
  return last_result_;
}

std::shared_ptr<Memo> Memos::For(const KindRef& kind, const Footprint& footprint) {
  if (footprint.meaning.is_null()) return nullptr;
  std::shared_ptr<Memo>& memo =
      memos_[Value::Array({kind.api_version, kind.kind, footprint.meaning})];
  if (!memo) memo = std::make_shared<Memo>(footprint);
  return memo;
}

void Memos::Prune() {
  absl::erase_if(memos_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

}  // namespace kstage::stage
