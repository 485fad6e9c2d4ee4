#pragma once

#include <functional>
#include <source_location>
#include <string>
#include <vector>

#include "cluster/remote/client_config.h"
#include "real/in_process_server.h"
#include "real/real_cluster.h"
#include "support/values.h"

namespace kstage::testing {

// A method and a target, as in "GET /api/v1/namespaces/NS/pods". NS stands for the namespace of the
// test. It carries the line that names it.
struct Line {
  Line(std::string text, std::source_location at = std::source_location::current())
      : text(std::move(text)), at(at) {}
  Line(const char* text, std::source_location at = std::source_location::current())
      : text(text), at(at) {}

  std::string text;
  std::source_location at;
};

// A value, or its YAML, in which "NS" stands for the namespace too.
struct Payload {
  Payload(Value value = {}) : value(std::move(value)) {}
  Payload(const char* yaml) : value(Yaml(yaml)) {}
  Payload(const std::string& yaml) : value(Yaml(yaml)) {}

  Value value;
};

inline const HttpHeaders kApplyPatch{{"content-type", "application/apply-patch+yaml"}};
inline const HttpHeaders kJsonPatch{{"content-type", "application/json-patch+json"}};
inline const HttpHeaders kStrategicPatch{
    {"content-type", "application/strategic-merge-patch+json"}};

// Speaks plain HTTP with one API server, and records the answers without what differs from server
// to server. A body is JSON, and a patch a merge patch, unless the headers say otherwise.
class Talk {
 public:
  struct Entry {
    std::source_location at;
    std::string request;
    Value answer;
  };

  Talk(EventLoop& loop, ClientConfig config, std::string ns);

  // Returns the body of the answer, which may be a Status.
  Value operator()(const Line& line, const Payload& body = {}, const HttpHeaders& headers = {});
  // These two record nothing.
  Value Quietly(const std::string& line, const Payload& body = {}, const HttpHeaders& headers = {});
  HttpResponse Raw(const std::string& line, std::string body = "", HttpHeaders headers = {});
  // Records and returns the first `count` events of a watch.
  std::vector<Value> Watch(const Line& line, size_t count, const HttpHeaders& headers = {});
  void Note(const Value& fact, std::source_location at = std::source_location::current());
  // Repeats a request, unrecorded, until its answer passes. A real server is slow to heed changes.
  void Until(const std::string& line, const Payload& body,
             const std::function<bool(const Value&)>& passes, const HttpHeaders& headers = {});
  // Creates a CRD whose name is left out, and waits until it takes requests.
  Value Define(const Payload& spec);

  // Later requests carry this token, and no certificate. Empty goes back to the certificate.
  void UseToken(std::string_view token);

  const std::string& ns() const { return ns_; }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  HttpRequest RequestOf(const std::string& line, std::string body, HttpHeaders headers) const;
  HttpResponse Exchange(const std::string& line, const Payload& body, const HttpHeaders& headers);

  EventLoop& loop_;
  ClientConfig config_;
  std::string ns_;
  std::string token_;
  std::unique_ptr<HttpClient> client_;
  std::vector<Entry> entries_;
};

// An object as the two servers can be expected to agree on it.
Value Comparable(const Value& object);

// Runs the script on a real API server and on a served cluster, and expects equal records. Neither
// has controllers. Both are on the loop of RealCluster::Shared().
void ExpectSameTalk(const std::function<void(Talk&)>& script);

}  // namespace kstage::testing
