#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kstage {

// A version of etcd or of Kubernetes.
struct Release {
  // The first version in a text, such as "Kubernetes v1.34.3". It may lack the patch.
  static std::optional<Release> FindIn(std::string_view text);
  // Likewise, but the text is nothing else, apart from a "v".
  static std::optional<Release> Parse(std::string_view text);

  Release series() const { return {major, minor}; }
  // As a request: one without a patch takes any.
  bool Accepts(const Release& other) const { return *this == other || *this == other.series(); }
  std::string ToString() const;
  auto operator<=>(const Release&) const = default;

  int major = 0;
  int minor = 0;
  std::optional<int> patch;
};

// Older ones open ports without TLS on every address, or lack flags that a cluster needs.
inline constexpr Release kOldestKubernetes{1, 24};

// The one whose API the embedded cluster has.
inline constexpr Release kEmbeddedKubernetes{1, 34, 3};

// Among those of the same series, the one whose patch is nearest. If two are, or no patch is
// wanted, the later one wins.
std::optional<Release> NearestRelease(const Release& wanted, std::span<const Release> offered);

// What a program prints for --version; empty if it cannot be asked. It blocks.
std::string VersionTextOf(const std::string& program);

}  // namespace kstage
