#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <string_view>
#include <utility>

#include "apiserver/media.h"
#include "schema/protobuf.h"

namespace kstage::apiserver {

// Turns objects into the bytes of replies.
class Encoder {
 public:
  // A whole document. The latest ones are remembered, so that the reply to a write and the events
  // of all its watchers cost one encoding. The bytes are valid until the next call.
  std::string_view Document(const Value& object, Encoding encoding);
  // As an item of a list, in JSON or protobuf. `bare` leaves out apiVersion and kind.
  void AppendItem(const Value& object, Encoding encoding, bool bare, std::string& out);
  // `type` is as in "ADDED".
  void AppendEvent(std::string_view type, const Value& object, Encoding encoding, std::string& out);

  HttpResponse Response(int status, const Value& object, Encoding encoding) {
    return HttpResponse::Text(status, std::string(Document(object, encoding)),
                              std::string(MediaType(encoding)));
  }

 private:
  void AppendMessage(const Value& object, std::string& out);

  schema::MessageEncoder messages_;
  absl::flat_hash_map<std::pair<Value, Value>, const schema::Message*> by_kind_;
  absl::flat_hash_map<std::pair<Value, Encoding>, std::string> recent_;
  size_t recent_size_ = 0;
  std::string scratch_;
};

// How a built-in kind, or an object that has only metadata, is laid out in protobuf.
const schema::Message& MessageFor(const KindRef& kind);

Value StatusOf(const ApiError& error);
// In JSON, which every client can read.
HttpResponse ResponseFor(const ApiError& error);
HttpResponse JsonResponse(const Value& document);
void AddWarnings(std::span<const std::string> warnings, HttpHeaders& headers);

}  // namespace kstage::apiserver
