#include <algorithm>
#include <set>

#include "lang/gotemplate/convert.h"
#include "lang/gotemplate/library.h"

namespace kstage::gotemplate {
namespace {

using Flavor = Datum::Flavor;

using enum Function::Traits;

bool Holds(std::span<const Datum> items, const Datum& wanted, Context& context) {
  return context.Spend(items.size()) && std::ranges::any_of(items, [&](const Datum& item) {
           return DeepEqual(item, wanted, context);
         });
}

Datum List(const Args& a) {
  std::vector<Datum> items(a.all.begin(), a.all.end());
  std::ranges::replace_if(items, &Datum::is_absent, Datum::Nil());
  return a.context.List(items);
}

Datum Append(const Args& a) { return a.context.Append(a[0], a[1]); }

Datum Prepend(const Args& a) {
  std::vector<Datum> items = a[0].Items();
  items.insert(items.begin(), a[1]);
  return a.context.List(items);
}

Datum ItemOrNothing(const Datum& list, size_t index) {
  return index < list.size() ? list.item(index) : Datum();
}

template <size_t kFrom>
Datum AllButOne(const Args& a) {
  const std::vector<Datum> items = a[0].Items();
  if (items.empty()) return a.context.List({}, Flavor::kNilList);
  return a.context.List(std::span(items).subspan(kFrom, items.size() - 1));
}

Datum Reverse(const Args& a) {
  std::vector<Datum> items = a[0].Items();
  std::ranges::reverse(items);
  return a.context.List(items);
}

Datum Unique(const Args& a) {
  std::set<std::string_view> seen_strings;
  std::vector<Datum> seen_others;
  std::vector<Datum> items;
  for (const Datum& item : a[0].Items()) {
    if (!a.context.Spend(item.str().size() / kBytesPerStep)) break;
    if (item.is_string() ? !seen_strings.insert(item.str()).second
                         : Holds(seen_others, item, a.context))
      continue;
    if (!item.is_string()) seen_others.push_back(item);
    items.push_back(item);
  }
  return a.context.List(items);
}

Datum Without(const Args& a) {
  std::vector<Datum> items = a[0].Items();
  std::erase_if(items, [&](const Datum& item) { return Holds(a.all.subspan(1), item, a.context); });
  return a.context.List(items);
}

Datum Has(const Args& a) {
  if (!a[1].is_list() && !a[1].is_absent()) {
    return a.context.Fail("the list comes last, as in (has $item $list); got {}", a[1].type_name());
  }
  return Datum::Bool(Holds(a[1].Items(), a[0], a.context));
}

Datum Slice(const Args& a) {
  const std::vector<Datum> items = a[0].Items();
  if (items.empty()) return {};
  const int64_t begin = a.size() > 1 ? ToInteger(a[1]) : 0;
  const int64_t end = a.size() > 2 ? ToInteger(a[2]) : std::ssize(items);
  if (begin < 0 || end < begin || end > std::ssize(items)) {
    return a.context.Fail("{} to {} is out of range for a length of {}", begin, end, items.size());
  }
  return a.context.List(std::span(items).subspan(begin, end - begin), a[0].flavor());
}

Datum Chunk(const Args& a) {
  if (a[0].integer() < 1) return a.context.Fail("the size must be at least 1");
  const std::vector<Datum> items = a[1].Items();
  std::vector<Datum> chunks;
  for (std::span rest(items); !rest.empty();) {
    const size_t size = std::min<size_t>(a[0].integer(), rest.size());
    chunks.push_back(a.context.List(rest.first(size)));
    rest = rest.subspan(size);
  }
  return a.context.List(chunks, Flavor::kLists);
}

Datum Compact(const Args& a) {
  std::vector<Datum> items = a[0].Items();
  std::erase_if(items, [](const Datum& item) { return !item.truth(); });
  return a.context.List(items);
}

Datum Concat(const Args& a) {
  std::vector<Datum> items;
  for (const Datum& list : a.all) std::ranges::copy(list.Items(), std::back_inserter(items));
  return a.context.List(items, items.empty() ? Flavor::kNilList : Flavor::kPlain);
}

constexpr Function kListFunctions[] = {
    {"list", "a*", List, kCheap},
    {"tuple", "a*", List, kCheap},
    {"append", "la", Append, kMust | kCheap},
    {"push", "la", Append, kMust | kCheap},
    {"prepend", "la", Prepend, kMust},
    {"first", "l", [](const Args& a) { return ItemOrNothing(a[0], 0); }, kMust | kCheap},
    {"last", "l", [](const Args& a) { return ItemOrNothing(a[0], a[0].size() - 1); },
     kMust | kCheap},
    {"rest", "l", AllButOne<1>, kMust},
    {"initial", "l", AllButOne<0>, kMust},
    {"reverse", "l", Reverse, kMust},
    {"uniq", "l", Unique, kMust},
    {"without", "la*", Without, kMust},
    {"has", "aa", Has, kMust | kCheap},
    {"slice", "la*", Slice, kMust},
    {"chunk", "il", Chunk, kMust},
    {"compact", "l", Compact, kMust},
    {"concat", "l*", Concat},
};

}  // namespace

FunctionTable ListFunctions() { return kListFunctions; }

}  // namespace kstage::gotemplate
