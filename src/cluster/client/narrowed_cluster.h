#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cluster/cluster.h"

namespace kstage {

// A cluster in which lists and watches show only the objects of one name.
class NarrowedCluster final : public Cluster {
 public:
  NarrowedCluster(Cluster& whole, const std::string& name)
      : whole_(whole), selector_("metadata.name=" + name) {}

  void ListApiVersions(Reply<std::vector<std::string>> reply) override {
    whole_.ListApiVersions(std::move(reply));
  }
  void Discover(const std::string& api_version, Reply<std::vector<Resource>> reply) override {
    whole_.Discover(api_version, std::move(reply));
  }
  void List(const Query& query, int limit, const std::string& token, Reply<Page> reply) override {
    whole_.List(Narrow(query), limit, token, std::move(reply));
  }
  std::unique_ptr<Watch> StartWatch(const Query& query, const std::string& version,
                                    std::move_only_function<void(const WatchEvent&)> on_event,
                                    Reply<void> on_end) override {
    return whole_.StartWatch(Narrow(query), version, std::move(on_event), std::move(on_end));
  }
  void Send(Request request, Reply<Value> reply) override {
    whole_.Send(std::move(request), std::move(reply));
  }

 private:
  Query Narrow(Query query) const {
    query.field_selector = selector_;
    return query;
  }

  Cluster& whole_;
  std::string selector_;
};

}  // namespace kstage
