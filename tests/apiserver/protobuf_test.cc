#include "real/protobuf.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "real/answers.h"
#include "schema/message_table.h"
#include "schema/normalize.h"
#include "specimens.h"
#include "talk.h"
#include "webhook_server.h"

namespace kstage::testing {
namespace {

// An object with every field set, each to a value of its own. Few are valid.
class Filler {
 public:
  Value Filled(const schema::Message& message, Value object = Value::Object()) {
    // A schema holds schemas.
    if (std::ranges::count(inside_, &message) == 2) return object;
    inside_.push_back(&message);
    for (const schema::MessageField& field : message.fields) {
      if (field.form == schema::MessageField::Form::kInline) {
        object = Filled(*field.message, object);
      } else if (!field.field->newer) {
        object = object.With(field.field->name.str(), Filled(*field.field->type, field));
      }
    }
    inside_.pop_back();
    return object;
  }

 private:
  Value Filled(const schema::Type& type, const schema::MessageField& field) {
    using Form = schema::MessageField::Form;
    using enum schema::Type::Kind;
    const int number = ++count_;
    if (type.kind == kList && field.form == Form::kStrings) return Value::Array({"a", "b"});
    if (type.kind == kList) return Value::Array({Filled(*type.element, field)});
    if (type.kind == kMap) return Value::Object({{"key", Filled(*type.element, field)}});
    if (field.form == Form::kBytes) return absl::Base64Escape(std::to_string(number));
    if (field.form == Form::kJson) return Value::Object({{"number", number}});
    if (field.form != Form::kScalar) return Filled(*field.message);
    switch (type.kind) {
      case kInt:
        return number % 2 == 0 ? number : -number;
      case kNumber:
        return number + 0.5;
      case kBool:
        return true;
      case kTime:
        return "2001-02-03T04:05:06Z";
      case kMicroTime:
        return "2001-02-03T04:05:06.000007Z";
      case kQuantity:
        return fmt::format("{}1m", number);
      case kIntOrString:
        return number % 2 == 0 ? Value(number) : Value("named");
      default:
        return fmt::format("text-{}", number);
    }
  }

  std::vector<const schema::Message*> inside_;
  int count_ = 0;
};

bool IsExemptFromWebhooks(const KindRef& kind) {
  return kind.group() == "admissionregistration.k8s.io";
}

// A mutating webhook sees an object after decoding and before validation. So it shows what the real
// server has read, even from an object that has every field and could never be stored.
TEST(Protobuf, TheRealServerReadsEveryFieldOfEveryKindAsWeWriteIt) {
  RealCluster real({.extra_flags = {{PlaneComponent::kApiServer,
                                     {"--disable-admission-plugins=ServiceAccount,Priority,"
                                      "RuntimeClass,DefaultTolerationSeconds"}}}});
  Talk t(real.executor(), LoadKubeconfig(real.kubeconfig()), "default");
  Value seen;
  const WebhookServer spy(real.executor(), [&](std::string_view, const Value& request) {
    seen = request["object"].WithoutPath({"metadata", "managedFields"});
    return Yaml("{allowed: false}");
  });
  const Value hook = Yaml(
      R"({name: spy.test.example, admissionReviewVersions: [v1], sideEffects: None, objectSelector: {matchExpressions: [{key: key, operator: Exists}]},
                              rules: [{apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: [CREATE]}]})");
  t.Quietly(
      "POST /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
      Yaml("{metadata: {name: spy}}")
          .With("webhooks", Value::Array({hook.With("clientConfig", spy.ClientConfig("spy"))})));
  t.Until("POST " + CollectionOf(kConfigMap) + "?dryRun=All",
          "{metadata: {name: a, labels: {key: a}}}", [&](const Value&) { return !seen.is_null(); });

  for (const auto& [kind, info] : schema::Catalog::Builtin().kinds()) {
    SCOPED_TRACE(kind.ToString());
    Value object = Filler()
                       .Filled(*schema::MessageOf(info.type))
                       .With("apiVersion", kind.api_version)
                       .With("kind", kind.kind);
    object = object.WithoutPath({"metadata", "namespace"})
                 .WithoutPath({"metadata", "resourceVersion"})
                 .WithoutPath({"metadata", "managedFields"});
    const auto read_from = [&](const HttpHeaders& headers) {
      seen = {};
      const Value answer = t.Quietly("POST " + CollectionOf(kind) + "?dryRun=All", object, headers);
      // Their refusals quote nearly every value.
      if (IsExemptFromWebhooks(kind)) return Value(answer["message"].str().size());
      EXPECT_FALSE(seen.is_null()) << ToJson(answer);
      return seen;
    };
    const Value from_json = read_from({});
    EXPECT_EQ(Differences(from_json, read_from({{"content-type", kProtobuf}})), "");
    EXPECT_EQ(
        Differences(Must(schema::Normalize(object, info.type)), FromProtobuf(ToProtobuf(object))),
        "");
  }
}

TEST(Protobuf, WeReadEveryKindAsTheRealServerWritesIt) {
  RealCluster& real = RealCluster::Shared();
  Talk t(real.executor(), LoadKubeconfig(real.kubeconfig()), real.NewNamespace());
  std::vector<Value> objects = Specimens();
  objects.append_range(MoreSpecimens());
  for (const auto& [kind, info] : schema::Catalog::Builtin().kinds()) {
    SCOPED_TRACE(kind.ToString());
    int count = 0;
    for (const Value& object : objects) {
      if (KindRef::Of(object) != kind) continue;
      const std::string name = object["metadata"].has("name")
                                   ? std::string(object["metadata"]["name"].str())
                                   : fmt::format("encoded-{}-{}", kind.api_version.back(), ++count);
      const std::string post = "POST " + CollectionOf(kind) + "?dryRun=All";
      const Value named = object.WithPath({"metadata", "name"}, name);
      const Value json = t.Quietly(post, named);
      ASSERT_EQ(KindRef::Of(json), kind) << ToJson(json);
      const Value binary =
          t.Quietly(post, named, {{"accept", kProtobuf}, {"content-type", kProtobuf}});
      const auto comparable = [&](const Value& answer) {
        return Comparable(AsProtobufHasIt(
            Must(schema::Normalize(answer, info.type)).WithoutPath({"metadata", "managedFields"})));
      };
      EXPECT_EQ(Differences(comparable(json), comparable(binary)), "");
      ++count;
    }
    EXPECT_GT(count, 0) << "the kind has no specimen";
  }
}

}  // namespace
}  // namespace kstage::testing
