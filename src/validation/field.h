#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "value/value.h"

namespace kstage::validation {

// One cause of a 422.
struct FieldError {
  std::string field;   // As in "spec.containers[0].name".
  std::string reason;  // As in "FieldValueRequired".
  std::string message;
};
using FieldErrors = std::vector<FieldError>;

// "field: message", or several of those in brackets.
std::string Describe(const FieldErrors& errors);

// A kind of text, such as a DNS label.
struct Syntax {
  bool (*holds)(std::string_view text);
  std::string_view description;  // Follows "must be".
};
extern const Syntax kDnsLabel;
extern const Syntax kDnsSubdomain;
extern const Syntax kServiceName;
extern const Syntax kPathSegment;
extern const Syntax kQualifiedName;
extern const Syntax kLabelValue;
extern const Syntax kPortName;
extern const Syntax kFileKey;
extern const Syntax kIpAddress;
extern const Syntax kCidr;
extern const Syntax kDomainPath;
// In the syntax of RE2. The pattern must be valid, and has no anchors but its own.
bool Matches(std::string_view text, std::string_view pattern);

// A place in an object, which may be empty, and the list that its faults go to.
class Field {
 public:
  using Words = std::initializer_list<std::string_view>;

  Field(Value value, std::string path, FieldErrors& errors);
  Field(const Field&);
  ~Field();

  Field operator[](std::string_view key) const;
  // The same for an entry of a map, whose path has brackets.
  Field Entry(std::string_view key) const;
  std::vector<Field> items() const;
  // The API server does not always report a fault at its true place.
  Field Holding(const Value& other) const;
  Field Called(std::string_view other_path) const;

  const Value& value() const { return value_; }
  const std::string& path() const { return path_; }
  std::string_view str() const { return value_.str(); }
  int64_t integer() const { return value_.integer(); }
  bool is_set() const { return !value_.is_null(); }
  bool is_true() const { return value_.boolean(); }
  // Neither null, nor an empty text, list or map.
  bool is_filled() const;
  bool IsAmong(Words words) const;
  // How many faults the whole object has so far.
  size_t faults() const { return errors_->size(); }

  // Each reports a fault.
  void Required(std::string_view detail = "") const;
  void Invalid(std::string_view detail) const;
  void Forbidden(std::string_view detail) const;
  void Duplicate() const;
  void NotFound() const;
  void TooLong(int64_t most) const;
  void TooMany(int64_t most) const;
  void Unsupported(std::span<const Value> supported) const;
  void WrongType(std::string_view detail) const;
  void Report(std::string_view reason, std::string message) const;

  // Each checks, and says whether all is well.
  bool Needed() const;
  bool Is(const Syntax& syntax) const;
  bool IsNeeded(const Syntax& syntax) const { return Needed() && Is(syntax); }
  bool IsOneOf(Words words) const;
  bool IsNeededOneOf(Words words) const { return Needed() && IsOneOf(words); }
  bool Keeps(const Value& before) const;
  // Adds it to `seen`.
  bool IsNewIn(std::vector<Value>& seen) const;
  // These pass a field that is not set.
  bool MayBe(const Syntax& syntax) const { return !is_filled() || Is(syntax); }
  bool MayBeOneOf(Words words) const { return !is_filled() || IsOneOf(words); }
  // Unlike those, these take an empty text for a value.
  bool IfSetIs(const Syntax& syntax) const { return !is_set() || Is(syntax); }
  bool IfSetIsOneOf(Words words) const { return !is_set() || IsOneOf(words); }
  // Of a list or a map, in items; of a text, in bytes.
  bool HasAtMost(size_t most) const;
  bool AtLeast(int64_t low) const;
  bool Between(int64_t low, int64_t high) const;
  void NotAllowed(std::string_view detail) const;

 private:
  Value value_;
  std::string path_;
  FieldErrors* errors_;
};

}  // namespace kstage::validation
