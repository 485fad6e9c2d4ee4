#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "schema/catalog.h"
#include "schema/type.h"

namespace kstage::schema {

// The contents of builtin_kinds.txt and newer_fields.txt, whose lines are:
//   struct NAME [atomic]
//    FIELD TYPE omit|optional|nullable|always [merge=KEY] [keys=A,B] [strategy=A,B] [atomic]
//      [default=JSON]
//   kind APIVERSION KIND PLURAL STRUCT [namespaced] [status] [scale] [short=A,B] [categories=A,B]
//   body APIVERSION KIND STRUCT
// A body is a kind that is sent and never stored, such as Eviction.
// A TYPE is a scalar or a struct, after "[]" for a list of it or "{}" for a map.
class BuiltinTable {
 public:
  static const BuiltinTable& Get();
  // The Kubernetes that it was made from, as in "v1.34.3".
  static std::string_view Release();

  const std::vector<KindInfo>& kinds() const { return kinds_; }
  const Type* object_meta() const { return &named_.at("meta.v1.ObjectMeta"); }

  // Null if there is none. A struct is named as in "core.v1.PodSpec".
  const Type* FindStruct(std::string_view name) const;
  const Type* FindBody(const KindRef& kind) const;
  const std::map<std::string_view, Type, std::less<>>& types() const { return named_; }

 private:
  using Words = std::span<const std::string_view>;

  BuiltinTable();
  void Read(std::string_view text, bool newer);
  Type* TypeNamed(std::string_view name);
  Field ReadField(Words words);
  KindInfo ReadKind(Words words);

  std::map<std::string_view, Type, std::less<>> named_;
  std::deque<Type> collections_;
  std::vector<KindInfo> kinds_;
  std::map<KindRef, const Type*> bodies_;
};

}  // namespace kstage::schema
