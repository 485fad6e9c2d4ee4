#include "apiserver/reviews.h"

#include "validation/field.h"

namespace kstage::apiserver {
namespace {

using embedded::User;

User UserIn(const Value& spec) {
  User user{.name = std::string(spec["user"].str())};
  for (const Value& group : spec["groups"].items()) user.groups.emplace_back(group.str());
  return user;
}

ApiResult<void> CheckAccessReview(const Value& review, const Inquiry& inquiry) {
  validation::FieldErrors errors;
  const validation::Field spec(review["spec"], "spec", errors);
  const validation::Field resource = spec["resourceAttributes"];
  const validation::Field path = spec["nonResourceAttributes"];
  if (resource.is_set() && path.is_set()) path.Invalid("cannot go with resourceAttributes");
  if (!resource.is_set() && !path.is_set())
    resource.Invalid("either it or nonResourceAttributes is needed");
  if (!review["kind"].str().starts_with("Self") && !spec["user"].is_filled() &&
      !spec["groups"].is_filled())
    spec["user"].Invalid("a user or a group is needed");
  if (inquiry.info.in_namespace && path.is_set())
    path.Invalid("a review in a namespace cannot have it");
  if (inquiry.info.in_namespace && resource.is_set() &&
      resource["namespace"].str() != inquiry.info.ns)
    resource["namespace"].Invalid("must be the namespace of the review");
  if (errors.empty()) return {};
  return embedded::Invalid({}, "", errors);
}

Value AccessStatus(const Value& spec, const User& user, embedded::Authorizer& authorizer) {
  const Value& wanted =
      spec[spec.has("resourceAttributes") ? "resourceAttributes" : "nonResourceAttributes"];
  const embedded::Access access{wanted["verb"].str(),      wanted["group"].str(),
                                wanted["resource"].str(),  wanted["subresource"].str(),
                                wanted["namespace"].str(), wanted["name"].str(),
                                wanted["path"].str()};
  return Value::Object({{"allowed", authorizer.Allows(user, access)}});
}

Value RulesStatus(std::string_view ns, const User& user, embedded::Authorizer& authorizer) {
  Value status = Value::Object({{"incomplete", false},
                                {"resourceRules", Value::Array()},
                                {"nonResourceRules", Value::Array()}});
  for (const Value& rule : authorizer.RulesOf(user, ns)) {
    const char* list = rule.has("nonResourceURLs") ? "nonResourceRules" : "resourceRules";
    status = status.With(list, status[list].Appended(rule));
  }
  return status;
}

Value TokenStatus(const Value& spec, const Tokens& tokens) {
  const Result<User> user = tokens.Verify(spec["token"].str(), spec["audiences"]);
  if (!user) return Value::Object({{"user", Value::Object()}, {"error", user.error().message}});
  return Value::Object(
      {{"authenticated", true},
       {"user", user->ToValue()},
       {"audiences", Tokens::AudiencesOf(spec["token"].str(), spec["audiences"])}});
}

ApiResult<Value> Answered(const Value& review, const Inquiry& inquiry,
                          embedded::Authorizer& authorizer, const Tokens& tokens) {
  const std::string_view kind = review["kind"].str();
  const Value& spec = review["spec"];
  const User& caller = *inquiry.user;
  if (kind == "TokenRequest") return tokens.Issue({inquiry.info.ns, inquiry.info.name}, review);
  if (kind == "SelfSubjectReview") return review.WithPath({"status", "userInfo"}, caller.ToValue());
  if (kind == "TokenReview") {
    if (!spec.has("token")) return embedded::BadRequest("a TokenReview needs a token");
    return review.With("status", TokenStatus(spec, tokens));
  }
  if (kind == "SelfSubjectRulesReview") {
    if (!spec.has("namespace")) return embedded::BadRequest("no namespace on request");
    return review.With("status", RulesStatus(spec["namespace"].str(), caller, authorizer));
  }
  KSTAGE_TRY(CheckAccessReview(review, inquiry));
  return review.With(
      "status", AccessStatus(spec, kind.starts_with("Self") ? caller : UserIn(spec), authorizer));
}

}  // namespace

ApiResult<HttpResponse> ServeReview(Context& context, const Inquiry& inquiry, const KindRef& kind,
                                    const Tokens& tokens) {
  if (inquiry.info.verb != "create") return WrongMethod();
  KSTAGE_ASSIGN(const Form form, Form::AcceptedBy(inquiry.http.headers, true, false));
  KSTAGE_ASSIGN(const Value review, BodyIn(inquiry.http, kind));
  KSTAGE_ASSIGN(const Value answer,
                Answered(review, inquiry, context.rules().authorizer(), tokens));
  return context.encoder.Response(201, answer, form.encoding);
}

}  // namespace kstage::apiserver
