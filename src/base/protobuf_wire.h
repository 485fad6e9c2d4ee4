#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Protobuf's wire format, without any schema.

namespace kstage::wire {

struct Field {
  enum Type { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

  uint64_t tag = 0;
  Type type = kVarint;
  uint64_t number = 0;     // Of a varint.
  std::string_view bytes;  // Of any other type.
};

// Reads the fields of one message in turn. It borrows from the bytes.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  // Nothing at the end, or at a fault.
  std::optional<Field> Next();
  bool failed() const { return failed_; }

 private:
  uint64_t TakeVarint();

  std::string_view rest_;
  bool failed_ = false;
};

void AppendVarint(uint64_t number, std::string& out);
void AppendNumber(int tag, uint64_t number, std::string& out);
void AppendBytes(int tag, std::string_view bytes, std::string& out);
// All of such a field but its bytes, which the caller has yet to add.
void AppendHead(int tag, size_t size, std::string& out);

// For a field whose size is not known yet: Open, append its bytes, and Close with Open's result.
size_t Open(int tag, std::string& out);
void Close(size_t start, std::string& out);

}  // namespace kstage::wire
