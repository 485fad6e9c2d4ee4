#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <expected>
#include <optional>
#include <string>
#include <utility>

namespace kstage {

// An expected failure. The message is lower case, and names the cause and, if known, the remedy.
struct Error {
  std::string message;
  // For an error in a text (an expression, a template, a document): the byte at fault.
  std::optional<size_t> offset;
};

template <typename T = void>
using Result = std::expected<T, Error>;

template <typename... Args>
std::unexpected<Error> Fail(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Error{fmt::format(format, std::forward<Args>(args)...)});
}

template <typename... Args>
std::unexpected<Error> FailAt(size_t offset, fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Error{fmt::format(format, std::forward<Args>(args)...), offset});
}

}  // namespace kstage

// Returns the error of a std::expected from the enclosing function.
#define KSTAGE_TRY(...)                                         \
  do {                                                          \
    if (auto kstage_result = (__VA_ARGS__); !kstage_result) {   \
      return std::unexpected(std::move(kstage_result).error()); \
    }                                                           \
  } while (false)

// Likewise, and otherwise gives the value to `target`: KSTAGE_ASSIGN(const int n, Parse(text));
#define KSTAGE_ASSIGN(target, ...) \
  KSTAGE_ASSIGN_VIA(KSTAGE_JOIN(kstage_result_, __LINE__), target, __VA_ARGS__)
#define KSTAGE_ASSIGN_VIA(result, target, ...)                    \
  auto result = (__VA_ARGS__);                                    \
  if (!result) return std::unexpected(std::move(result).error()); \
  target = *std::move(result)
#define KSTAGE_JOIN(a, b) KSTAGE_JOIN_EXPANDED(a, b)
#define KSTAGE_JOIN_EXPANDED(a, b) a##b
