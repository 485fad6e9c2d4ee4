#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace kstage {

// A small seeded generator (SplitMix64) with the same output on every platform. Not for secrets.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  static uint64_t SeedFromSystem();

  // An independent generator that depends only on this one's state and on `label`.
  Random Fork(std::string_view label) const;
  Random Fork(uint64_t label) const;

  uint64_t Next();
  // In [0, bound); 0 if the bound is 0.
  uint64_t Below(uint64_t bound);
  // In [0, 1).
  double Fraction();
  bool Chance(double probability) { return Fraction() < probability; }
  // In [low, high); `low` if that is empty.
  Duration Between(Duration low, Duration high);
  // A version 4 UUID.
  std::string Uuid();

 private:
  uint64_t state_;
};

// The wait before retry number `attempt` (from 0): `first`, doubling up to `cap`, plus 0 to 20%.
Duration Backoff(int attempt, Duration first, Duration cap, Random& random);

}  // namespace kstage
