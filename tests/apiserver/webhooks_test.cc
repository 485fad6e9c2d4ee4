#include <gtest/gtest.h>

#include "kube/object.h"
#include "talk.h"
#include "webhook_server.h"

namespace kstage::testing {
namespace {

const std::string kMaps = "/api/v1/namespaces/NS/configmaps";

Value Patching(const std::string& yaml) {
  return Value::Object({{"allowed", true},
                        {"patchType", "JSONPatch"},
                        {"patch", absl::Base64Escape(ToJson(Yaml(yaml)))}});
}

// A server whose paths each do one thing, and the configurations that use it in one namespace.
class Hooks {
 public:
  explicit Hooks(Talk& talk)
      : t_(talk),
        server_(RealCluster::Shared().executor(), std::bind_front(&Hooks::Answer, this)) {}

  // Each webhook is named for its path. Returns once the API server calls them.
  void Configure(const std::string& sort, const char* yaml) {
    Value webhooks;
    const Value given = Yaml(yaml).Appended(
        Yaml("{name: probe, objectSelector: {matchLabels: {probe: " + sort + "}}}"));
    for (const Value& hook : given.items()) {
      Value full = Yaml(R"({admissionReviewVersions: [v1], sideEffects: None,
          rules: [{apiGroups: [''], apiVersions: [v1], resources: [configmaps], operations: ['*']}]})");
      for (const auto& [key, value] : hook.members()) full = full.With(key, value);
      webhooks = webhooks.Appended(
          full.With("name", fmt::format("{}.test.example", hook["name"].str()))
              .With("clientConfig", server_.ClientConfig(fmt::format("/{}", hook["name"].str())))
              .WithPath({"namespaceSelector", "matchLabels", "kubernetes.io/metadata.name"}, "NS"));
    }
    const Value made =
        t_.Quietly("POST /apis/admissionregistration.k8s.io/v1/" + sort + "webhookconfigurations",
                   Value::Object({{"webhooks", webhooks}}).WithPath({"metadata", "name"}, "NS"));
    ASSERT_NE(made["status"], "Failure") << ToJson(made);
    probed_ = false;
    t_.Until("POST " + kMaps + "?dryRun=All",
             "{metadata: {name: probe, labels: {probe: " + sort + "}}, data: {a: b}}",
             [&](const Value&) { return probed_; });
    seen_.clear();
  }

  // Records what the webhooks have been asked.
  void NoteCalls(std::source_location at = std::source_location::current()) {
    t_.Note(Value::Array(std::exchange(seen_, {})), at);
  }

 private:
  Value Answer(std::string_view path, const Value& request) {
    const Value& data = request["object"]["data"];
    if (path == "/probe") probed_ = true;
    if (path == "/broken") return {};
    if (path == "/stamp") return Patching("[{op: add, path: /data/stamp, value: here}]");
    if (path == "/count")
      return Patching(fmt::format("[{{op: add, path: /data/count, value: '{}'}}]", data.size()));
    if (path == "/spoil") return Patching("[{op: add, path: /data/bad key, value: x}]");
    if (path == "/deny")
      return Yaml("{allowed: false, warnings: ['test: careful']}")
          .With("status", Json(data["status"].str()));
    if (path == "/log")
      seen_.push_back(Comparable(
          request.WithPath({"userInfo", "username"}, "").WithoutPath({"userInfo", "extra"})));
    return Yaml("{allowed: true}");
  }

  Talk& t_;
  WebhookServer server_;
  bool probed_ = false;
  std::vector<Value> seen_;
};

TEST(Webhooks, AValidatorIsToldAllAboutTheRequest) {
  ExpectSameTalk([](Talk& t) {
    Hooks hooks(t);
    hooks.Configure("validating", "[{name: log}]");
    t("POST " + kMaps + "?dryRun=All", "{metadata: {name: a}}");
    t("POST " + kMaps, "{metadata: {name: a}, data: {a: b}}");
    t("PATCH " + kMaps + "/a?fieldManager=m", "{data: {a: c}}");
    t("GET " + kMaps + "/a");
    t("DELETE " + kMaps + "/a", "{propagationPolicy: Background}");
    hooks.NoteCalls();
  });
}

TEST(Webhooks, MutatorsRunInOrderAndAgainIfTheyAskTo) {
  ExpectSameTalk([](Talk& t) {
    Hooks hooks(t);
    hooks.Configure("mutating", R"([{name: count, reinvocationPolicy: IfNeeded}, {name: stamp},
                                    {name: spoil, objectSelector: {matchLabels: {spoil: it}}}])");
    t("POST " + kMaps, "{metadata: {name: a}, data: {a: b}}");
    t("PATCH " + kMaps + "/a", "{data: {b: c}}");
    t("POST " + kMaps, "{metadata: {name: b, labels: {spoil: it}}, data: {a: b}}");
    t("POST " + kMaps, "{metadata: {name: no-data}}");
  });
}

TEST(Webhooks, ADenialReachesTheClientInItsOwnWords) {
  ExpectSameTalk([](Talk& t) {
    Hooks hooks(t);
    hooks.Configure(
        "validating",
        R"-([{name: deny, matchConditions: [{name: c, expression: "has(object.data) && 'status' in object.data"}]}])-");
    for (const char* status : {"{}", R"({"code":422,"reason":"Invalid","message":"no"})",
                               R"({"code":200,"reason":"because"})"})
      t.Note(t("POST " + kMaps,
               Yaml("{metadata: {name: a}}").WithPath({"data", "status"}, status))["message"]);
    t("POST " + kMaps, "{metadata: {name: a}}");
  });
}

TEST(Webhooks, AFailedCallCountsAsThePolicySays) {
  ExpectSameTalk([](Talk& t) {
    Hooks hooks(t);
    hooks.Configure("mutating", "[{name: broken, failurePolicy: Ignore}]");
    t("POST " + kMaps, "{metadata: {name: a}}");
    hooks.Configure("validating",
                    "[{name: broken, rules: [{apiGroups: ['*'], apiVersions: ['*'], resources: "
                    "['*'], operations: [DELETE]}]}]");
    t("PATCH " + kMaps + "/a", "{data: {a: b}}");
    t("DELETE " + kMaps + "/a");
    t("DELETE " + kMaps);
  });
}

TEST(Webhooks, ConversionServesWritesReadsListsAndWatches) {
  ExpectSameTalk([](Talk& t) {
    const WebhookServer converter(
        RealCluster::Shared().executor(), [](std::string_view, const Value& request) {
          const bool up = request["desiredAPIVersion"].str().ends_with("v2");
          Value converted = Value::Array();
          for (const Value& object : request["objects"].items()) {
            converted = converted.Appended(
                object.With("apiVersion", request["desiredAPIVersion"])
                    .With("spec", Value::Object({{up ? "length" : "size",
                                                  object["spec"][up ? "size" : "length"]}})));
          }
          return Yaml("{result: {status: Success}}").With("convertedObjects", converted);
        });
    t.Define(Yaml(R"(
      group: conversion.example
      scope: Namespaced
      names: {kind: Rod, plural: rods}
      conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1]}}
      versions:
        - {name: v1, served: true, storage: true, deprecated: true, deprecationWarning: 'test: use v2',
           schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}}
        - {name: v2, served: true, storage: false,
           schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {length: {type: integer}}}}}}})")
                 .WithPath({"conversion", "webhook", "clientConfig"},
                           converter.ClientConfig("convert")));
    const auto in = [](const char* version) {
      return fmt::format("/apis/conversion.example/{}/namespaces/NS/rods", version);
    };
    const Value made =
        t("POST " + in("v2"),
          "{apiVersion: conversion.example/v2, kind: Rod, metadata: {name: r}, spec: {length: 1}}");
    t("GET " + in("v1") + "/r");
    t("PATCH " + in("v2") + "/r", "{spec: {length: 2}}");
    t("GET " + in("v2"));
    t("DELETE " + in("v2") + "/r");
    t.Watch(fmt::format("GET {}?watch=1&resourceVersion={}", in("v2"),
                        ObjectView(made).resource_version().str()),
            2);
    t.Quietly(
        "DELETE /apis/apiextensions.k8s.io/v1/customresourcedefinitions/rods.conversion.example");
  });
}

}  // namespace
}  // namespace kstage::testing
