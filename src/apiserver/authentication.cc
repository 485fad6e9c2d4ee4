#include "apiserver/authentication.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <vector>

#include "cluster/embedded/refusal.h"
#include "net/request_target.h"

namespace kstage::apiserver {
namespace {

using embedded::User;

void JoinAuthenticated(User& user) {
  if (user.name != "system:anonymous" &&
      !std::ranges::contains(user.groups, "system:authenticated") &&
      !std::ranges::contains(user.groups, "system:unauthenticated")) {
    user.groups.emplace_back("system:authenticated");
  }
}

ApiResult<User> Caller(const ServerRequest& request, const Tokens& tokens) {
  if (request.client && !request.client->common_name.empty()) {
    User user{.name = request.client->common_name, .groups = request.client->organizations};
    JoinAuthenticated(user);
    return user;
  }
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view header = FindHeader(request.headers, "authorization");
  if (absl::StartsWithIgnoreCase(header, kScheme)) {
    if (Result<User> user = tokens.Verify(header.substr(kScheme.size()), {}))
      return *std::move(user);
  }
  return embedded::Refuse(401, "Unauthorized", "Unauthorized");
}

// The right that it takes to go by a user's name. It borrows from the name.
embedded::Access RightToBe(std::string_view name) {
  const std::vector<std::string_view> parts = absl::StrSplit(name, ':');
  if (parts.size() == 4 && name.starts_with("system:serviceaccount:"))
    return {"impersonate", "", "serviceaccounts", "", parts[2], parts[3]};
  return {"impersonate", "", "users", "", "", name};
}

ApiResult<User> Impersonate(const HttpHeaders& headers, const User& caller,
                            embedded::Authorizer& authorizer) {
  constexpr std::string_view kGroup = "authentication.k8s.io";
  const std::string_view name = FindHeader(headers, "impersonate-user");
  if (name.empty())
    return embedded::ServerError("impersonating groups, a uid or extras needs a user too");
  KSTAGE_TRY(authorizer.Require(caller, RightToBe(name)));
  User user = embedded::ImpersonatedUser(name);
  if (!FindHeader(headers, "impersonate-group").empty()) user.groups.clear();
  for (const auto& [header, value] : headers) {
    std::string_view key = header;
    if (header == "impersonate-group") {
      KSTAGE_TRY(authorizer.Require(caller, {"impersonate", "", "groups", "", "", value}));
      user.groups.push_back(value);
    } else if (header == "impersonate-uid") {
      KSTAGE_TRY(authorizer.Require(caller, {"impersonate", kGroup, "uids", "", "", value}));
      user.uid = value;
    } else if (absl::ConsumePrefix(&key, "impersonate-extra-")) {
      // It is escaped as a path is.
      const Result<RequestTarget> decoded = RequestTarget::Parse(fmt::format("/{}", key));
      if (decoded && decoded->segments.size() == 1) key = decoded->segments[0];
      KSTAGE_TRY(authorizer.Require(caller, {"impersonate", kGroup, "userextras", key, "", value}));
      user.extra = user.extra.With(key, user.extra[key].Appended(value));
    }
  }
  JoinAuthenticated(user);
  return user;
}

}  // namespace

ApiResult<std::shared_ptr<const User>> Authenticate(const ServerRequest& request,
                                                    const Tokens& tokens,
                                                    embedded::Authorizer& authorizer) {
  KSTAGE_ASSIGN(User user, Caller(request, tokens));
  if (std::ranges::any_of(request.headers, [](const auto& header) {
        return header.first.starts_with("impersonate-");
      })) {
    KSTAGE_ASSIGN(user, Impersonate(request.headers, user, authorizer));
  }
  return std::make_shared<const User>(std::move(user));
}

}  // namespace kstage::apiserver
