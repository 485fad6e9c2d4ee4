#pragma once

#include <string>
#include <string_view>

#include "cluster/embedded/store.h"
#include "cluster/embedded/submission.h"

namespace kstage::apiserver {

// The tokens of service accounts: JWTs with a real server's claims, signed with HMAC-SHA256.
class Tokens {
 public:
  // The issuer, and the audience of a token that names no other.
  static constexpr std::string_view kAudience = "https://kubernetes.default.svc.cluster.local";

  Tokens(embedded::Store& store, std::string secret) : store_(store), secret_(std::move(secret)) {}

  // Answers a TokenRequest for a ServiceAccount.
  ApiResult<Value> Issue(const ObjectKey& account, const Value& request) const;

  // Whom a token names. It must be for one of the audiences, and its account and the object that it
  // is bound to must still exist. A token in a service account's Secret is good while it is there.
  Result<embedded::User> Verify(std::string_view token, const Value& audiences) const;
  // Those of the audiences that a token is for.
  static Value AudiencesOf(std::string_view token, const Value& audiences);

 private:
  std::string Signed(std::string_view text) const;
  const Value& Find(std::string_view kind, std::string_view ns, const Value& name) const;
  Result<embedded::User> VerifyBySecret(std::string_view token, const Value& claims) const;

  embedded::Store& store_;
  std::string secret_;
};

}  // namespace kstage::apiserver
