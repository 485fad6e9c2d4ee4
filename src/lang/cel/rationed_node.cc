#include "lang/cel/rationed_node.h"

#include "lang/ration.h"

namespace kstage::cel {
namespace {

class Rationed final : public Node {
 public:
  Rationed(NodePtr root, size_t offset) : root_(std::move(root)), offset_(offset) {}

  Datum Evaluate(Frame& frame) const override {
    const bool full =
        ration_.Take([&] { return frame.activation->Now(); }) == lang::Ration::Share::kFull;
    const int64_t allowed = full ? kMaxSteps : ration_.SmallShareOf(kMaxSteps);
    frame.steps_left = allowed;
    Datum result = root_->Evaluate(frame);
    if (frame.steps_left >= 0) {
      ration_.NoteSuccess(allowed - frame.steps_left);
      return result;
    }
    if (!full) {
      return Placed(Failed("the expression keeps running away, so it is held to {} steps", allowed),
                    offset_);
    }
    ration_.NoteWaste(1, frame.activation->Now());
    // `||` may have absorbed the error, but its result would then depend on the limit.
    return result.is_error() ? result : Placed(OutOfSteps(), offset_);
  }

 private:
  NodePtr root_;
  size_t offset_;
  mutable lang::Ration ration_;
};

}  // namespace

NodePtr RationedNode(NodePtr root, size_t offset) {
  return std::make_unique<Rationed>(std::move(root), offset);
}

}  // namespace kstage::cel
