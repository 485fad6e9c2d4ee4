#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace kstage {

// Names are in lower case.
using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

// The first value under a name; empty if there is none.
std::string_view FindHeader(const HttpHeaders& headers, std::string_view name);

// Senders add the host and the length of the body themselves.
struct HttpRequest {
  std::string method = "GET";
  std::string target;  // The path and query, escaped.
  HttpHeaders headers;
  std::string body;

  // The target without its query.
  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
};

struct HttpResponse {
  int status = 200;
  HttpHeaders headers;
  std::string body;

  static HttpResponse Text(int status, std::string body,
                           std::string content_type = "text/plain; charset=utf-8") {
    return {status, {{"content-type", std::move(content_type)}}, std::move(body)};
  }
  bool ok() const { return status >= 200 && status < 300; }
};

// Fails if a header would not arrive as it is. The error does not repeat the value.
Result<> CheckHeaders(const HttpHeaders& headers);

// Lines of HTTP/1.1.
void AppendHeaders(const HttpHeaders& headers, std::string& out);

// The value of an authorization header for "user:password".
std::string BasicAuthorization(std::string_view credentials);

}  // namespace kstage
