#include "kube/kind.h"

namespace kstage {

std::string_view GroupOf(std::string_view api_version) {
  const size_t slash = api_version.find('/');
  return slash == std::string_view::npos ? std::string_view() : api_version.substr(0, slash);
}

KindRef KindRef::Of(const Value& typed) {
  return {std::string(typed["apiVersion"].str()), std::string(typed["kind"].str())};
}

}  // namespace kstage
