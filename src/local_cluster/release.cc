#include "local_cluster/release.h"

#include <re2/re2.h>

#include <cstdlib>
#include <utility>

#include "net/child_process.h"

namespace kstage {

std::optional<Release> Release::FindIn(std::string_view text) {
  static const RE2 kPattern(R"((\d+)\.(\d+)(?:\.(\d+))?)");
  Release release;
  if (!RE2::PartialMatch(text, kPattern, &release.major, &release.minor, &release.patch))
    return std::nullopt;
  return release;
}

std::optional<Release> Release::Parse(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  const std::optional<Release> release = FindIn(text);
  return release && release->ToString() == text ? release : std::nullopt;
}

std::string Release::ToString() const {
  return fmt::format("{}.{}{}", major, minor, patch ? fmt::format(".{}", *patch) : "");
}

std::optional<Release> NearestRelease(const Release& wanted, std::span<const Release> offered) {
  const auto distance = [&](const Release& release) {
    const int patch = release.patch.value_or(0);
    return std::pair(wanted.patch ? std::abs(*wanted.patch - patch) : 0, -patch);
  };
  std::optional<Release> nearest;
  for (const Release& release : offered) {
    if (release.series() == wanted.series() && (!nearest || distance(release) < distance(*nearest)))
      nearest = release;
  }
  return nearest;
}

std::string VersionTextOf(const std::string& program) {
  const MemoryFile output;
  const auto process =
      ChildProcess::Start({.command = {program, "--version"}, .output = output.fd()});
  return process && (*process)->Wait(30s) == 0 ? output.Contents() : "";
}

}  // namespace kstage
