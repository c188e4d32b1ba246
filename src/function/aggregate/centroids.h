#pragma once

#include <span>

// Summaries of a distribution as weighted points. Each function works in place, and returns the points
// that are left, in ascending order.
namespace rubato {

struct Centroid {
  double mean;
  double weight;
};

using Centroids = std::span<Centroid>;

// Dunning's t-digest of points that ascend: centroids are small near both ends, and about as many as
// `compression`. Successive passes start from alternate ends, so that neither is favoured.
Centroids compressDigest(Centroids sorted, double compression, bool fromTop);
double digestQuantile(Centroids digest, double quantile);

// The streaming histogram of Ben-Haim and Tom-Tov: joins the neighbours whose joining adds the least
// squared error, until `limit` are left.
Centroids joinNearest(Centroids points, size_t limit);

}  // namespace rubato
