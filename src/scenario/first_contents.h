#pragma once

#include <span>
#include <string>
#include <vector>

#include "cluster/embedded/embedded_cluster.h"
#include "value/document.h"

// What an embedded cluster starts with, be it simulated or served.
namespace kstage {

// Stores manifests as they stand, CRDs first. It reports those that it cannot store, and warns of
// those that a real server would refuse.
void LoadManifests(EmbeddedCluster& cluster, std::span<const Document> manifests,
                   Diagnostics& diagnostics);

// Stores `count` more nodes, and gives their names: node-0, node-1 and so on past those that are
// taken. Each has 32 CPUs, 256Gi, room for 110 pods, an address and a pod CIDR. A Stage must make
// it Ready.
std::vector<std::string> LoadNodes(EmbeddedCluster& cluster, int count);

// Gives those of the manifests that configure kstage, and leaves the cluster's objects.
std::vector<Document> TakeRules(std::vector<Document>& objects);
// Adds the CRDs that have no namesake among the objects.
void AddMissingCrds(std::span<const Value> crds, std::vector<Document>& objects);

}  // namespace kstage
