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
  // By name, whether or not the cache has heard of it.
  Write Deletion() const;

 private:
  Value manifest_;
  std::shared_ptr<Collection> collection_;
  Index by_name_;
};

}  // namespace kstage::kata
