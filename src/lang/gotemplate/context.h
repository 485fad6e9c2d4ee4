#pragma once

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>

#include "base/result.h"
#include "lang/gotemplate/bounds.h"
#include "lang/gotemplate/datum.h"

namespace kstage {
class HostResolver;
}

namespace kstage::gotemplate {

class Host;

// The memory, the limits and the first error of one rendering. After a failure, what it makes is
// empty or missing but safe to use, so that only loops need to check.
class Context {
 public:
  // Counts one level of recursion for as long as it lives. False if the rendering has failed.
  class Level {
   public:
    explicit Level(Context& context);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --context_.depth_; }
    explicit operator bool() const { return !context_.failed(); }

   private:
    Context& context_;
  };

  Context(Host& host, HostResolver& resolver, uint64_t steps)
      : host_(host), resolver_(resolver), steps_allowed_(steps), steps_left_(steps) {}

  Host& host() const { return host_; }
  HostResolver& resolver() const { return resolver_; }
  uint64_t steps_spent() const { return steps_allowed_ - steps_left_; }

  template <typename... Args>
  Datum Fail(fmt::format_string<Args...> format, Args&&... args) {
    return FailWith(format, fmt::make_format_args(args...));
  }
  bool failed() const { return error_.has_value(); }
  std::optional<Error>& error() { return error_; }

  // Each is false if the rendering has failed, now or before.
  bool Spend(uint64_t steps) {
    if (steps > steps_left_) return OutOfSteps();
    steps_left_ -= steps;
    return !failed();
  }
  bool AllowsText(size_t bytes) { return bytes > kMaxTextBytes ? TooLong() : !failed(); }

  // These copy their argument.
  Datum String(std::string_view text);
  Datum List(std::span<const Datum> items, Datum::Flavor flavor = Datum::Flavor::kPlain);
  Datum Time(const Moment& moment);
  // The texts must outlive the rendering.
  Datum Strings(std::span<const std::string_view> texts);
  // Leaves `list` as it is, but takes constant time on average.
  Datum Append(const Datum& list, const Datum& item);
  Datum NewDict();
  // `dict` must have been made by NewDict, and `key` must outlive the rendering.
  void Put(const Datum& dict, std::string_view key, const Datum& value);
  // Keeps a value alive until the rendering ends.
  const Value& Keep(Value value);

 private:
  Datum FailWith(fmt::string_view format, fmt::format_args args);
  bool OutOfSteps();
  bool TooLong();
  bool Reserve(size_t bytes);
  Datum ListWithRoom(std::span<const Datum> items, size_t capacity);

  Host& host_;
  HostResolver& resolver_;
  std::optional<Error> error_;
  uint64_t steps_allowed_;
  uint64_t steps_left_;
  size_t bytes_left_ = kMaxMemoryBytes;
  size_t depth_ = 0;
  std::forward_list<Value> kept_;
  alignas(Datum) std::byte first_block_[4096];
  std::pmr::monotonic_buffer_resource memory_{first_block_, sizeof first_block_};
};

}  // namespace kstage::gotemplate
