#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace kstage::stand_ins {

// A set of a Job's completion indexes, written as in its status: "0,2-5,7,8".
class IndexRanges {
 public:
  // Leaves out what is malformed, and indexes from `end` on.
  IndexRanges(std::string_view text, int64_t end);

  void Add(int64_t index) { Add(index, index); }
  // The first index from this one on that is not in the set.
  int64_t NextMissing(int64_t index) const;
  int64_t size() const;
  std::string ToString() const;

 private:
  void Add(int64_t first, int64_t last);

  int64_t end_;
  // From first to last. No two touch.
  std::map<int64_t, int64_t> ranges_;
};

}  // namespace kstage::stand_ins
