#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "net/byte_stream.h"
#include "net/http_message.h"

namespace kstage {

// Reads one HTTP/1.1 message from a stream, as it arrives. The head may take up to 64 KiB;
// bounding the body is the caller's job.
class Http1Parser {
 public:
  enum class Kind { kRequest, kResponse, kResponseWithoutBody };

  struct Message {
    std::string method;
    std::string target;
    int status = 0;
    HttpHeaders headers;
    std::string body;  // Decoded. The caller may take what has arrived so far.
  };

  explicit Http1Parser(Kind kind);
  ~Http1Parser();

  // Consumes what belongs to the message. Fails on bad syntax, or if the stream ends too early.
  Result<> Read(ByteStream& stream);

  bool started() const;
  bool has_head() const;
  bool complete() const;
  // Whether another message may follow. Requires has_head().
  bool keep_alive() const;
  Message& message() { return message_; }

  class Grammar;

 private:
  Message message_;
  std::unique_ptr<Grammar> grammar_;
};

}  // namespace kstage
