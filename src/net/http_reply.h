#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <variant>

#include "net/http_message.h"

// The ways in which a server's handler can answer.

namespace kstage {

class ByteStream;

// Where a response goes that comes later, or in pieces. After its end, calls do nothing.
class HttpOutlet {
 public:
  virtual ~HttpOutlet() = default;

  // Either this one call, or Begin, any number of Writes, and End.
  virtual void Respond(HttpResponse response) = 0;
  virtual void Begin(int status, const HttpHeaders& headers) = 0;
  virtual void Write(std::string_view bytes) = 0;
  virtual void End() = 0;
  // Ends it in a way that the client takes for a failure.
  virtual void Abort() = 0;
  // Whether the client is behind with reading.
  virtual bool congested() const = 0;
};

// What writes to an outlet. It is destroyed when the client goes, or soon after the response ends,
// but never inside a call of its own.
class HttpFeed {
 public:
  // The outlet outlives the feed.
  using Start = std::move_only_function<std::unique_ptr<HttpFeed>(HttpOutlet&)>;

  HttpFeed() = default;
  HttpFeed(const HttpFeed&) = delete;
  HttpFeed& operator=(const HttpFeed&) = delete;
  virtual ~HttpFeed() = default;

  // The outlet has room again. It may also be called for no reason.
  virtual void OnRoom() {}
};

// What takes over an HTTP/1.1 connection to speak another protocol.
class HttpSession {
 public:
  // The session must listen to the stream, which outlives it. Soon after it calls `done`, it is
  // destroyed, and the connection is closed once what it wrote has left.
  using Start = std::move_only_function<std::unique_ptr<HttpSession>(ByteStream&,
                                                                     std::function<void()> done)>;

  HttpSession() = default;
  HttpSession(const HttpSession&) = delete;
  HttpSession& operator=(const HttpSession&) = delete;
  virtual ~HttpSession() = default;
};

using HttpReply = std::variant<HttpResponse, HttpFeed::Start, HttpSession::Start>;

}  // namespace kstage
