#include "net/private_folder.h"

#include <sys/stat.h>

#include "base/environment.h"
#include "base/log.h"
#include "base/random.h"

namespace kstage {

Result<PrivateFolder> PrivateFolder::Create(std::string_view prefix, const LastLook& last_look) {
  const std::string temporary = EnvironmentVariable("TMPDIR");
  PrivateFolder folder;
  folder.path_ = std::filesystem::absolute(temporary.empty() ? "/tmp" : temporary) /
                 fmt::format("{}-{:012x}", prefix, Random::SeedFromSystem() >> 16);
  const auto remove = [&] {
    if (last_look) last_look(folder.path_);
    std::error_code error;
    std::filesystem::remove_all(folder.path_, error);
    if (error)
      Log(LogLevel::kWarning, "cannot remove {}: {}", folder.path_.string(),
          SystemMessage(error.value()));
  };
  KSTAGE_ASSIGN(folder.janitor_, Janitor::Hire(remove, Janitor::Files::kOnlyOutput));
  if (mkdir(folder.path_.c_str(), 0700) == 0) return folder;
  const std::string cause = SystemMessage();
  folder.janitor_->Dismiss();
  return Fail("cannot create {}: {}", folder.path_.string(), cause);
}

}  // namespace kstage
