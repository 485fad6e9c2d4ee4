#include "engine/packs.h"

#include <fmt/ranges.h>

#include <array>
#include <vector>

namespace kstage {

namespace embedded_files {
std::string_view FastPack();
}

std::span<const Pack> Packs() {
  static const std::array kPacks{
      Pack{.name = "fast", .yaml = embedded_files::FastPack(), .is_base = true},
  };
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
