#include "cluster/embedded/server/converter.h"

#include <algorithm>
#include <utility>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/server/builtin_versions.h"
#include "schema/normalize.h"

namespace kstage::embedded {
namespace {

// Of the metadata, a webhook may change only labels and annotations.
Result<Value> AsReturned(const Value& sent, const Value& returned, std::string_view api_version) {
  if (returned["apiVersion"].str() != api_version || returned["kind"] != sent["kind"])
    return Fail("it returned a {}", KindRef::Of(returned).ToString());
  Value metadata = sent["metadata"];
  for (const char* field : {"name", "namespace", "uid"}) {
    if (returned["metadata"][field] != metadata[field])
      return Fail("it changed metadata.{}", field);
  }
  for (const char* field : {"labels", "annotations"})
    metadata = WithOrWithout(metadata, field, returned["metadata"][field]);
  return returned.With("metadata", metadata);
}

Result<> TakeConverted(const Result<Value>& response, std::string_view api_version,
                       std::span<Value*> objects) {
  KSTAGE_TRY(response);
  if ((*response)["result"]["status"] != "Success")
    return Fail("{}", (*response)["result"]["message"].str());
  const Value& returned = (*response)["convertedObjects"];
  if (returned.size() != objects.size())
    return Fail("it returned {} objects, expected {}", returned.size(), objects.size());
  for (size_t i = 0; i < objects.size(); ++i) {
    KSTAGE_ASSIGN(*objects[i], AsReturned(*objects[i], returned.at(i), api_version));
  }
  return {};
}

ApiResult<void> AskConversion(const Value& webhook, std::string_view api_version,
                              std::span<Value*> objects, Consultation& webhooks) {
  std::vector<Value> sent;
  sent.reserve(objects.size());
  for (const Value* object : objects) sent.push_back(*object);
  const bool modern = std::ranges::contains(webhook["conversionReviewVersions"].items(), "v1");
  const Result<Value>* response = webhooks.Ask(
      webhook["clientConfig"], 30s,
      Value::Object(
          {{"apiVersion", modern ? "apiextensions.k8s.io/v1" : "apiextensions.k8s.io/v1beta1"},
           {"kind", "ConversionReview"},
           {"request", Value::Object({{"desiredAPIVersion", api_version},
                                      {"objects", Value::Array(sent)}})}}));
  if (response == nullptr) return Waiting();
  const Result<> taken = TakeConverted(*response, api_version, objects);
  if (taken) return {};
  return ServerError(fmt::format("conversion webhook for {}, Kind={} failed: {}",
                                 sent[0]["apiVersion"].str(), sent[0]["kind"].str(),
                                 taken.error().message));
}

}  // namespace

ApiResult<void> Converter::Convert(const Kind& kind, std::string_view api_version,
                                   std::span<Value> objects, Consultation& webhooks) const {
  std::vector<Value*> others;
  for (Value& object : objects) {
    if (!IsInVersion(object, api_version)) others.push_back(&object);
  }
  if (others.empty()) return {};
  const Value& webhook = kind.definition["conversion"]["webhook"];
  if (!webhook.is_null()) KSTAGE_TRY(AskConversion(webhook, api_version, others, webhooks));
  const schema::Type* type =
      store_.catalog().FindType({std::string(api_version), kind.resource.kind});
  for (Value* object : others) {
    *object = kind.builtin ? InOtherVersion(*object) : object->With("apiVersion", api_version);
    *object = schema::Normalize(*object, type).value_or(*object);
  }
  return {};
}

ApiResult<Value> Converter::Converted(const Kind& kind, std::string_view api_version, Value object,
                                      Consultation& webhooks) const {
  KSTAGE_TRY(Convert(kind, api_version, {&object, 1}, webhooks));
  return object;
}

void Converter::ConvertAll(const ResourcePtr& resource, std::vector<Stored> objects,
                           Reply<std::vector<Stored>> done) {
  const auto fits = [&](const Stored& stored) {
    return IsInVersion(stored.object, resource->api_version);
  };
  if (std::ranges::all_of(objects, fits)) return done(std::move(objects));
  const auto result = std::make_shared<ApiResult<std::vector<Stored>>>();
  const auto convert = [this, resource, objects = std::move(objects)](
                           Consultation& webhooks) -> ApiResult<std::vector<Stored>> {
    const Kind* kind = store_.Find(*resource);
    if (kind == nullptr) return NotServed(*resource);
    std::vector<Value> values;
    values.reserve(objects.size());
    for (const Stored& stored : objects) values.push_back(stored.object);
    KSTAGE_TRY(Convert(*kind, resource->api_version, values, webhooks));
    std::vector<Stored> converted = objects;
    for (size_t i = 0; i < values.size(); ++i) converted[i].object = values[i];
    return converted;
  };
  Consultation::Run(
      caller_, random_, [result, convert](Consultation& webhooks) { *result = convert(webhooks); },
      [result, done = std::move(done)]() mutable { done(std::move(*result)); });
}

}  // namespace kstage::embedded
