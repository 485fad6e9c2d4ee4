#include <gtest/gtest.h>

#include "engine/configuration.h"
#include "engine/packs.h"
#include "stage/lint.h"
#include "support/files.h"

namespace kstage::testing {
namespace {

// The errors and warnings of `kstage check` with these packs.
std::string Check(const std::vector<std::string>& packs) {
  Diagnostics diagnostics;
  const Configuration configuration = Configure({.packs = packs}, diagnostics);
  stage::Lint(configuration.stages, {}, diagnostics);
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += diagnostic.Render();
  return text;
}

TEST(Packs, DrawNoWarningOnEitherBase) {
  for (const std::string base : {"fast", "kubelet"}) {
    std::vector<std::string> names{base};
    for (const Pack& pack : Packs()) {
      if (!pack.is_base) names.emplace_back(pack.name);
    }
    EXPECT_EQ(Check(names), "");
  }
}

TEST(Packs, TwoBasesAreAnError) {
  EXPECT_EQ(Check({"kubelet", "oom", "fast"}),
            "error: the packs fast and kubelet are both bases, which start nodes and pods; name "
            "only one\n");
  EXPECT_EQ(Check({"kubelet", "kubelet"}), "");
}

TEST(Packs, AreAllInTheManual) {
  const std::string page = Contents("docs/packs.md");
  for (const Pack& pack : Packs()) {
    EXPECT_TRUE(page.contains(fmt::format("| [`{}`](", pack.name))) << pack.name;
  }
}

}  // namespace
}  // namespace kstage::testing
