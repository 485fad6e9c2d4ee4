#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "cluster/cluster.h"
#include "cluster/embedded/embedded_cluster.h"
#include "cluster/embedded/pod_spec_cache.h"
#include "cluster/embedded/store.h"

namespace kstage::embedded {

// Answers requests about one object, at once. How objects are made is in object_intake.h.
class ApiServer {
 public:
  ApiServer(Store& store, Random& random) : store_(store), random_(random) {}

  // With `dies_midway`, a request that takes two writes gets only the first, and no answer.
  ApiResult<Value> Handle(const Request& request, bool dies_midway = false);

  // For the cluster's own controllers: a write that is not checked, and that removes the object if
  // it is being deleted and nothing holds it any longer.
  void Rewrite(Table& table, const ObjectKey& key, const Value& object);
  void Delete(Table& table, const ObjectKey& key, std::string_view propagation);

  void AddAdmissionHook(EmbeddedCluster::AdmissionHook hook) { hooks_.push_back(std::move(hook)); }

 private:
  // One request, with what it is about.
  struct Call {
    const Request& request;
    const Kind& kind;
    ObjectKey key;
    Stored old;  // In the version that the request names.
    bool dies_midway = false;
  };

  ApiResult<Stored> Dispatch(const Call& call);
  ApiResult<Stored> Create(const Call& call, const Stored& proposed);
  ApiResult<Stored> Update(const Call& call, const Stored& proposed);
  ApiResult<Stored> Patch(const Call& call);
  ApiResult<Stored> Apply(const Call& call);
  ApiResult<Stored> Delete(const Call& call);
  ApiResult<Stored> Scale(const Call& call);
  ApiResult<Stored> BindPod(const Call& call);

  ApiResult<Value> DecodeNew(const Call& call, const Value& body);
  ApiResult<void> CheckRoomFor(const Call& call) const;
  ApiResult<Value> Admit(const Call& call, Value object) const;
  ApiResult<Stored> Commit(const Call& call, const ObjectKey& key, const Stored& stored);
  Stored Remove(const Kind& kind, const ObjectKey& key);

  Store& store_;
  Random& random_;
  PodSpecCache pod_specs_;
  std::vector<EmbeddedCluster::AdmissionHook> hooks_;
};

}  // namespace kstage::embedded
