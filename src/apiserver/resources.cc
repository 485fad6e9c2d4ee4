#include "apiserver/resources.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "apiserver/feeds.h"
#include "apiserver/gathering.h"
#include "apiserver/offers.h"
#include "value/json.h"

namespace kstage::apiserver {
namespace {

using embedded::Kind;
using embedded::Submission;

// A response that may have to wait for a webhook.
struct Outcome {
  std::optional<HttpResponse> response;
  HttpOutlet* outlet = nullptr;
};

class AwaitedOutcome final : public HttpFeed {
 public:
  AwaitedOutcome(std::shared_ptr<Outcome> outcome, HttpOutlet& outlet)
      : outcome_(std::move(outcome)) {
    outcome_->outlet = &outlet;
  }
  ~AwaitedOutcome() override { outcome_->outlet = nullptr; }

 private:
  std::shared_ptr<Outcome> outcome_;
};

HttpResponse ResponseTo(Context& context, const embedded::Verdict& verdict,
                        const Presentation& presentation, const Value& kind) {
  if (!verdict.answer) return ResponseFor(verdict.answer.error());
  const Value& answer = *verdict.answer;
  // A Status and a Scale have only the one shape.
  const Value shown =
      answer["kind"] == kind ? presentation.One(answer, context.executor.Now()) : answer;
  return context.encoder.Response(verdict.created ? 201 : 200, shown, presentation.encoding());
}

HttpReply Submit(Context& context, Inquiry& inquiry, Submission submission,
                 Presentation presentation) {
  const auto outcome = std::make_shared<Outcome>();
  const Value kind = submission.request.resource->kind;
  context.server.Submit(std::move(submission),
                        [&context, outcome, kind, headers = std::move(inquiry.reply_headers),
                         presentation = std::move(presentation)](const embedded::Verdict& verdict) {
                          HttpResponse response = ResponseTo(context, verdict, presentation, kind);
                          response.headers.append_range(headers);
                          AddWarnings(verdict.warnings, response.headers);
                          if (outcome->outlet != nullptr)
                            return outcome->outlet->Respond(std::move(response));
                          outcome->response = std::move(response);
                        });
  if (outcome->response) return *std::move(outcome->response);
  return HttpFeed::Start(
      [outcome](HttpOutlet& outlet) { return std::make_unique<AwaitedOutcome>(outcome, outlet); });
}

ApiResult<void> ReadBody(const Inquiry& inquiry, const Kind& kind, const Offer& offer,
                         Submission& submission) {
  // What etcd takes. The API server itself takes twice as much.
  constexpr size_t kLargestObject = 3 << 19;
  Request& request = submission.request;
  if (request.verb == Request::Verb::kDelete) {
    KSTAGE_ASSIGN(const Value given, inquiry.http.body.empty()
                                         ? Value()
                                         : BodyIn(inquiry.http, {"v1", "DeleteOptions"}));
    KSTAGE_ASSIGN(request.body, DeleteOptionsOf(inquiry.info, given));
    return {};
  }
  if (request.verb == Request::Verb::kPatch) {
    KSTAGE_TRY(ReadPatch(inquiry.http, request));
  } else if (offer.kind.kind != kind.resource.kind) {
    KSTAGE_ASSIGN(request.body, BodyIn(inquiry.http, offer.kind));
  } else {
    KSTAGE_ASSIGN(request.body, ObjectIn(inquiry.http, kind.builtin ? kind.type : nullptr));
    if (!kind.builtin && request.body["kind"].str().empty())
      return embedded::BadRequest("Object 'Kind' is missing");
  }
  if (inquiry.http.body.size() > kLargestObject && ToJson(request.body).size() > kLargestObject)
    return embedded::ServerError("etcdserver: request is too large");
  return ReadWriteOptions(inquiry.info, inquiry.http.headers, submission);
}

ApiResult<Submission> SubmissionOf(const Inquiry& inquiry, const Kind& kind, const Offer& offer) {
  using enum Request::Verb;
  const RequestInfo& info = inquiry.info;
  Submission submission{.request = {.resource = kind.shared_resource,
                                    .ns = kind.resource.namespaced ? info.ns : "",
                                    .name = info.name,
                                    .subresource = info.subresource,
                                    .keep_managed_fields = true},
                        .user = inquiry.user};
  if (info.verb == "get") return submission;
  Request::Verb& verb = submission.request.verb = kDelete;
  if (info.verb == "create") verb = kCreate;
  if (info.verb == "update") verb = kUpdate;
  if (info.verb == "patch") verb = kPatch;
  KSTAGE_TRY(ReadBody(inquiry, kind, offer, submission));
  return submission;
}

ApiResult<HttpReply> ServeMany(Context& context, Inquiry& inquiry, const Kind& kind,
                               const Offer& offer, Presentation presentation) {
  const RequestInfo& info = inquiry.info;
  KSTAGE_ASSIGN(ListOptions options, ListOptions::Of(info));
  // A watch from a version that is yet to come just waits.
  if (info.verb != "watch" || options.initial_events)
    KSTAGE_TRY(CheckReached(context.store, options.version));
  Query query{kind.shared_resource, info.in_namespace ? info.ns : "", options.label_selector,
              options.field_selector};
  if (info.verb == "watch" && presentation.encoding() == Encoding::kYaml)
    return embedded::Refuse(406, "NotAcceptable", "a watch cannot be had in YAML");
  Selection selection{std::move(query), std::move(options), std::move(presentation),
                      std::move(inquiry.reply_headers)};
  if (info.verb == "watch") return WatchFeed(context, std::move(selection));
  if (info.verb == "list") return ListFeed(context, std::move(selection));
  KSTAGE_ASSIGN(Submission deletion, SubmissionOf(inquiry, kind, offer));
  return ListFeed(context, std::move(selection), std::move(deletion));
}

void WarnIfDeprecated(const Kind& kind, HttpHeaders& headers) {
  if (!kind.version["deprecated"].boolean()) return;
  const Value& own = kind.version["deprecationWarning"];
  const std::string warning =
      own.is_null() ? kind.resource.ref().ToString() + " is deprecated" : std::string(own.str());
  AddWarnings({&warning, 1}, headers);
}

}  // namespace

const Kind* FindKind(const embedded::Store& store, std::string_view api_version,
                     std::string_view plural) {
  const auto& kinds = store.catalog().kinds();
  for (auto kind = kinds.lower_bound({std::string(api_version), ""});
       kind != kinds.end() && kind->first.api_version == api_version; ++kind) {
    if (kind->second.resource.plural == plural) return store.Find(kind->first);
  }
  return nullptr;
}

ApiResult<HttpReply> ServeResource(Context& context, Inquiry& inquiry, const Kind& kind) {
  const RequestInfo& info = inquiry.info;
  const bool lacks_namespace = kind.resource.namespaced && !info.in_namespace;
  const std::optional<Offer> offer = OfferOf(kind, info.subresource);
  if (!offer || (info.in_namespace && !kind.resource.namespaced) ||
      (lacks_namespace && !info.name.empty()))
    return NoSuchResource();
  const bool reads_many = info.verb == "list" || info.verb == "watch";
  const bool about_many = reads_many || info.verb == "deletecollection";
  const bool needs_name = info.verb != "create" || !info.subresource.empty();
  if (!std::ranges::contains(offer->verbs, info.verb) || (lacks_namespace && !reads_many) ||
      (!about_many && info.name.empty() == needs_name)) {
    return WrongMethod();
  }
  if (info.name.contains('/') || info.name.contains('%') || info.name == "." || info.name == "..")
    return embedded::BadRequest(fmt::format("{:?} cannot be a name", info.name));
  WarnIfDeprecated(kind, inquiry.reply_headers);
  KSTAGE_ASSIGN(Presentation presentation, Presentation::For(info, inquiry.http.headers, kind));
  if (about_many) return ServeMany(context, inquiry, kind, *offer, std::move(presentation));
  if (info.verb == "get") {
    KSTAGE_ASSIGN(const uint64_t version, VersionWantedBy(info));
    KSTAGE_TRY(CheckReached(context.store, version));
  }
  KSTAGE_ASSIGN(Submission submission, SubmissionOf(inquiry, kind, *offer));
  return Submit(context, inquiry, std::move(submission), std::move(presentation));
}

}  // namespace kstage::apiserver
