#include "engine/packs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace kstage {

namespace embedded_files {
std::vector<std::pair<std::string_view, std::string_view>> PackFiles();
}

std::span<const Pack> Packs() {
  static const std::vector<Pack> kPacks = [] {
    std::vector<Pack> packs;
    for (const auto& [name, yaml] : embedded_files::PackFiles()) {
      packs.push_back({.name = name, .yaml = yaml, .is_base = name == "fast" || name == "kubelet"});
    }
    std::ranges::stable_partition(packs, &Pack::is_base);
    return packs;
  }();
  return kPacks;
}

Result<const Pack*> FindPack(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Pack& pack : Packs()) {
    if (pack.name == name) return &pack;
    names.push_back(pack.name);
  }
  return Fail("there is no pack \"{}\"; the packs are: {}", name, fmt::join(names, ", "));
}

}  // namespace kstage
