#include "base/protobuf_wire.h"

namespace kstage::wire {

std::optional<Field> Reader::Next() {
  if (rest_.empty() || failed_) return std::nullopt;
  const uint64_t key = TakeVarint();
  Field field{.tag = key >> 3};
  uint64_t size = 0;
  switch (key & 7) {
    case Field::kVarint:
      field.number = TakeVarint();
      break;
    case Field::kBytes:
      size = TakeVarint();
      break;
    case Field::kFixed64:
      size = 8;
      break;
    case Field::kFixed32:
      size = 4;
      break;
    default:
      failed_ = true;
  }
  failed_ |= size > rest_.size();
  if (failed_) return std::nullopt;
  field.type = static_cast<Field::Type>(key & 7);
  field.bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return field;
}

uint64_t Reader::TakeVarint() {
  uint64_t number = 0;
  for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  failed_ = true;
  return 0;
}

void AppendVarint(uint64_t number, std::string& out) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

void AppendNumber(int tag, uint64_t number, std::string& out) {
  AppendVarint(tag << 3 | Field::kVarint, out);
  AppendVarint(number, out);
}

void AppendHead(int tag, size_t size, std::string& out) {
  AppendVarint(tag << 3 | Field::kBytes, out);
  AppendVarint(size, out);
}

void AppendBytes(int tag, std::string_view bytes, std::string& out) {
  AppendHead(tag, bytes.size(), out);
  out += bytes;
}

size_t Open(int tag, std::string& out) {
  AppendHead(tag, 0, out);
  return out.size();
}

void Close(size_t start, std::string& out) {
  const size_t size = out.size() - start;
  if (size < 0x80) {
    out[start - 1] = static_cast<char>(size);
    return;
  }
  std::string length;
  AppendVarint(size, length);
  out.replace(start - 1, 1, length);
}

}  // namespace kstage::wire
