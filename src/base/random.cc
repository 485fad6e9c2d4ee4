#include "base/random.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace kstage {

uint64_t Random::SeedFromSystem() {
  std::random_device device;
  return uint64_t{device()} << 32 | device();
}

Random Random::Fork(std::string_view label) const {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : label) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return Fork(hash);
}

Random Random::Fork(uint64_t label) const {
  return Random(Random(Random(state_).Next() ^ label).Next());
}

uint64_t Random::Next() {
  uint64_t z = state_ += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

uint64_t Random::Below(uint64_t bound) {
  return static_cast<uint64_t>(static_cast<unsigned __int128>(Next()) * bound >> 64);
}

double Random::Fraction() { return static_cast<double>(Next() >> 11) * 0x1p-53; }

Duration Random::Between(Duration low, Duration high) {
  if (high <= low) return low;
  const auto start = static_cast<uint64_t>(low.count());
  return Duration(static_cast<int64_t>(start + Below(static_cast<uint64_t>(high.count()) - start)));
}

std::string Random::Uuid() {
  const uint64_t high = Next();
  const uint64_t low = Next();
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32, (high >> 16) & 0xffff,
                     high & 0xfff, 0x8000 | ((low >> 48) & 0x3fff), low & 0xffff'ffff'ffff);
}

Duration Backoff(int attempt, Duration first, Duration cap, Random& random) {
  Duration wait = first;
  for (int i = 0; i < attempt && wait < cap; ++i) wait *= 2;
  wait = std::min(wait, cap);
  return random.Between(wait, wait + wait / 5);
}

}  // namespace kstage
