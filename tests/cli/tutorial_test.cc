// Follows docs/tutorial.md: saves its files, runs its commands, and compares what they print.
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "cli/kstage.h"
#include "real/real_cluster.h"

namespace kstage::testing {
namespace {

// A line with only "…" stands for any lines.
bool Shows(std::string_view printed, std::string_view shown) {
  const std::vector<std::string_view> parts = absl::StrSplit(shown, "…\n");
  if (!printed.starts_with(parts.front()) || !printed.ends_with(parts.back())) return false;
  for (const std::string_view part : parts) {
    const size_t at = printed.find(part);
    if (at == std::string_view::npos) return false;
    printed.remove_prefix(at + part.size());
  }
  return parts.size() > 1 || printed.empty();
}

TEST(Tutorial, EveryCommandPrintsWhatItShows) {
  const RealCluster real({.controller_manager = true, .scheduler = true});
  const ScratchFolder folder;
  const std::string path =
      fmt::format("{}:{}", std::filesystem::path(KstageCommand({})[0]).parent_path().string(),
                  std::getenv("PATH"));
  const std::vector<std::string> pieces = absl::StrSplit(Contents("docs/tutorial.md"), "```");
  int commands = 0;
  for (size_t i = 1; i < pieces.size(); i += 2) {
    const auto [language, body] =
        std::pair<std::string, std::string>(absl::StrSplit(pieces[i], absl::MaxSplits('\n', 1)));
    if (language == "yaml") {
      folder.Write(body.substr(2, body.find('\n') - 2), body);
      continue;
    }
    ASSERT_EQ(language, "console");
    for (const std::string_view step : absl::StrSplit(body, "$ ", absl::SkipEmpty())) {
      const std::string command(step.substr(0, step.find('\n')));
      const Finished run =
          Subprocess::Run({"sh", "-c", command},
                          {.environment = {{"PATH", path}, {"KUBECONFIG", real.kubeconfig()}},
                           .folder = folder.path()});
      EXPECT_EQ(run.exit_code, 0) << command;
      EXPECT_EQ(run.err, "") << command;
      EXPECT_TRUE(Shows(run.out, step.substr(command.size() + 1))) << command << " printed\n"
                                                                   << run.out;
      ++commands;
    }
  }
  EXPECT_GE(commands, 9);
}

}  // namespace
}  // namespace kstage::testing
