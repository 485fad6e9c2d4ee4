#include "cluster/embedded/scale.h"

#include <absl/strings/str_split.h>

#include <span>
#include <string_view>
#include <vector>

#include "cluster/embedded/editing.h"
#include "kube/label_selector.h"

namespace kstage::embedded {
namespace {

using Path = std::vector<std::string_view>;

Path PathOf(const Kind& kind, std::string_view name, std::string_view usual) {
  return absl::StrSplit(kind.scale_paths.is_null() ? usual : kind.scale_paths[name].str(), '.',
                        absl::SkipEmpty());
}

Value Read(Value value, const Path& path) {
  for (const std::string_view step : path) value = value[step];
  return path.empty() ? Value() : value;
}

Value Write(const Value& object, std::span<const std::string_view> path, const Value& value) {
  return path.empty() ? value
                      : object.With(path[0], Write(object[path[0]], path.subspan(1), value));
}

}  // namespace

Value ScaleOf(const Kind& kind, const Value& object) {
  Value metadata;
  for (const char* field : {"creationTimestamp", "name", "namespace", "resourceVersion", "uid"}) {
    metadata = WithOrWithout(metadata, field, object["metadata"][field]);
  }
  const int64_t wanted = Read(object, PathOf(kind, "specReplicasPath", "spec.replicas")).integer();
  const Value actual = Read(object, PathOf(kind, "statusReplicasPath", "status.replicas"));
  Value selector = Read(object, PathOf(kind, "labelSelectorPath", "spec.selector"));
  if (selector.is_object()) {
    selector = LabelSelector::FromValue(selector).value_or(LabelSelector()).ToString();
  }
  return Value::Object(
      {{"apiVersion", "autoscaling/v1"},
       {"kind", "Scale"},
       {"metadata", metadata},
       {"spec", wanted != 0 ? Value::Object({{"replicas", wanted}}) : Value::Object()},
       {"status", WithDefaults({}, {{"replicas", actual.integer()}, {"selector", selector}})}});
}

Value WithReplicas(const Kind& kind, const Value& object, int64_t replicas) {
  const Path path = PathOf(kind, "specReplicasPath", "spec.replicas");
  return path.empty() ? object : Write(object, path, replicas);
}

}  // namespace kstage::embedded
