#include "cluster/remote/credential_cache.h"

#include <absl/strings/ascii.h>

#include <memory>

#include "base/file.h"
#include "base/log.h"
#include "cluster/remote/exec_plugin.h"

namespace kstage {
namespace {

Result<> Reread(const CredentialSources& sources, Credential& credential) {
  if (!sources.token_file.empty()) {
    KSTAGE_ASSIGN(credential.authorization, ReadTokenFile(sources.token_file));
  }
  if (!sources.certificate_file.empty()) {
    KSTAGE_ASSIGN(credential.identity.certificate, ReadFile(sources.certificate_file));
  }
  if (!sources.key_file.empty()) {
    KSTAGE_ASSIGN(credential.identity.key, ReadFile(sources.key_file));
  }
  return {};
}

}  // namespace

Result<std::string> ReadTokenFile(const std::string& path) {
  KSTAGE_ASSIGN(const std::string text, ReadFile(path));
  const std::string_view token = absl::StripAsciiWhitespace(text);
  if (token.empty()) return Fail("the token file {} is empty", path);
  return fmt::format("Bearer {}", token);
}

CredentialCache::CredentialCache(EventLoop& loop, Credential initial, CredentialSources sources,
                                 OnIdentity on_identity)
    : loop_(loop),
      credential_(std::move(initial)),
      sources_(std::move(sources)),
      on_identity_(std::move(on_identity)),
      reread_(loop) {
  if (sources_.plugin) {
    expiry_ = Time::min();
  } else if (renewable()) {
    RereadLater();
  }
}

void CredentialCache::RereadLater() {
  reread_.After(sources_.reread_interval, [this] {
    Renew([this](const Result<>& renewed) {
      if (!renewed) Log(LogLevel::kWarning, "keeping old credentials: {}", renewed.error().message);
      RereadLater();
    });
  });
}

void CredentialCache::Renew(Done done) {
  waiting_.push_back(std::move(done));
  if (waiting_.size() > 1) return;
  if (!sources_.plugin) return ReadFiles();
  const auto on_output = [this](const Result<std::string>& output) {
    Result<IssuedCredential> issued = output.and_then(
        [&](const std::string& text) { return ParsePluginOutput(*sources_.plugin, text); });
    if (!issued) return Adopt(std::unexpected(issued.error()));
    Adopt(issued->credential);
    if (credential_ == issued->credential) expiry_ = issued->expiry;
  };
  loop_.RunBlocking([plugin = *sources_.plugin] { return RunPlugin(plugin); },
                    lifetime_.Guard(on_output));
}

void CredentialCache::ReadFiles() {
  // The other thread has it until the loop hears that the work is done.
  const auto read = std::make_shared<Credential>(credential_);
  loop_.RunBlocking(
      [sources = sources_, read] {
        return Reread(sources, *read).transform([] { return std::string(); });
      },
      lifetime_.Guard([this, read](const Result<std::string>& outcome) {
        Adopt(outcome.transform([&](const std::string&) { return *read; }));
      }));
}

void CredentialCache::Adopt(Result<Credential> credential) {
  const Result<> outcome =
      std::move(credential).and_then(std::bind_front(&CredentialCache::Replace, this));
  for (Done& done : std::exchange(waiting_, {})) {
    loop_.Post(lifetime_.Guard([done = std::move(done), outcome]() mutable { done(outcome); }));
  }
}

Result<> CredentialCache::Replace(Credential credential) {
  if (credential == credential_) return {};
  if (credential.identity != credential_.identity) KSTAGE_TRY(on_identity_(credential.identity));
  credential_ = std::move(credential);
  ++generation_;
  return {};
}

}  // namespace kstage
