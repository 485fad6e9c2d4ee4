#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/integration/endpoint.h"
#include "controllers/integration/sources.h"

namespace kstage::camel {

// What an Integration's routes use. YAML is parsed, and other languages are scanned for literal
// URIs and for the names of steps.
class Routes {
 public:
  Result<> Add(const SourceFile& source);

  const std::vector<Endpoint>& consumers() const { return consumers_; }
  // The consumers among them.
  const std::vector<Endpoint>& endpoints() const { return endpoints_; }
  // Those that the endpoints, data formats, languages and other steps need.
  const std::set<std::string_view>& extensions() const { return extensions_; }

  bool Consume(std::string_view scheme) const;
  bool ServeHttp() const;
  // There are consumers, and none does anything until it is called.
  bool Passive() const;
  // The schedule that all active consumers have; empty if there is none.
  std::string Schedule() const;

 private:
  void Walk(const Value& node, bool in_template);
  void TakeStep(std::string_view step, const Value& body, bool in_template);
  void Scan(std::string_view code, bool xml);
  void TakeName(std::string_view name);
  void TakeConsumer(const Endpoint& consumer);
  void TakeEndpoint(const Endpoint& endpoint);
  void Need(std::string_view extension);

  std::vector<Endpoint> consumers_;
  std::vector<Endpoint> endpoints_;
  std::set<std::string_view> extensions_;
};

// The sources with each clocked consumer made to fire once and at once, on a thread of its own.
std::vector<SourceFile> FiringOnce(std::vector<SourceFile> sources);

}  // namespace kstage::camel
