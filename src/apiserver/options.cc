#include "apiserver/options.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <vector>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/refusal.h"
#include "validation/field.h"

namespace kstage::apiserver {
namespace {

using embedded::BadRequest;

constexpr size_t kLongestManager = 128;

// Null if it is not given.
ApiResult<Value> NumberIn(const RequestInfo& info, std::string_view name) {
  const std::string_view text = info.target.First(name);
  int64_t number = 0;
  if (text.empty()) return Value();
  if (absl::SimpleAtoi(text, &number)) return number;
  return BadRequest(fmt::format("{}: {:?} is not a number", name, text));
}

Value TextsIn(const RequestInfo& info, std::string_view name) {
  return Value::Array(std::vector<Value>(std::from_range, info.target.All(name)));
}

// Collects the faults of one kind of options.
class OptionCheck {
 public:
  explicit OptionCheck(const RequestInfo& info) : info_(info) {}

  validation::Field operator[](const char* name) {
    return {info_.target.First(name), name, errors_};
  }

  void DryRun(const Value& given) {
    if (std::ranges::any_of(given.items(), [](const Value& item) { return item != "All"; }))
      (*this)["dryRun"].Holding(given).Unsupported(std::vector<Value>{"All"});
  }

  ApiResult<void> Outcome(std::string kind) const {
    if (errors_.empty()) return {};
    return embedded::Invalid({"meta.k8s.io/v1", std::move(kind)}, "", errors_);
  }

 private:
  const RequestInfo& info_;
  validation::FieldErrors errors_;
};

ApiResult<void> CheckVersionMatch(const RequestInfo& info, bool says_initial_events) {
  OptionCheck check(info);
  const validation::Field match = check["resourceVersionMatch"];
  const bool continues = check["continue"].is_filled();
  if (info.verb == "watch") {
    if (says_initial_events && match.str() != "NotOlderThan")
      match.Forbidden("sendInitialEvents requires setting resourceVersionMatch to NotOlderThan");
    if (match.is_filled() && !says_initial_events)
      match.Forbidden("a watch takes it only with sendInitialEvents");
    match.MayBeOneOf({"NotOlderThan"});
    if (match.is_filled() && continues) match.Forbidden("it cannot go with continue");
    return check.Outcome("ListOptions");
  }
  const validation::Field version = check["resourceVersion"];
  if (match.is_filled() && !version.is_filled()) match.Forbidden("it needs a resourceVersion");
  if (match.is_filled() && continues) match.Forbidden("it cannot go with continue");
  match.MayBeOneOf({"Exact", "NotOlderThan", ""});
  if (match.str() == "Exact" && version.str() == "0")
    match.Forbidden("the version \"0\" is never exact");
  if (says_initial_events) check["sendInitialEvents"].Forbidden("a list does not take it");
  return check.Outcome("ListOptions");
}

}  // namespace

ApiResult<uint64_t> VersionWantedBy(const RequestInfo& info) {
  const std::string_view text = info.target.First("resourceVersion");
  uint64_t version = 0;
  if (text.empty() || absl::SimpleAtoi(text, &version)) return version;
  return BadRequest(fmt::format("invalid resource version: {:?}", text));
}

ApiResult<ListOptions> ListOptions::Of(const RequestInfo& info) {
  const RequestTarget& target = info.target;
  ListOptions options{.label_selector = std::string(target.First("labelSelector")),
                      .field_selector = std::string(target.First("fieldSelector")),
                      .continue_token = std::string(target.First("continue")),
                      .bookmarks = info.flag("allowWatchBookmarks")};
  if (!info.name.empty()) options.field_selector = "metadata.name=" + info.name;
  KSTAGE_ASSIGN(const Value limit, NumberIn(info, "limit"));
  KSTAGE_ASSIGN(const Value timeout, NumberIn(info, "timeoutSeconds"));
  const bool says_initial_events = !target.All("sendInitialEvents").empty();
  KSTAGE_TRY(CheckVersionMatch(info, says_initial_events));
  KSTAGE_ASSIGN(options.version, VersionWantedBy(info));
  if (options.version != 0 && !options.continue_token.empty())
    return BadRequest("specifying resource version is not allowed when using continue");

  // From its cache, a real server answers with everything.
  const bool from_cache = target.First("resourceVersion") == "0" && options.continue_token.empty();
  if (!from_cache && info.verb != "watch")
    options.limit = std::clamp<int64_t>(limit.integer(), 0, INT32_MAX);
  const std::string_view match = target.First("resourceVersionMatch");
  options.exact = match == "Exact" || (match.empty() && options.limit > 0);
  if (timeout.integer() > 0) options.timeout = 1s * std::min<int64_t>(timeout.integer(), INT32_MAX);
  options.initial_events =
      says_initial_events ? info.flag("sendInitialEvents") : options.version == 0;
  options.marks_initial_events = says_initial_events && options.initial_events && options.bookmarks;
  return options;
}

ApiResult<void> ReadWriteOptions(const RequestInfo& info, const HttpHeaders& headers,
                                 embedded::Submission& submission) {
  using enum embedded::Submission::UnknownFields;
  Request& request = submission.request;
  OptionCheck check(info);
  const bool patches = request.verb == Request::Verb::kPatch;
  const validation::Field manager = check["fieldManager"];
  if (patches && request.patch_type == PatchType::kApply) {
    if (!manager.is_filled()) manager.Required("is required for apply patch");
  } else if (patches && !info.target.All("force").empty()) {
    check["force"].Forbidden("may not be specified for non-apply patch");
  }
  if (manager.str().size() > kLongestManager) manager.TooLong(kLongestManager);
  const Value dry_run = TextsIn(info, "dryRun");
  check.DryRun(dry_run);
  const validation::Field strictness = check["fieldValidation"];
  strictness.IsOneOf({"", "Ignore", "Strict", "Warn"});
  KSTAGE_TRY(check.Outcome(patches                 ? "PatchOptions"
                           : info.verb == "create" ? "CreateOptions"
                                                   : "UpdateOptions"));

  const std::string_view agent = FindHeader(headers, "user-agent");
  request.field_manager = manager.is_filled()
                              ? manager.str()
                              : agent.substr(0, std::min(agent.find('/'), kLongestManager));
  if (request.field_manager.empty()) request.field_manager = "unknown";
  for (const char* name : {"fieldManager", "fieldValidation"}) {
    if (check[name].is_filled())
      submission.options = submission.options.With(name, check[name].value());
  }
  request.force = info.flag("force");
  submission.dry_run = !dry_run.empty();
  submission.unknown_fields = kWarn;
  if (strictness.str() == "Ignore") submission.unknown_fields = kIgnore;
  if (strictness.str() == "Strict") submission.unknown_fields = kRefuse;
  return {};
}

ApiResult<Value> DeleteOptionsOf(const RequestInfo& info, const Value& body) {
  Value options = body;
  if (body.is_null()) {
    KSTAGE_ASSIGN(const Value grace, NumberIn(info, "gracePeriodSeconds"));
    const Value orphans = TextsIn(info, "orphanDependents");
    options = embedded::WithDefaults(
        {}, {{"dryRun", TextsIn(info, "dryRun")},
             {"gracePeriodSeconds", grace},
             {"orphanDependents", orphans.empty() ? Value() : info.flag("orphanDependents")},
             {"propagationPolicy", TextsIn(info, "propagationPolicy").at(0)}});
    if (options["dryRun"].empty()) options = options.Without("dryRun");
  }
  OptionCheck check(info);
  const validation::Field policy = check["propagationPolicy"].Holding(options["propagationPolicy"]);
  if (policy.is_set() && options.has("orphanDependents"))
    policy.Invalid("it cannot go with orphanDependents");
  if (policy.is_set()) policy.IsOneOf({"Foreground", "Background", "Orphan"});
  check.DryRun(options["dryRun"]);
  KSTAGE_TRY(check.Outcome("DeleteOptions"));
  return options;
}

}  // namespace kstage::apiserver
