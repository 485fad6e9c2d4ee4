#pragma once

#include <functional>
#include <map>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "base/executor.h"
#include "cluster/cluster.h"
#include "support/values.h"

namespace kstage::testing {

// An object or a subresource, as "apiVersion Kind name" or "apiVersion Kind name/subresource". It
// carries the line of the test that names it.
struct Target {
  Target(std::string text, std::source_location at = std::source_location::current())
      : text(std::move(text)), at(at) {}
  Target(const char* text, std::source_location at = std::source_location::current())
      : text(text), at(at) {}

  std::string text;
  std::source_location at;
};

// A request's body, or its YAML.
struct Body {
  Body(Value value = {}) : value(std::move(value)) {}
  Body(const char* yaml) : value(Yaml(yaml)) {}
  Body(const std::string& yaml) : value(Yaml(yaml)) {}

  Value value;
};

// Sends requests to one cluster, in a namespace of its own, and records the answers without what
// differs from server to server. Of a resourceVersion it records whether it is new. Each request
// returns its object, or null for an error.
class Transcript {
 public:
  struct Entry {
    std::source_location at;
    Value answer;
  };

  Transcript(Executor& executor, Cluster& cluster, std::string ns);

  // Adds the apiVersion, the kind and the name to the body.
  Value Create(const Target& target, const Body& body = {});
  Value Get(const Target& target);
  Value Update(const Target& target, const Body& body);
  Value Merge(const Target& target, const Body& patch);
  Value Strategic(const Target& target, const Body& patch);
  Value JsonPatch(const Target& target, const Body& patch);
  // Adds the same as Create.
  Value Apply(const Target& target, const char* manager, const Body& config, bool force = false);
  Value Delete(const Target& target, const Body& options = {});

  // Records the names on each page, and returns the list's version.
  std::string List(const Target& kind, Query query = {}, int limit = 0);
  // Records the first `count` events after `version`.
  void Watch(const Target& kind, Query query, const std::string& version, size_t count);
  void Discover(const Target& api_version);

  // Waits for the cluster's controllers. The object is null while there is none. Throws in the end.
  void Await(const Target& target, const std::function<bool(const Value&)>& condition);
  void AwaitGone(const Target& target) { Await(target, &Value::is_null); }
  void AwaitServed(const std::string& api_version, bool served);
  // Creates an object as soon as that is allowed, and records nothing.
  void AwaitAdmitted(const Target& target, const Body& body);
  // Creates a CRD, and waits until its kind takes requests.
  void Define(const Body& crd);

  const std::string& ns() const { return ns_; }
  // Goes on in another namespace.
  void Enter(std::string ns) { ns_ = std::move(ns); }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  Request RequestFor(Request::Verb verb, const Target& target, const Body& body = {});
  ApiResult<Value> Send(const Request& request);
  Value Record(const Target& target, const Request& request);
  Value Patch(const Target& target, PatchType type, const Body& patch);
  Value Comparable(const Value& object);
  std::vector<Resource> ResourcesOf(const std::string& api_version);
  void Poll(const std::function<bool()>& done);

  Executor& executor_;
  Cluster& cluster_;
  std::string ns_;
  std::map<KindRef, ResourcePtr> resources_;
  std::map<std::string, Value> versions_;  // By uid.
  std::vector<Entry> entries_;
};

// Runs the script on a real control plane, on an embedded cluster, and on a served one in JSON and
// in protobuf, and expects equal records.
void ExpectSameAnswers(const std::function<void(Transcript&)>& script);

}  // namespace kstage::testing
