#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "apiserver/request_info.h"
#include "cluster/embedded/submission.h"
#include "net/http_message.h"

// The query parameters of requests, checked as the API server checks them.
namespace kstage::apiserver {

struct ListOptions {
  static ApiResult<ListOptions> Of(const RequestInfo& info);

  std::string label_selector;
  std::string field_selector;
  int limit = 0;
  std::string continue_token;
  // 0 if any will do.
  uint64_t version = 0;
  // Whether the list must be of that version, and of no later one.
  bool exact = false;
  // The rest is for watches.
  std::optional<Duration> timeout;
  bool bookmarks = false;
  // Whether it starts with an event for each object, and whether a bookmark then follows those.
  bool initial_events = false;
  bool marks_initial_events = false;
};

// The `resourceVersion` of a read; 0 if any will do.
ApiResult<uint64_t> VersionWantedBy(const RequestInfo& info);

// Fills in what the query of a create, an update or a patch says. The patch type must be set.
ApiResult<void> ReadWriteOptions(const RequestInfo& info, const HttpHeaders& headers,
                                 embedded::Submission& submission);

// A delete has its options in the body, or else in the query.
ApiResult<Value> DeleteOptionsOf(const RequestInfo& info, const Value& body);

}  // namespace kstage::apiserver
