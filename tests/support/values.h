#pragma once

#include <expected>
#include <ostream>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>

#include "value/json.h"
#include "value/value.h"
#include "value/yaml.h"

namespace kstage {

inline void PrintTo(const Value& value, std::ostream* out) { *out << ToJson(value); }

namespace testing {

// The value of a result. An error fails the test by throwing its message.
template <typename T, typename E>
T Must(std::expected<T, E> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

inline Value Json(std::string_view text) { return Must(ParseJson(text)); }
inline Value Yaml(std::string_view text) { return Must(ParseYaml(text)); }

}  // namespace testing
}  // namespace kstage
