#include <absl/hash/hash.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "lang/cel/arithmetic.h"
#include "lang/cel/comparison.h"
#include "lang/cel/library.h"

namespace kstage::cel {
namespace {

using enum Function::Traits;

// An error, unless all are in one total order.
std::optional<Datum> Unordered(std::span<const Datum> items) {
  for (const Datum& item : items) {
    const auto order = Compare(items[0], item);
    if (order && *order != std::partial_ordering::unordered) continue;
    return Failed("cannot order {} and {}", items[0].type_name(), item.type_name());
  }
  return std::nullopt;
}

bool Before(const Datum& a, const Datum& b) { return Compare(a, b) == std::partial_ordering::less; }

// Answers in constant time whether an equal item is present.
class ItemSet {
 public:
  ItemSet() = default;
  explicit ItemSet(const Datum& list) {
    for (const Datum& item : list.Elements()) Insert(item);
  }

  bool Contains(const Datum& item) const {
    const auto [begin, end] = items_.equal_range(item.IndexKey());
    return std::any_of(begin, end, [&](const auto& entry) { return entry.second == item; });
  }
  bool Insert(const Datum& item) {
    if (Contains(item)) return false;
    // NaN equals nothing, so keeping it would only lengthen its bucket.
    if (const Datum& same = item; item == same) items_.emplace(item.IndexKey(), item);
    return true;
  }

 private:
  std::unordered_multimap<Value, Datum, absl::Hash<Value>> items_;
};

size_t CountShared(const Datum& list, const Datum& others) {
  const ItemSet set(list);
  return std::ranges::count_if(others.Elements(), [&](const Datum& x) { return set.Contains(x); });
}

bool HasAll(const Datum& list, const Datum& others) {
  return CountShared(list, others) == others.size();
}

Datum Size(const Args& a) { return Datum::Int(static_cast<int64_t>(a[0].size())); }

Datum Distinct(const Args& a) {
  ItemSet seen;
  std::vector<Datum> items;
  for (Datum& item : a[0].Elements()) {
    if (seen.Insert(item)) items.push_back(std::move(item));
  }
  return Datum::List(std::move(items));
}

bool AppendFlattened(const Datum& list, int64_t depth, Frame& frame, std::vector<Datum>& out) {
  if (!frame.Spend(list.size())) return false;
  for (Datum& item : list.Elements()) {
    if (depth == 0 || !item.is_list()) {
      out.push_back(std::move(item));
    } else if (!AppendFlattened(item, depth - 1, frame, out)) {
      return false;
    }
  }
  return true;
}

Datum Flatten(const Args& a) {
  const int64_t depth = a.size() > 1 ? a[1].integer() : 1;
  if (depth < 0) return Failed("the depth to flatten cannot be negative");
  std::vector<Datum> items;
  return AppendFlattened(a[0], depth, a.frame, items) ? Datum::List(std::move(items))
                                                      : OutOfSteps();
}

Datum Slice(const Args& a) {
  const int64_t begin = a[1].integer();
  const int64_t end = a[2].integer();
  if (begin < 0 || end < begin || static_cast<size_t>(end) > a[0].size()) {
    return Failed("cannot slice a list of {} from {} to {}", a[0].size(), begin, end);
  }
  std::vector<Datum> items;
  for (int64_t i = begin; i < end; ++i) items.push_back(a[0].item(i));
  return Datum::List(std::move(items));
}

Datum Reverse(const Args& a) {
  std::vector<Datum> items = a[0].Elements();
  std::ranges::reverse(items);
  return Datum::List(std::move(items));
}

Datum Sort(const Args& a) {
  const std::vector<Datum> items = a[0].Elements();
  return SortByKeys(items, items);
}

Datum IsSorted(const Args& a) {
  const std::vector<Datum> items = a[0].Elements();
  return Unordered(items).value_or(Datum::Bool(std::ranges::is_sorted(items, Before)));
}

Datum Sum(const Args& a) {
  if (a[0].size() == 0) return Datum::Int(0);
  Datum sum = a[0].item(0);
  if (!sum.is_number() && !sum.is(Datum::Kind::kDuration) && !sum.is(Datum::Kind::kQuantity)) {
    return Failed("cannot sum a list of {}", sum.type_name());
  }
  for (size_t i = 1; i < a[0].size() && !sum.is_error(); ++i) sum = Add(sum, a[0].item(i));
  return sum;
}

Datum IndexOf(const Args& a) {
  for (size_t i = 0; i < a[0].size(); ++i) {
    if (a[0].item(i) == a[1]) return Datum::Int(static_cast<int64_t>(i));
  }
  return Datum::Int(-1);
}

Datum LastIndexOf(const Args& a) {
  for (size_t i = a[0].size(); i-- > 0;) {
    if (a[0].item(i) == a[1]) return Datum::Int(static_cast<int64_t>(i));
  }
  return Datum::Int(-1);
}

Datum Range(const Args& a) {
  if (a[0].integer() < 0) return Failed("a range cannot be negative");
  if (!a.frame.Spend(std::min(a[0].integer(), kMaxSteps + 1))) return OutOfSteps();
  std::vector<Datum> items;
  items.reserve(a[0].integer());
  for (int64_t i = 0; i < a[0].integer(); ++i) items.push_back(Datum::Int(i));
  return Datum::List(std::move(items));
}

Datum OptionalItem(const Datum& list, size_t index) {
  return index < list.size() ? Datum::Some(list.item(index)) : Datum::None();
}

constexpr Function kListFunctions[] = {
    {"size", kEither | kCheap, "l", Size},
    {"size", kEither | kCheap, "m", Size},
    {"distinct", kMethod | kSameShape, "l", Distinct},
    {"flatten", kMethod, "l", Flatten},
    {"flatten", kMethod, "li", Flatten},
    {"slice", kMethod | kSameShape, "lii", Slice},
    {"reverse", kMethod | kSameShape, "l", Reverse},
    {"sort", kMethod | kSameShape, "l", Sort},
    {"isSorted", kMethod, "l", IsSorted},
    {"sum", kMethod, "l", Sum},
    {"min", kMethod, "l", [](const Args& a) { return Extreme(a[0].Elements(), false); }},
    {"max", kMethod, "l", [](const Args& a) { return Extreme(a[0].Elements(), true); }},
    {"indexOf", kMethod, "la", IndexOf},
    {"lastIndexOf", kMethod, "la", LastIndexOf},
    {"first", kMethod | kItemShape | kCheap, "l",
     [](const Args& a) { return OptionalItem(a[0], 0); }},
    {"last", kMethod | kItemShape | kCheap, "l",
     [](const Args& a) { return OptionalItem(a[0], a[0].size() - 1); }},
    {"lists.range", kGlobal, "i", Range},
    {"sets.contains", kGlobal, "ll", [](const Args& a) { return Datum::Bool(HasAll(a[0], a[1])); }},
    {"sets.equivalent", kGlobal, "ll",
     [](const Args& a) { return Datum::Bool(HasAll(a[0], a[1]) && HasAll(a[1], a[0])); }},
    {"sets.intersects", kGlobal, "ll",
     [](const Args& a) { return Datum::Bool(CountShared(a[0], a[1]) > 0); }},
};

}  // namespace

FunctionTable ListFunctions() { return kListFunctions; }

Datum SortByKeys(std::span<const Datum> items, std::span<const Datum> keys) {
  if (auto error = Unordered(keys)) return *std::move(error);
  std::vector<size_t> order(items.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return Before(keys[a], keys[b]); });
  std::vector<Datum> sorted;
  sorted.reserve(items.size());
  for (const size_t index : order) sorted.push_back(items[index]);
  return Datum::List(std::move(sorted));
}

Datum Extreme(std::span<const Datum> items, bool greatest) {
  if (items.empty()) return Failed("an empty list has no {} item", greatest ? "greatest" : "least");
  if (auto error = Unordered(items)) return *std::move(error);
  return greatest ? *std::ranges::max_element(items, Before)
                  : *std::ranges::min_element(items, Before);
}

}  // namespace kstage::cel
