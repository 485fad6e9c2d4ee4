#include "talk.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "real/answers.h"
#include "real/protobuf.h"

namespace kstage::testing {
namespace {

Value BodyOf(const HttpResponse& response) {
  const std::string_view type = FindHeader(response.headers, "content-type");
  if (type == kProtobuf) return FromProtobuf(response.body);
  if (type == "application/yaml") return Yaml(response.body);
  return ParseJson(response.body).value_or(Value(response.body));
}

// The causes as a set: the real server reports some twice, and maps in any order.
Value ComparableFailure(const Value& status) {
  std::set<std::string> causes;
  for (const Value& cause : status["details"]["causes"].items())
    causes.insert(fmt::format("{} {}", cause["field"].str(), cause["reason"].str()));
  return Value::Object({{"code", status["code"]},
                        {"reason", status["reason"]},
                        {"causes", Value::Array(std::vector<Value>(std::from_range, causes))}});
}

// The real server has many warnings about what is merely unwise.
Value WarningsOf(const HttpResponse& response) {
  Value warnings = Value::Array();
  for (const auto& [name, text] : response.headers) {
    if (name == "warning" && (text.contains("unknown field") || text.contains("test:")))
      warnings = warnings.Appended(text);
  }
  return warnings;
}

Value WithoutLuck(const Value& value) {
  std::vector<Value> parts;
  for (const Value& item : value.items()) parts.push_back(WithoutLuck(item));
  if (value.is_array()) return Value::Array(parts);
  // The manual lists these two as left out.
  Value object = value.is_object() ? value.Without("remainingItemCount")
                                         .Without("authentication.kubernetes.io/credential-id")
                                   : value;
  if (value["extra"].size() == 1 && WithoutLuck(value["extra"]).empty())
    object = object.Without("extra");
  for (const auto& [key, member] : value.members()) {
    if (key == "managedFields") {
      // They are in order of time, to the second.
      parts.assign_range(member.items());
      std::ranges::sort(parts, {}, [](const Value& entry) {
        return ToJson(entry.Without("time").Without("fieldsV1"));
      });
      object = object.With(key, Value::Array(parts));
    } else if (key == "resourceVersion" || key == "continue" || key == "token" ||
               ((key == "nodePort" || key == "healthCheckNodePort") && member.integer() >= 30086) ||
               (key == "name" && value.has("generateName"))) {
      object = object.With(key, "GIVEN");
    } else if (object.has(key)) {
      object = object.With(key, WithoutLuck(member));
    }
  }
  // The first addresses of the range are kept for those who ask for one. A dry run gets the very
  // first.
  const std::string_view text = value.str();
  const bool drawn =
      text.starts_with("10.") && !text.starts_with("10.96.0.") && !text.starts_with("10.1.");
  return drawn || text == "10.96.0.0" ? "ADDRESS" : object;
}

}  // namespace

Value Comparable(const Value& object) {
  return object["status"] == "Failure" ? ComparableFailure(object) : Scrub(WithoutLuck(object));
}

Talk::Talk(EventLoop& loop, ClientConfig config, std::string ns)
    : loop_(loop), config_(std::move(config)), ns_(std::move(ns)) {
  UseToken("");
}

void Talk::UseToken(std::string_view token) {
  token_ = token;
  const TlsIdentity identity = token.empty() ? config_.credential.identity : TlsIdentity();
  client_ = std::make_unique<HttpClient>(
      loop_, Route{config_.server, Must(TlsContext::ForClient(config_.trust, identity))});
}

HttpRequest Talk::RequestOf(const std::string& line, std::string body, HttpHeaders headers) const {
  const std::pair<std::string, std::string> words = absl::StrSplit(line, ' ');
  if (!token_.empty()) headers.emplace_back("authorization", "Bearer " + token_);
  headers.emplace_back("user-agent", "tester/1.0");
  return {words.first, absl::StrReplaceAll(words.second, {{"NS", ns_}}), std::move(headers),
          std::move(body)};
}

HttpResponse Talk::Raw(const std::string& line, std::string body, HttpHeaders headers) {
  return Must(Await<Result<HttpResponse>>(loop_, [&](const auto& reply) {
    client_->Send(RequestOf(line, std::move(body), std::move(headers)), reply);
  }));
}

HttpResponse Talk::Exchange(const std::string& line, const Payload& body,
                            const HttpHeaders& headers) {
  if (body.value.is_null()) return Raw(line, "", headers);
  const std::string json =
      absl::StrReplaceAll(ToJson(body.value), {{"\"NS\"", ToJson(ns_)}, {":NS:", ":" + ns_ + ":"}});
  const std::string_view type = FindHeader(headers, "content-type");
  if (!type.empty()) return Raw(line, type == kProtobuf ? ToProtobuf(Json(json)) : json, headers);
  HttpHeaders all = headers;
  all.emplace_back("content-type",
                   line.starts_with("PATCH") ? "application/merge-patch+json" : "application/json");
  return Raw(line, json, all);
}

Value Talk::Quietly(const std::string& line, const Payload& body, const HttpHeaders& headers) {
  return BodyOf(Exchange(line, body, headers));
}

Value Talk::operator()(const Line& line, const Payload& body, const HttpHeaders& headers) {
  const HttpResponse response = Exchange(line.text, body, headers);
  Value answer = BodyOf(response);
  entries_.push_back({line.at,
                      fmt::format("{} {}\n  {}", line.text, Abridged(ToJson(body.value), 3000),
                                  answer["message"].str()),
                      Value::Object({{"status", response.status},
                                     {"body", Comparable(answer)},
                                     {"warnings", WarningsOf(response)}})});
  return answer;
}

std::vector<Value> Talk::Watch(const Line& line, size_t count, const HttpHeaders& headers) {
  std::vector<Value> events;
  std::string unread;
  bool ended = false;
  const auto stream = client_->Stream(
      RequestOf(line.text, "", headers), kPatience,
      [&](std::string_view bytes) {
        unread += bytes;
        if (FindHeader(headers, "accept").starts_with(kProtobuf))
          events.append_range(TakeProtobufEvents(unread));
        for (size_t end = 0;
             unread.starts_with('{') && (end = unread.find('\n')) != std::string::npos;
             unread.erase(0, end + 1))
          events.push_back(Json(unread.substr(0, end)));
      },
      [&](const Result<HttpResponse>&) { ended = true; });
  loop_.RunUntil([&] { return ended || events.size() >= count; }, loop_.Now() + kPatience);
  EXPECT_GE(events.size(), count) << line.text;
  events.resize(count);
  for (const Value& event : events)
    entries_.push_back({line.at, line.text, event.With("object", Comparable(event["object"]))});
  return events;
}

void Talk::Note(const Value& fact, std::source_location at) { entries_.push_back({at, "", fact}); }

void Talk::Until(const std::string& line, const Payload& body,
                 const std::function<bool(const Value&)>& passes, const HttpHeaders& headers) {
  const Time deadline = loop_.Now() + kPatience;
  for (Value answer; !passes(answer = Quietly(line, body, headers)); loop_.RunFor(20ms)) {
    if (loop_.Now() > deadline) throw std::runtime_error(line + " still gives " + ToJson(answer));
  }
}

Value Talk::Define(const Payload& spec) {
  const std::string_view group = spec.value["group"].str();
  const std::string_view plural = spec.value["names"]["plural"].str();
  const Value made =
      Quietly("POST /apis/apiextensions.k8s.io/v1/customresourcedefinitions",
              Value::Object({{"spec", spec.value}})
                  .WithPath({"metadata", "name"}, fmt::format("{}.{}", plural, group)));
  if (made["status"] == "Failure") throw std::runtime_error(std::string(made["message"].str()));
  for (const Value& version : spec.value["versions"].items()) {
    Until(fmt::format("GET /apis/{}/{}/{}", group, version["name"].str(), plural), {},
          [](const Value& list) { return list.has("items"); });
  }
  return made;
}

void ExpectSameTalk(const std::function<void(Talk&)>& script) {
  RealCluster& real = RealCluster::Shared();
  const std::string ns = real.NewNamespace();
  InProcessServer server(real.executor(),
                         {.served = true, .collect_garbage = false, .empty_namespaces = false});
  server.AddNamespace(ns);
  Talk theirs(real.executor(), LoadKubeconfig(real.kubeconfig()), ns);
  Talk ours(real.executor(), server.ConfigFor(), ns);
  script(theirs);
  script(ours);
  ASSERT_FALSE(theirs.entries().empty());
  EXPECT_EQ(theirs.entries().size(), ours.entries().size());
  for (size_t i = 0; i < std::min(theirs.entries().size(), ours.entries().size()); ++i) {
    const auto& [at, request, answer] = theirs.entries()[i];
    const std::string& own = ours.entries()[i].request;
    const std::string difference = Differences(answer, ours.entries()[i].answer);
    if (!difference.empty())
      ADD_FAILURE_AT(at.file_name(), at.line())
          << request << own.substr(std::min(own.rfind('\n'), own.size())) << "\n"
          << difference;
  }
}

}  // namespace kstage::testing
