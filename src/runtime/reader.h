#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "value/value.h"

namespace kstage {

class Reader;

// The readers that wait for news under each key. A subscription ends with its first wake-up, since
// a woken reader reads again; so a busy key costs nothing until then.
class WaitList {
 public:
  void Add(const Value& key, Reader& reader);
  // `cause` is the object that changed.
  void Wake(const Value& key, const Value& cause);

  bool empty() const { return readers_->empty(); }
  size_t CountAt(const Value& key) const;

 private:
  friend class Reader;
  using Table = absl::flat_hash_map<Value, absl::btree_map<uint64_t, Reader*>>;

  // Shared with the readers, which may outlive the list.
  std::shared_ptr<Table> readers_ = std::make_shared<Table>();
};

// Whoever reads the cache, and wants to hear when that reading is out of date.
class Reader {
 public:
  // Readers of one key are woken in the order of their ids, which must differ.
  explicit Reader(uint64_t id) : id_(id) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() { Unsubscribe(); }

  // Called in the middle of a change to the cache, so it may only queue work.
  virtual void Wake(const Value& cause) = 0;

  bool subscribed() const { return !subscriptions_.empty(); }
  void Unsubscribe();

 private:
  friend class WaitList;

  uint64_t id_;
  std::vector<std::pair<std::shared_ptr<WaitList::Table>, Value>> subscriptions_;
};

// For a reading that needs no follow-up.
class PassingReader final : public Reader {
 public:
  PassingReader() : Reader(0) {}
  void Wake(const Value& /*cause*/) override {}
};

}  // namespace kstage
