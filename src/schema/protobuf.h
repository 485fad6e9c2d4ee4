#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <string_view>

#include "base/result.h"
#include "kube/kind.h"
#include "schema/message_table.h"
#include "value/value.h"

// The built-in kinds in Kubernetes' protobuf encoding, straight to and from the value.

namespace kstage::schema {

// What a request or a reply wraps its object in. It borrows from the bytes.
struct Envelope {
  static Result<Envelope> Open(std::string_view bytes);
  // All that goes before a message of this size.
  static std::string Head(std::string_view api_version, std::string_view kind, size_t size);

  KindRef kind;
  std::string_view message;
};

// The object as JSON would have it, without apiVersion and kind, and not yet normal. Field numbers
// that the table lacks are skipped.
Result<Value> DecodeMessage(std::string_view bytes, const Message& message);

// Remembers the bytes of large parts that many objects share, such as a pod's containers.
class MessageEncoder {
 public:
  // The object must be normal.
  void Append(const Value& object, const Message& message, std::string& out);

 private:
  void AppendField(const Value& value, const MessageField& field, std::string& out);
  void AppendItem(int number, const Value& value, const MessageField& field, const Type& type,
                  std::string& out);
  void AppendContents(const Value& value, const MessageField& field, std::string& out);
  void AppendRemembered(const Value& value, const MessageField& field, std::string& out);

  absl::flat_hash_map<std::pair<Value, const Message*>, std::string> remembered_;
  size_t remembered_size_ = 0;
};

}  // namespace kstage::schema
