
#include "lang/gotemplate/library.h"
#include "lang/gotemplate/print.h"

namespace kstage::gotemplate {
namespace {

using enum Function::Traits;
constexpr unsigned kChanges = Function::kChangesDicts;

Datum Stored(const Datum& value) { return value.is_absent() ? Datum::Nil() : value; }

Datum MakeDict(const Args& a) {
  const Datum dict = a.context.NewDict();
  for (size_t i = 0; i < a.size(); i += 2) {
    const Datum key = a[i].is_string() ? a[i] : a.String(ToText(a[i], a.context));
    a.context.Put(dict, key.str(), i + 1 < a.size() ? Stored(a[i + 1]) : Datum::View(""));
  }
  return dict;
}

Datum Set(const Args& a) {
  if (a[0].dict() == nullptr) return a.context.Fail("the dict is missing");
  a.context.Put(a[0], a[1].str(), Stored(a[2]));
  return a[0];
}

Datum Unset(const Args& a) {
  if (a[0].dict() == nullptr) return a.context.NewDict();
  a[0].dict()->erase(a[1].str());
  return a[0];
}

Datum Pluck(const Args& a) {
  std::vector<Datum> values;
  for (const Datum& dict : a.all.subspan(1)) {
    if (const auto value = dict.Find(a[0].str())) values.push_back(*value);
  }
  return a.context.List(values);
}

Datum Keys(const Args& a) {
  std::vector<std::string_view> keys;
  for (const Datum& dict : a.all) {
    for (const auto& [key, value] : dict.Entries()) keys.push_back(key);
  }
  return a.context.Strings(keys);
}

Datum Values(const Args& a) {
  std::vector<Datum> values;
  for (const auto& [key, value] : a[0].Entries()) values.push_back(value);
  return a.context.List(values);
}

Datum Pick(const Args& a) {
  const Datum dict = a.context.NewDict();
  for (const Datum& key : a.all.subspan(1)) {
    if (const auto value = a[0].Find(key.str())) a.context.Put(dict, key.str(), *value);
  }
  return dict;
}

Datum Omit(const Args& a) {
  const Datum dict = a.context.NewDict();
  for (const auto& [key, value] : a[0].Entries()) a.context.Put(dict, key, value);
  for (const Datum& key : a.all.subspan(1)) dict.dict()->erase(key.str());
  return dict;
}

Datum Dig(const Args& a) {
  Datum value = a.all.back();
  for (const Datum& key : a.all.first(a.size() - 2)) {
    if (!value.is_dict()) return a.context.Fail("expected a dict, but got {}", value.type_name());
    if (!key.is_string()) return a.context.Fail("a key must be a string, not {}", key.type_name());
    const std::optional<Datum> inner = value.Find(key.str());
    if (!inner) return a[a.size() - 2];
    value = *inner;
  }
  return value;
}

// Without `overwrite`, only what is empty or absent gives way.
void MergeInto(const Datum& target, const Datum& source, bool overwrite, Context& context) {
  const Context::Level level(context);
  if (!level || !context.Spend(source.size())) return;
  for (const auto& [key, value] : source.Entries()) {
    const Datum present = target.Find(key).value_or(Datum());
    if (present.dict() != nullptr && value.is_dict()) {
      MergeInto(present, value, overwrite, context);
    } else if (overwrite || (!present.truth() && !value.is_absent())) {
      context.Put(target, key, value);
    }
  }
}

template <bool kOverwrite>
Datum Merge(const Args& a) {
  const Datum target = a[0].dict() != nullptr ? a[0] : a.context.NewDict();
  for (const Datum& source : a.all.subspan(1)) MergeInto(target, source, kOverwrite, a.context);
  return target;
}

constexpr Function kDictFunctions[] = {
    {"dict", "a*", MakeDict, kCheap},
    {"get", "ds", [](const Args& a) { return a[0].Find(a[1].str()).value_or(Datum::View("")); },
     kCheap},
    {"set", "dsa", Set, kChanges | kCheap},
    {"unset", "ds", Unset, kChanges | kCheap},
    {"hasKey", "ds", [](const Args& a) { return Datum::Bool(a[0].Find(a[1].str()).has_value()); },
     kCheap},
    {"pluck", "sd*", Pluck, kCheap},
    {"keys", "d*", Keys},
    {"values", "d", Values},
    {"pick", "ds*", Pick},
    {"omit", "ds*", Omit},
    {"dig", "aaaa*", Dig, kCheap},
    {"merge", "dd*", Merge<false>, kChanges | Function::kMust},
    {"mergeOverwrite", "dd*", Merge<true>, kChanges | Function::kMust},
};

}  // namespace

FunctionTable DictFunctions() { return kDictFunctions; }

}  // namespace kstage::gotemplate
