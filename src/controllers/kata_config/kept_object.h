#pragma once

#include <memory>
#include <vector>

#include "runtime/cache.h"
#include "runtime/index.h"
#include "runtime/write.h"

namespace kstage::kata {

// One object of a fixed name, which is to be kept as wanted. Readers sleep through its status.
class KeptObject {
 public:
  KeptObject(Cache& cache, Value manifest);

  const Value& manifest() const { return manifest_; }
  const std::shared_ptr<Collection>& collection() const { return collection_; }
  // Null if there is none.
  const Value& Get(Reader& reader);

  // Adds the write, if one is needed, that gives it the fields of `wanted`. Other fields stay,
  // except within selectors.
  void Keep(const Value& wanted, Reader& reader, std::vector<Write>& writes);
  // Likewise, the write that removes it.
  void Remove(Reader& reader, std::vector<Write>& writes);

 private:
  Value manifest_;
  std::shared_ptr<Collection> collection_;
  Index by_name_;
  // A create whose answer was lost may have landed, though the cache has not heard of it yet.
  bool creation_unconfirmed_ = false;
};

}  // namespace kstage::kata
