#include "support/files.h"

#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "base/file.h"
#include "support/values.h"

namespace kstage::testing {

std::filesystem::path Corpus(std::string_view relative) {
  const char* configured = std::getenv("KSTAGE_CORPUS");
  return std::filesystem::absolute(configured != nullptr ? configured : "../shared/corpus") /
         relative;
}

bool HasCorpus() { return std::filesystem::is_directory(Corpus()); }

std::string Contents(const std::filesystem::path& path) { return Must(ReadFile(path.string())); }

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "kstage-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::Write(std::string_view relative, std::string_view text) const {
  const std::filesystem::path file = path_ / relative;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
  return file;
}

}  // namespace kstage::testing
