#include "apiserver/tokens.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <vector>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/refusal.h"
#include "cluster/embedded/server/authorizer.h"
#include "value/json.h"

namespace kstage::apiserver {
namespace {

constexpr const char* kBindableKinds[] = {"Node", "Pod", "Secret"};

// It takes as long wherever they differ.
bool IsSameSecret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

// Unverified; null if it is no JWT.
Value ClaimsOf(std::string_view token) {
  const std::vector<std::string_view> parts = absl::StrSplit(token, '.');
  std::string json;
  if (parts.size() != 3 || !absl::WebSafeBase64Unescape(parts[1], &json)) return {};
  return ParseJson(json).value_or(Value());
}

Value NameAndUid(const Value& object) {
  return Value::Object({{"name", ObjectView(object).name()}, {"uid", ObjectView(object).uid()}});
}

embedded::User UserOf(const Value& account) {
  const ObjectView view(account);
  embedded::User user = embedded::AccountUser(view.ns(), view.name());
  user.uid = view.uid().str();
  return user;
}

}  // namespace

std::string Tokens::Signed(std::string_view text) const {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  HMAC(EVP_sha256(), secret_.data(), static_cast<int>(secret_.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(), &size);
  return fmt::format(
      "{}.{}", text,
      absl::WebSafeBase64Escape({reinterpret_cast<const char*>(digest.data()), size}));
}

const Value& Tokens::Find(std::string_view kind, std::string_view ns, const Value& name) const {
  return store_.TableOf("", kind).Find({kind == "Node" ? "" : ns, name.str()}).object;
}

ApiResult<Value> Tokens::Issue(const ObjectKey& key, const Value& request) const {
  const Value account = Find("ServiceAccount", key.ns.str(), key.name);
  if (account.is_null()) return embedded::NotFound({.plural = "serviceaccounts"}, key.name.str());
  Value spec = embedded::WithDefaults(request["spec"], {{"expirationSeconds", 3600}});
  if (spec["audiences"].empty()) spec = spec.With("audiences", Value::Array({kAudience}));
  const int64_t seconds = spec["expirationSeconds"].integer();
  if (seconds < 600 || seconds > int64_t{1} << 32) {
    return embedded::Invalid(KindRef::Of(request), "", "spec.expirationSeconds", seconds,
                             [](const validation::Field& field) {
                               field.Invalid("must be from 10 minutes to 2^32 seconds");
                             });
  }
  Value subject = Value::Object({{"namespace", key.ns}, {"serviceaccount", NameAndUid(account)}});
  if (const Value& bound = spec["boundObjectRef"]; !bound.is_null()) {
    const std::string_view kind = bound["kind"].str();
    if (!std::ranges::contains(kBindableKinds, kind))
      return embedded::BadRequest("a token can be bound only to a Node, a Pod or a Secret");
    const Value& object = Find(kind, key.ns.str(), bound["name"]);
    if (object.is_null())
      return embedded::NotFound({.plural = schema::GuessPlural(kind)}, bound["name"].str());
    if (kind == "Pod" && object["spec"]["serviceAccountName"] != key.name)
      return embedded::BadRequest("a token cannot be bound to a pod of another account");
    if (bound.has("uid") && bound["uid"] != ObjectView(object).uid())
      return embedded::Refuse(409, "Conflict", "the object to bind the token to has another uid");
    subject = subject.With(absl::AsciiStrToLower(kind), NameAndUid(object));
  }
  const Time now = store_.Now();
  const int64_t issued = now.time_since_epoch() / 1s;
  const Value claims = Value::Object({{"aud", spec["audiences"]},
                                      {"exp", issued + seconds},
                                      {"iat", issued},
                                      {"iss", kAudience},
                                      {"kubernetes.io", subject},
                                      {"nbf", issued},
                                      {"sub", UserOf(account).name}});
  const std::string token = Signed(absl::WebSafeBase64Escape(R"({"alg":"HS256"})") + "." +
                                   absl::WebSafeBase64Escape(ToJson(claims)));
  return request.With("spec", spec)
      .With("metadata", Value::Object({{"creationTimestamp", FormatTime(now)},
                                       {"name", key.name},
                                       {"namespace", key.ns}}))
      .With("status", Value::Object({{"token", token},
                                     {"expirationTimestamp", FormatTime(now + 1s * seconds)}}));
}

Value Tokens::AudiencesOf(std::string_view token, const Value& audiences) {
  const Value own = Value::Array({kAudience});
  const Value claims = ClaimsOf(token);
  const Value& named = claims.has("aud") ? claims["aud"] : own;
  Value shared;
  for (const Value& audience : (audiences.empty() ? own : audiences).items()) {
    if (std::ranges::contains(named.items(), audience)) shared = shared.Appended(audience);
  }
  return shared;
}

Result<embedded::User> Tokens::VerifyBySecret(std::string_view token, const Value& claims) const {
  const std::string_view ns = claims["kubernetes.io/serviceaccount/namespace"].str();
  const Value& secret = Find("Secret", ns, claims["kubernetes.io/serviceaccount/secret.name"]);
  const ObjectView view(secret);
  const Value& account =
      Find("ServiceAccount", ns, view.annotation("kubernetes.io/service-account.name"));
  if (secret["type"] != "kubernetes.io/service-account-token" || account.is_null() ||
      ObjectView(account).uid() != view.annotation("kubernetes.io/service-account.uid") ||
      !IsSameSecret(secret["data"]["token"].str(), absl::Base64Escape(token))) {
    return Fail("invalid bearer token");
  }
  return UserOf(account);
}

Result<embedded::User> Tokens::Verify(std::string_view token, const Value& audiences) const {
  const Value claims = ClaimsOf(token);
  if (claims.is_null()) return Fail("invalid bearer token");
  if (AudiencesOf(token, audiences).empty()) return Fail("the token is for another audience");
  if (!IsSameSecret(Signed(token.substr(0, token.rfind('.'))), token))
    return VerifyBySecret(token, claims);
  if (claims["exp"].integer() < store_.Now().time_since_epoch() / 1s)
    return Fail("the token has expired");
  const Value& subject = claims["kubernetes.io"];
  const auto holder = [&](std::string_view kind) -> Result<Value> {
    const Value& named = subject[absl::AsciiStrToLower(kind)];
    const Value& object = Find(kind, subject["namespace"].str(), named["name"]);
    if (ObjectView(object).uid() != named["uid"]) return Fail("the token's {} is gone", kind);
    return object;
  };
  for (const char* kind : kBindableKinds) KSTAGE_TRY(holder(kind));
  KSTAGE_ASSIGN(const Value account, holder("ServiceAccount"));
  embedded::User user = UserOf(account);
  for (const auto& [field, value] : subject["pod"].members())
    user.extra = user.extra.With(fmt::format("authentication.kubernetes.io/pod-{}", field),
                                 Value::Array({value}));
  return user;
}

}  // namespace kstage::apiserver
