#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace kstage::testing {

// A path in the corpus of other projects' files: $KSTAGE_CORPUS, or ../shared/corpus.
std::filesystem::path Corpus(std::string_view relative = "");

// Whether tests that read the corpus can run.
bool HasCorpus();

#define KSTAGE_NEEDS_CORPUS() \
  if (!::kstage::testing::HasCorpus()) GTEST_SKIP() << "no corpus; set KSTAGE_CORPUS"

// Throws if the file cannot be read.
std::string Contents(const std::filesystem::path& path);

// An empty folder that is removed with its contents on destruction.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

  // Makes missing parent folders, and returns the file's full path.
  std::string Write(std::string_view relative, std::string_view text) const;

 private:
  std::filesystem::path path_;
};

}  // namespace kstage::testing
