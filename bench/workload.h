#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "value/value.h"

namespace kstage::bench {

// Nodes with a CIDR each, and bound pods from 100 templates, which take about 3 KB when Running.
class Workload {
 public:
  Workload(int nodes, int pods);

  int nodes() const { return nodes_; }
  int pods() const { return pods_; }
  Value Node(int i) const;
  Value Pod(int i) const;
  // One for each template, with as many pods in all, which are not bound.
  std::vector<Value> Deployments() const;

 private:
  int nodes_;
  int pods_;
  std::vector<Value> templates_;
};

double CpuSeconds(pid_t pid);
// A size from /proc/PID/status, such as "VmRSS", in KiB.
double MemoryKib(pid_t pid, const std::string& field);

}  // namespace kstage::bench
