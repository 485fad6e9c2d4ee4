#include "kube/node.h"

#include <algorithm>

namespace kstage {

bool TaintView::IsToleratedBy(const Value& tolerations) const {
  return std::ranges::any_of(tolerations.items(), [&](const Value& toleration) {
    const auto covers = [&](std::string_view field) {
      return toleration[field].str().empty() || toleration[field] == taint_[field];
    };
    return covers("effect") && covers("key") &&
           (toleration["operator"].str() == "Exists" ||
            toleration["value"].str() == taint_["value"].str());
  });
}

}  // namespace kstage
