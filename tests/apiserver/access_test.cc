#include <gtest/gtest.h>

#include "talk.h"

namespace kstage::testing {
namespace {

const std::string kCore = "/api/v1/namespaces/NS/";
const std::string kRbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/NS/";
const std::string kReviews = "/apis/authorization.k8s.io/v1/";
const HttpHeaders kAsRobot{{"impersonate-user", "robot"}};

// The account `robot` and the user of that name may read pods, get one ConfigMap, and write roles.
void GrantRobot(Talk& t) {
  t("POST " + kCore + "serviceaccounts", "{metadata: {name: robot}}");
  t("POST " + kRbac + "roles", R"({metadata: {name: reader}, rules: [
      {apiGroups: [''], resources: [pods], verbs: [get, list]},
      {apiGroups: [''], resources: [configmaps], resourceNames: [mine], verbs: [get, list]},
      {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [create]}]})");
  t("POST " + kRbac + "rolebindings",
    R"({metadata: {name: reader}, roleRef: {kind: Role, name: reader},
      subjects: [{kind: ServiceAccount, name: robot, namespace: NS}, {kind: User, name: robot}]})");
  t.Until(
      "GET " + kCore + "pods", {}, [](const Value& list) { return list.has("items"); }, kAsRobot);
}

TEST(Access, AUserMayDoOnlyWhatRolesAllow) {
  ExpectSameTalk([](Talk& t) {
    GrantRobot(t);
    for (const std::string& line :
         {"GET " + kCore + "pods", "GET " + kCore + "pods?watch=1", "GET " + kCore + "pods/a/log",
          "DELETE " + kCore + "pods", "GET " + kCore + "configmaps/mine",
          "GET " + kCore + "configmaps/other",
          "GET " + kCore + "configmaps?fieldSelector=metadata.name=mine",
          "GET " + kCore + "configmaps", std::string("GET /api/v1/pods"),
          std::string("GET /apis/apps"), std::string("GET /metrics")}) {
      t.Note(t(line, {}, kAsRobot)["message"]);
    }
    t.Note(t.Raw("GET /api/v1/pods", "", {{"impersonate-group", "system:masters"}}).status);
    t("GET " + kCore + "secrets", {},
      {{"impersonate-user", "robot"}, {"impersonate-group", "system:masters"}});
  });
}

TEST(Access, NobodyGrantsMoreThanTheyHold) {
  ExpectSameTalk([](Talk& t) {
    GrantRobot(t);
    t("POST " + kRbac + "roles",
      "{metadata: {name: less}, rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}",
      kAsRobot);
    t("POST " + kRbac + "roles",
      "{metadata: {name: more}, rules: [{apiGroups: [''], resources: [pods], verbs: ['*']}]}",
      kAsRobot);
    t("POST " + kRbac + "rolebindings",
      "{metadata: {name: all}, roleRef: {kind: ClusterRole, name: cluster-admin}}", kAsRobot);
  });
}

TEST(Access, ReviewsSayWhatIsAllowed) {
  ExpectSameTalk([](Talk& t) {
    GrantRobot(t);
    const auto allowed = [&](const std::string& resource, const char* spec,
                             const HttpHeaders& headers = {}) {
      const Value answer =
          t.Quietly("POST " + kReviews + resource, Value::Object({{"spec", Yaml(spec)}}), headers);
      t.Note(answer["status"] == "Failure" ? Comparable(answer) : answer["status"]["allowed"]);
    };
    allowed("selfsubjectaccessreviews",
            "{resourceAttributes: {namespace: NS, verb: get, resource: pods}}", kAsRobot);
    allowed("selfsubjectaccessreviews", "{resourceAttributes: {verb: get, resource: pods}}",
            kAsRobot);
    allowed("selfsubjectaccessreviews", "{nonResourceAttributes: {verb: get, path: /version}}",
            kAsRobot);
    allowed("selfsubjectaccessreviews", "{}");
    allowed("subjectaccessreviews",
            "{user: robot, resourceAttributes: {namespace: NS, verb: list, resource: pods}}");
    allowed("subjectaccessreviews",
            "{groups: ['system:masters'], nonResourceAttributes: {verb: get, path: /x}}");
    allowed("subjectaccessreviews", "{resourceAttributes: {}}");
    allowed("subjectaccessreviews", "{user: a, resourceAttributes: {}}", kAsRobot);
    allowed("namespaces/NS/localsubjectaccessreviews",
            "{user: robot, resourceAttributes: {namespace: NS, verb: get, resource: pods}}");
    const Value rules = t.Quietly("POST " + kReviews + "selfsubjectrulesreviews",
                                  "{spec: {namespace: NS}}", kAsRobot)["status"];
    t.Note(rules["resourceRules"].size());
    t.Note(t.Quietly("POST /apis/authentication.k8s.io/v1/selfsubjectreviews", "{}",
                     {{"impersonate-user", "system:serviceaccount:a:b"},
                      {"impersonate-uid", "7"},
                      {"impersonate-extra-a%2fb", "c"}})["status"]);
  });
}

TEST(Access, ATokenIsGoodUntilItsAccountOrItsObjectIsGone) {
  ExpectSameTalk([](Talk& t) {
    GrantRobot(t);
    const std::string request = "POST " + kCore + "serviceaccounts/robot/token";
    const auto token_for = [&](const char* spec) {
      return t.Quietly(request, Value::Object({{"spec", Yaml(spec)}}))["status"]["token"];
    };
    const auto review = [&](const Value& token, const char* spec = "{}") {
      return Value::Object({{"spec", Yaml(spec).With("token", token)}});
    };
    const std::string reviews = "POST /apis/authentication.k8s.io/v1/tokenreviews";
    const auto rejected = [](const Value& answer) {
      return answer["status"]["authenticated"] != true;
    };
    t(request, "{spec: {expirationSeconds: 5}}");
    t(request, "{spec: {boundObjectRef: {apiVersion: v1, kind: Secret, name: absent}}}");
    t("POST " + kCore + "serviceaccounts/absent/token", "{}");
    t("POST " + kCore + "secrets", "{metadata: {name: anchor}}");
    const Value plain = token_for("{}");
    const Value foreign = token_for("{audiences: [vault]}");
    const Value bound = token_for("{boundObjectRef: {apiVersion: v1, kind: Secret, name: anchor}}");
    t.Note(Comparable(
        t.Quietly(reviews, review(foreign, "{audiences: [vault, other]}"))["status"].WithoutPath(
            {"user", "extra"})));
    t.Note(rejected(t.Quietly(reviews, review(foreign))));
    t.Note(rejected(t.Quietly(reviews, review(bound))));

    for (const std::string& token : {std::string(plain.str()), std::string(foreign.str()),
                                     std::string(plain.str()) + "x", std::string("guess")}) {
      t.UseToken(token);
      t("GET " + kCore + "pods");
      t("GET " + kCore + "secrets");
      t("GET " + kCore + "pods", {}, kAsRobot);
    }
    t.UseToken("");
    // The real server remembers a good token for ten seconds.
    t("DELETE " + kCore + "secrets/anchor");
    t("DELETE " + kCore + "serviceaccounts/robot");
    t.Until(reviews, review(bound), rejected);
    t.Until(reviews, review(plain), rejected);
  });
}

}  // namespace
}  // namespace kstage::testing
