#include "controllers/integration/openshift.h"

namespace kstage::camel {

OpenShiftCheck::OpenShiftCheck(Runtime& runtime) : runtime_(runtime), retry_(runtime.executor()) {
  Ask();
}

std::optional<bool> OpenShiftCheck::Answer(Reader& reader) {
  if (!answer_) waiting_.Add({}, reader);
  return answer_;
}

void OpenShiftCheck::Ask() {
  const auto hear = [this](const ApiResult<ResourcePtr>& found) {
    constexpr int kUnauthorized = 401;
    if (!found && (found.error().transient() || found.error().code == kUnauthorized)) {
      return retry_.After(1s, [this] { Ask(); });
    }
    answer_ = found.has_value();
    waiting_.Wake({}, {});
  };
  runtime_.discovery().Resolve({"image.openshift.io/v1", "ImageStream"}, lifetime_.Guard(hear));
}

}  // namespace kstage::camel
