#include "fuzz/targets.h"

#include <cstdlib>
#include <filesystem>
#include <ranges>

#include "support/files.h"
#include "support/values.h"

namespace kstage::fuzz {
namespace {

using testing::Contents;

void AddFromLines(const std::filesystem::path& file, std::string_view field,
                  std::vector<std::string>& seeds) {
  const std::string lines = Contents(file);
  for (const auto line : std::views::split(lines, '\n')) {
    if (!line.empty()) seeds.emplace_back(testing::Json(std::string_view(line))[field].str());
  }
}

}  // namespace

std::vector<Target> AllTargets() {
  std::vector<Target> all;
  for (const auto family : {DataTargets(), LanguageTargets(), ServerTargets(), WireTargets()}) {
    all.append_range(family);
  }
  return all;
}

std::vector<std::string> SeedsOf(const Target& target) {
  const Value table = testing::Yaml(Contents("tests/fuzz/seeds.yaml"));
  std::vector<std::string> seeds;
  for (const Value& seed : table[target.name].items()) {
    seeds.push_back(seed.is_string() ? std::string(seed.str()) : ToJson(seed));
  }
  if (target.name == "template")
    AddFromLines("tests/lang/recorded/templates.jsonl", "template", seeds);
  if (target.name == "cel" && testing::HasCorpus()) {
    AddFromLines(testing::Corpus("cel/conformance.jsonl"), "expr", seeds);
  }
  return seeds;
}

void Require(bool property, std::source_location at) {
  if (property) return;
  fmt::println(stderr, "{}:{}: this property does not hold", at.file_name(), at.line());
  std::abort();
}

}  // namespace kstage::fuzz
