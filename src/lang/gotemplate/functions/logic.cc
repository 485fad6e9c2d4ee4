#include <algorithm>

#include "lang/gotemplate/convert.h"
#include "lang/gotemplate/library.h"

namespace kstage::gotemplate {
namespace {

using Kind = Datum::Kind;

using enum Function::Traits;

Datum Coalesce(const Args& a) {
  const auto found = std::ranges::find_if(a.all, &Datum::truth);
  return found == a.all.end() ? Datum() : *found;
}

// As Go's reflect package names it.
std::string_view KindName(const Datum& datum) {
  if (datum.is_absent()) return "invalid";
  if (datum.is_list()) return "slice";
  if (datum.is_dict()) return "map";
  if (datum.is(Kind::kNumber)) return "string";
  if (datum.is(Kind::kTime)) return "struct";
  if (datum.is(Kind::kVersion)) return "ptr";
  if (datum.flavor() == Datum::Flavor::kDuration) return "int64";
  return datum.flavor() > Datum::Flavor::kDuration ? "int" : datum.type_name();
}

Datum TypeIsLike(const Args& a) {
  const std::string_view type = a[1].type_name();
  return Datum::Bool(type == a[0].str() || (type.starts_with('*') && type.substr(1) == a[0].str()));
}

constexpr Function kLogicFunctions[] = {
    {"default", "aa*", [](const Args& a) { return a.size() > 1 && a[1].truth() ? a[1] : a[0]; },
     kCheap},
    {"empty", "a", [](const Args& a) { return Datum::Bool(!a[0].truth()); }, kCheap},
    {"coalesce", "a*", Coalesce, kCheap},
    {"all", "a*",
     [](const Args& a) { return Datum::Bool(std::ranges::all_of(a.all, &Datum::truth)); }, kCheap},
    {"any", "a*",
     [](const Args& a) { return Datum::Bool(std::ranges::any_of(a.all, &Datum::truth)); }, kCheap},
    {"ternary", "aab", [](const Args& a) { return a[a[2].boolean() ? 0 : 1]; }, kCheap},
    {"fail", "s", [](const Args& a) { return a.context.Fail("{}", a[0].str()); }},
    {"deepCopy", "a", [](const Args& a) { return Thaw(a[0], a.context); }, Function::kMust},
    {"deepEqual", "aa",
     [](const Args& a) { return Datum::Bool(DeepEqual(a[0], a[1], a.context)); }},
    {"typeOf", "a", [](const Args& a) { return Datum::View(a[0].type_name()); }, kCheap},
    {"typeIs", "sa", [](const Args& a) { return Datum::Bool(a[1].type_name() == a[0].str()); },
     kCheap},
    {"typeIsLike", "sa", TypeIsLike, kCheap},
    {"kindOf", "a", [](const Args& a) { return Datum::View(KindName(a[0])); }, kCheap},
    {"kindIs", "sa", [](const Args& a) { return Datum::Bool(KindName(a[1]) == a[0].str()); },
     kCheap},
};

}  // namespace

FunctionTable LogicFunctions() { return kLogicFunctions; }

}  // namespace kstage::gotemplate
