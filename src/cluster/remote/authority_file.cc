#include "cluster/remote/authority_file.h"

#include <algorithm>
#include <utility>

#include "base/file.h"
#include "base/log.h"

namespace kstage {

AuthorityFile::AuthorityFile(EventLoop& loop, std::string path, Duration interval, OnRead on_read)
    : loop_(loop),
      path_(std::move(path)),
      interval_(interval),
      on_read_(std::move(on_read)),
      timer_(loop) {
  timer_.After(interval_, [this] { Read(); });
}

void AuthorityFile::ReadSoon() {
  if (std::exchange(imminent_, true)) return;
  timer_.After(std::min<Duration>(interval_, 500ms), [this] { Read(); });
}

void AuthorityFile::Read() {
  imminent_ = true;
  loop_.RunBlocking([path = path_] { return ReadFile(path); },
                    lifetime_.Guard(std::bind_front(&AuthorityFile::OnContents, this)));
}

void AuthorityFile::OnContents(const Result<std::string>& pem) {
  const Result<> taken = pem.and_then([this](const std::string& text) -> Result<> {
    // No authorities at all would mean trusting the system's.
    if (text.empty()) return Fail("it is empty");
    return on_read_(text);
  });
  const std::string problem = taken ? "" : taken.error().message;
  if (std::exchange(last_problem_, problem) != problem && !taken) {
    Log(LogLevel::kWarning, "keeping the old certificate authority of {}: {}", path_, problem);
  }
  imminent_ = false;
  timer_.After(interval_, [this] { Read(); });
}

}  // namespace kstage
