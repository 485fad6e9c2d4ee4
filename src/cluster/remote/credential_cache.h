#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cluster/remote/client_config.h"
#include "net/event_loop.h"

namespace kstage {

// The value of an authorization header from a file that holds a bearer token. Blocks.
Result<std::string> ReadTokenFile(const std::string& path);

// Keeps a client's credential up to date, without ever blocking the loop.
class CredentialCache {
 public:
  using Done = std::move_only_function<void(const Result<>&)>;
  // Called before a different client certificate takes effect. An error keeps the old credential.
  using OnIdentity = std::function<Result<>(const TlsIdentity&)>;

  CredentialCache(EventLoop& loop, Credential initial, CredentialSources sources,
                  OnIdentity on_identity);

  // Whether Renew can make a difference.
  bool renewable() const { return !sources_.empty(); }
  // False before a plugin's first answer, and once that has expired.
  bool fresh() const { return !expiry_ || loop_.Now() < *expiry_; }
  const std::string& authorization() const { return credential_.authorization; }
  const TlsIdentity& identity() const { return credential_.identity; }
  // Changes when the credential does.
  int generation() const { return generation_; }

  // Asks the sources again. Calls that overlap share one answer, which each gets as a task.
  void Renew(Done done);

 private:
  void ReadFiles();
  void RereadLater();
  void Adopt(Result<Credential> credential);
  Result<> Replace(Credential credential);

  EventLoop& loop_;
  Credential credential_;
  CredentialSources sources_;
  OnIdentity on_identity_;
  std::optional<Time> expiry_;
  int generation_ = 0;
  std::vector<Done> waiting_;
  Timer reread_;
  Lifetime lifetime_;
};

}  // namespace kstage
