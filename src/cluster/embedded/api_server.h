#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "cluster/cluster.h"
#include "cluster/embedded/call.h"
#include "cluster/embedded/embedded_cluster.h"
#include "cluster/embedded/pod_spec_cache.h"
#include "cluster/embedded/store.h"
#include "patch/managed_fields.h"

namespace kstage::embedded {

class ServerRules;

// Answers requests about one object. How objects are made is in object_intake.h.
class ApiServer {
 public:
  // `served` is null unless the cluster is served.
  ApiServer(Store& store, Random& random, ServerRules* served)
      : store_(store), random_(random), served_(served) {}

  ServerRules* served() const { return served_; }

  // For a served cluster. `done` runs inside this call, unless a webhook must be asked.
  void Submit(Submission submission, std::move_only_function<void(Verdict)> done);
  // At once, so it fails where a webhook would have to be asked.
  // With `dies_midway`, a request that takes two writes gets only the first, and no answer.
  ApiResult<Value> Handle(const Request& request, bool dies_midway = false);

  // For the cluster's own controllers: a write that is not checked, and that removes the object if
  // it is being deleted and nothing holds it any longer.
  void Rewrite(Table& table, const ObjectKey& key, const Value& object);
  void Delete(Table& table, const ObjectKey& key, std::string_view propagation);

  // Clients' writes fail with this reason, until it is set to nothing.
  void RefuseWrites(std::string why) { refusal_ = std::move(why); }

  void AddAdmissionHook(EmbeddedCluster::AdmissionHook hook) { hooks_.push_back(std::move(hook)); }

 private:
  ApiResult<Value> Try(const Request& request, Attempt& attempt);
  ApiResult<Stored> Dispatch(const Call& call);
  ApiResult<Stored> Create(const Call& call, const Stored& proposed);
  ApiResult<Stored> Update(const Call& call, const Stored& proposed);
  ApiResult<Stored> Patch(const Call& call);
  ApiResult<Stored> Apply(const Call& call);
  ApiResult<Stored> Delete(const Call& call);
  ApiResult<Stored> Scale(const Call& call);
  ApiResult<Stored> ApplyReplicas(const Call& call, int64_t replicas);
  ApiResult<Stored> BindPod(const Call& call);
  ApiResult<Stored> Evict(const Call& call);

  ApiResult<Value> DecodeBody(const Call& call, const Value& body, const Value& before) const;
  ApiResult<Value> DecodeNew(const Call& call, Value body);
  ApiResult<void> CheckRoomFor(const Call& call, std::string_view object_name) const;
  ApiResult<Value> Admit(const Call& call, Value object) const;
  ApiResult<Stored> Finish(const Call& call, Stored stored);
  ApiResult<Stored> Erase(const Call& call, const Value& options);
  ApiResult<Stored> Commit(const Call& call, const ObjectKey& key, Stored stored);
  ApiResult<Stored> CommitCrd(const Call& call, const Stored& crd);
  Stored Remove(const Kind& kind, const ObjectKey& key);

  Store& store_;
  Random& random_;
  ServerRules* served_;
  std::string refusal_;
  PodSpecCache pod_specs_;
  UpdateRecorder recorder_;
  std::vector<EmbeddedCluster::AdmissionHook> hooks_;
};

}  // namespace kstage::embedded
