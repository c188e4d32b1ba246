#include "function/aggregate/centroids.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/buffer.h"

namespace rubato {
namespace {

double totalWeight(Centroids points) {
  double total = 0;
  for (const Centroid& point : points) total += point.weight;
  return total;
}

double between(double from, double to, double share) { return from + share * (to - from); }

// Two neighbours, and what it would cost to join them. It is out of date once either has changed.
struct Joining {
  double cost;
  uint32_t left;
  uint32_t version;

  bool operator<(const Joining& other) const {
    return cost != other.cost ? cost > other.cost : left > other.left;
  }
};

class NeighbourJoiner {
 public:
  explicit NeighbourJoiner(Centroids points) : points_(points), links_(points.size()) {
    for (uint32_t i = 0; i < points.size(); ++i) links_[i] = {i - 1, i + 1, 0};
    for (uint32_t i = 0; i < points.size(); ++i) offer(i);
  }

  void joinCheapest() {
    Joining best{};
    do {
      std::pop_heap(heap_.begin(), heap_.end());
      best = heap_[heap_.size() - 1];
      heap_.resize(heap_.size() - 1);
    } while (best.version != links_[best.left].version);
    Link& link = links_[best.left];
    Centroid& left = points_[best.left];
    const Centroid right = points_[link.next];
    const double weight = left.weight + right.weight;
    left = {(left.mean * left.weight + right.mean * right.weight) / weight, weight};
    ++links_[link.next].version;
    link.next = links_[link.next].next;
    if (link.next < points_.size()) links_[link.next].previous = best.left;
    offer(best.left);
    if (best.left > 0) offer(link.previous);
  }

  Centroids survivors() {
    size_t count = 0;
    for (uint32_t i = 0; i < points_.size(); i = links_[i].next) points_[count++] = points_[i];
    return points_.first(count);
  }

 private:
  struct Link {
    uint32_t previous;
    uint32_t next;
    uint32_t version;
  };

  void offer(uint32_t left) {
    Link& link = links_[left];
    ++link.version;
    if (link.next == points_.size()) return;
    const Centroid a = points_[left];
    const Centroid b = points_[link.next];
    const double weight = a.weight + b.weight;
    const double cost =
        weight * ((a.mean - b.mean) * (a.mean - b.mean)) * (a.weight * b.weight / (weight * weight));
    heap_.push_back({std::isnan(cost) ? INFINITY : cost, left, link.version});
    std::push_heap(heap_.begin(), heap_.end());
  }

  Centroids points_;
  PodVector<Link> links_;
  PodVector<Joining> heap_;
};

}  // namespace

Centroids compressDigest(Centroids sorted, double compression, bool fromTop) {
  if (fromTop) std::reverse(sorted.begin(), sorted.end());
  const double total = totalWeight(sorted);
  const double normalizer = compression / (4 * std::log(total / compression) + 24);
  const auto shareAt = [&](double weight) {
    const double quantile = std::min(weight / total, 1.0);
    return quantile * (1 - quantile) / normalizer;
  };
  size_t last = 0;
  double before = 0;
  double startShare = 0;
  for (const Centroid next : sorted.subspan(1)) {
    Centroid& open = sorted[last];
    const double weight = open.weight + next.weight;
    if (weight <= total * std::min(startShare, shareAt(before + weight))) {
      open = {open.mean + (next.mean - open.mean) * next.weight / weight, weight};
    } else {
      before += open.weight;
      startShare = shareAt(before);
      sorted[++last] = next;
    }
  }
  const Centroids digest = sorted.first(last + 1);
  if (fromTop) std::reverse(digest.begin(), digest.end());
  return digest;
}

// A centroid stands at the middle of its weight, and ranks between two are interpolated. One of weight 1 is
// a single value, and so holds its whole unit of rank. The outermost never merge, so they are the extremes.
double digestQuantile(Centroids digest, double quantile) {
  const double rank = quantile * totalWeight(digest);
  double middle = digest[0].weight / 2;
  if (rank < std::max(middle, 1.0)) return digest[0].mean;
  if (rank >= totalWeight(digest) - 1) return digest.back().mean;
  for (size_t i = 0; i + 1 < digest.size(); ++i) {
    const Centroid left = digest[i];
    const Centroid right = digest[i + 1];
    const double gap = (left.weight + right.weight) / 2;
    if (middle + gap <= rank) {
      middle += gap;
      continue;
    }
    const double offset = rank - middle;
    if (left.weight == 1 && offset < 0.5) return left.mean;
    if (right.weight == 1 && offset >= left.weight / 2) return right.mean;
    const double heldLeft = left.weight == 1 ? 0.5 : 0;
    const double heldRight = right.weight == 1 ? 0.5 : 0;
    return between(left.mean, right.mean, (offset - heldLeft) / (gap - heldLeft - heldRight));
  }
  return digest.back().mean;
}

Centroids joinNearest(Centroids points, size_t limit) {
  const auto below = [](const Centroid& a, const Centroid& b) {
    return a.mean < b.mean || (std::isnan(b.mean) && !std::isnan(a.mean));
  };
  std::sort(points.begin(), points.end(), below);
  size_t last = 0;
  for (const Centroid point : points.subspan(1)) {
    if (below(points[last], point)) {
      points[++last] = point;
    } else {
      points[last].weight += point.weight;
    }
  }
  points = points.first(last + 1);
  if (points.size() <= limit) return points;
  NeighbourJoiner joiner(points);
  for (size_t count = points.size(); count > limit; --count) joiner.joinCheapest();
  return joiner.survivors();
}

}  // namespace rubato
