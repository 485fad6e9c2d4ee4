#include "lang/gotemplate/datum.h"

namespace kstage::gotemplate {

Datum Datum::Borrow(const Value& value) {
  if (value.is_string()) return View(value.str());
  if (value.is_null()) return Nil();
  if (value.is_bool()) return Bool(value.boolean());
  const Kind kind = value.is_object()  ? Kind::kDict
                    : value.is_array() ? Kind::kList
                                       : Kind::kNumber;
  Datum datum(kind, {.json = &value}, value.size());
  datum.borrowed_ = true;
  return datum;
}

Datum Datum::Version(std::string_view text) {
  Datum datum = View(text);
  datum.kind_ = Kind::kVersion;
  return datum;
}

std::string_view Datum::type_name() const {
  constexpr std::string_view kOfKind[] = {"<nil>",     "<nil>",           "bool",
                                          "int",       "float64",         "json.Number",
                                          "string",    "[]interface {}",  "map[string]interface {}",
                                          "time.Time", "*semver.Version", ""};
  constexpr std::string_view kOfFlavor[] = {"",
                                            "int64",
                                            "uint8",
                                            "time.Duration",
                                            "time.Month",
                                            "time.Weekday",
                                            "[]string",
                                            "[]int",
                                            "[][]interface {}",
                                            "[]interface {}"};
  if (flavor_ == Flavor::kPlain) return kOfKind[std::to_underlying(kind_)];
  return is_dict() ? "map[string]string" : kOfFlavor[std::to_underlying(flavor_)];
}

bool Datum::truth() const {
  switch (kind_) {
    case Kind::kBool:
    case Kind::kInt:
      return word_.integer != 0;
    case Kind::kFloat:
      return word_.real != 0;
    case Kind::kString:
      return size_ != 0;
    case Kind::kList:
    case Kind::kDict:
      return size() != 0;
    default:
      return !is_absent();
  }
}

int64_t Datum::integer() const {
  if (is(Kind::kNumber)) return word_.json->integer();
  return is(Kind::kInt) ? word_.integer : 0;
}

double Datum::number() const {
  if (is(Kind::kNumber)) return word_.json->number();
  return is(Kind::kFloat) ? word_.real : static_cast<double>(integer());
}

size_t Datum::size() const {
  if (dict() != nullptr) return word_.dict->size();
  return is_list() || is_dict() ? size_ : 0;
}

std::vector<Datum> Datum::Items() const {
  std::vector<Datum> items(is_list() ? size_ : 0);
  for (size_t i = 0; i < items.size(); ++i) items[i] = item(i);
  return items;
}

std::vector<Datum::Entry> Datum::Entries() const {
  if (dict() != nullptr) return {word_.dict->begin(), word_.dict->end()};
  std::vector<Entry> entries;
  if (!is_dict()) return entries;
  entries.reserve(size_);
  for (const auto& [key, value] : word_.json->members()) entries.emplace_back(key, Borrow(value));
  return entries;
}

std::optional<Datum> Datum::Find(std::string_view key) const {
  if (dict() != nullptr) {
    const auto found = word_.dict->find(key);
    if (found != word_.dict->end()) return found->second;
  } else if (const Value* found = is_dict() ? word_.json->Find(key) : nullptr) {
    return Borrow(*found);
  }
  return std::nullopt;
}

}  // namespace kstage::gotemplate
