#include "lang/gotemplate/context.h"

#include <algorithm>
#include <memory>

namespace kstage::gotemplate {

Context::Level::Level(Context& context) : context_(context) {
  if (++context.depth_ > kMaxDepth) {
    context.Fail("templates or values are nested more than {} deep", kMaxDepth);
  }
  context.Spend(1);
}

Datum Context::FailWith(fmt::string_view format, fmt::format_args args) {
  if (!error_) error_ = Error{fmt::vformat(format, args)};
  return {};
}

bool Context::OutOfSteps() {
  if (steps_allowed_ < kMaxSteps) {
    Fail("the template keeps running away, so it is held to {} steps", steps_allowed_);
  }
  Fail("the template takes more than {} steps", kMaxSteps);
  return false;
}

bool Context::TooLong() {
  Fail("the text is longer than {} MiB", kMaxTextBytes >> 20);
  return false;
}

bool Context::Reserve(size_t bytes) {
  if (bytes > bytes_left_) Fail("the template uses more than {} MiB", kMaxMemoryBytes >> 20);
  if (failed()) return false;
  bytes_left_ -= bytes;
  return true;
}

Datum Context::String(std::string_view text) {
  if (text.empty() || !AllowsText(text.size()) || !Reserve(text.size())) return Datum::View("");
  auto* copy = static_cast<char*>(memory_.allocate(text.size(), 1));
  std::ranges::copy(text, copy);
  return Datum::View({copy, text.size()});
}

Datum Context::ListWithRoom(std::span<const Datum> items, size_t capacity) {
  const size_t bytes = (capacity + 1) * sizeof(Datum);
  if (!Reserve(bytes)) return {};
  auto* slots = static_cast<Datum*>(memory_.allocate(bytes, alignof(Datum)));
  Datum* end = std::uninitialized_copy(items.begin(), items.end(), slots);
  std::uninitialized_fill(end, slots + capacity, Datum::Spare());
  std::construct_at(slots + capacity);
  return Datum::ListAt(slots, items.size());
}

Datum Context::List(std::span<const Datum> items, Datum::Flavor flavor) {
  return ListWithRoom(items, items.size()).As(flavor);
}

Datum Context::Strings(std::span<const std::string_view> texts) {
  std::vector<Datum> items(texts.size());
  std::ranges::transform(texts, items.begin(), Datum::View);
  return List(items, Datum::Flavor::kStrings);
}

// Only the first list to grow into a spare slot gets it; any other is copied.
Datum Context::Append(const Datum& list, const Datum& item) {
  const size_t size = list.size();
  Datum* slots = list.slots();
  if (slots == nullptr || !slots[size].is(Datum::Kind::kSpare)) {
    slots = ListWithRoom(list.Items(), size * 2 + 4).slots();
    if (slots == nullptr) return {};
  }
  slots[size] = item;
  return Datum::ListAt(slots, size + 1);
}

Datum Context::Time(const Moment& moment) {
  Reserve(sizeof(Moment));
  return Datum::Of(std::pmr::polymorphic_allocator<>(&memory_).new_object<Moment>(moment));
}

Datum Context::NewDict() {
  Reserve(sizeof(Dict));
  return Datum::Of(std::pmr::polymorphic_allocator<>(&memory_).new_object<Dict>());
}

void Context::Put(const Datum& dict, std::string_view key, const Datum& value) {
  constexpr size_t kBytesPerEntry = 64;
  if (dict.dict()->insert_or_assign(key, value).second) Reserve(kBytesPerEntry);
}

const Value& Context::Keep(Value value) {
  Reserve(sizeof(Value) * (value.size() + 2) + value.str().size());
  return kept_.emplace_front(std::move(value));
}

}  // namespace kstage::gotemplate
