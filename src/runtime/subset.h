#pragma once

#include <string>
#include <string_view>

#include "value/value.h"

namespace kstage {

// Some objects of a kind, which the server picks. By default, all.
struct Subset {
  static Subset Named(std::string_view name) {
    return {.field = "metadata.name", .value = std::string(name)};
  }

  bool all() const { return field.empty() && label.empty(); }
  bool Contains(const Value& object) const;
  std::string FieldSelector() const { return field.empty() ? "" : field + "=" + value; }
  auto operator<=>(const Subset&) const = default;

  // A field that the server can select by, such as "spec.nodeName", and its value.
  std::string field;
  std::string value;
  // A label that they have, with any value.
  std::string label;
};

}  // namespace kstage
