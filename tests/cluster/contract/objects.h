#pragma once

#include "support/values.h"

namespace kstage::testing {

// Without a token volume, which only a real cluster would add.
inline Value PodWith(std::string_view spec_yaml = "{}") {
  Value spec =
      Yaml("{automountServiceAccountToken: false, containers: [{name: app, image: 'app:1'}]}");
  const Value more = Yaml(spec_yaml);
  for (const auto& [key, value] : more.members()) spec = spec.With(key, value);
  return Value::Object({{"spec", spec}});
}

inline Value WorkloadWith(std::string_view spec_yaml = "{}") {
  return Value::Object(
      {{"spec", Yaml(spec_yaml)
                    .With("selector", Yaml("{matchLabels: {app: web}}"))
                    .With("template", PodWith().With("metadata", Yaml("{labels: {app: web}}")))}});
}

}  // namespace kstage::testing
