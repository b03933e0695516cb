#pragma once

#include "common/reference/attention.hpp"
#include "common/reference/ragged.hpp"

namespace kzoo::reference::paged_decode {

constexpr int64_t kPageTokens = 16;

struct Problem {
  Bf16* q;
  Bf16* k_pool;
  Bf16* v_pool;
  int32_t* start;
  int32_t* page;
  int32_t* tail;
  Bf16* o;
  int64_t batch;
  int64_t pages;
  int64_t max_pages;
  int64_t kv_heads;
  int64_t group;
  int64_t min_pages;  // an option: of a request, where the shape allows it

  [[nodiscard]] KZOO_HD int64_t heads() const { return kv_heads * group; }
  [[nodiscard]] KZOO_HD int64_t page_values() const { return kPageTokens * kv_heads * kHeadDim; }

  // Tokens are numbered along the page table, and a request's end short of its last page's.
  [[nodiscard]] KZOO_HD int64_t end_token(int64_t request) const {
    return (start[request + 1] - 1) * kPageTokens + tail[request];
  }

  // Where a token's key or value for a query head lies in its pool.
  [[nodiscard]] KZOO_HD int64_t place(int64_t token, int64_t head) const {
    return page[token / kPageTokens] * page_values() +
           (token % kPageTokens * kv_heads + head / group) * kHeadDim;
  }
};

template <class Run>
void generate(Problem p, Random random, Run& run) {
  run.each(1, [=] KZOO_HD(int64_t) {
    const int64_t least = p.min_pages * p.batch <= p.pages ? p.min_pages : 1;
    split_unevenly(p.start + 1, p.batch, p.pages, least, p.max_pages, random.stream(0));
    p.start[0] = 0;
    for (int64_t b = 0; b < p.batch; ++b) {
      p.start[b + 1] += p.start[b];
      p.tail[b] = static_cast<int32_t>(1 + random.stream(1).below(b, kPageTokens));
    }
  });
  // Multiplying by a prime that is larger than the pool shuffles it.
  run.each(p.pages, [=] KZOO_HD(int64_t entry) {
    p.page[entry] =
        static_cast<int32_t>((entry + random.stream(2).below(0, p.pages)) * 2654435761 % p.pages);
  });
  run.each(p.batch * p.heads() * kHeadDim,
           [=] KZOO_HD(int64_t i) { p.q[i] = query_noise(random.stream(3), i); });
  run.each(p.pages * p.page_values(), [=] KZOO_HD(int64_t i) {
    p.k_pool[i] = key_noise(random.stream(4), i);
    p.v_pool[i] = Bf16::nearest(random.stream(5).normal(i));
  });
  run.each(p.batch * p.page_values(), [=] KZOO_HD(int64_t i) {
    const int64_t request = i / p.page_values();
    const int64_t within = i % p.page_values();
    if (within / (p.kv_heads * kHeadDim) < p.tail[request]) return;
    const int64_t at = p.page[p.start[request + 1] - 1] * p.page_values() + within;
    p.k_pool[at] = p.v_pool[at] = Bf16{0x7FC0};  // NaN
  });
}

// One page's share of the sums for one head.
KZOO_HD inline AttentionSums attend(const Problem& p, int64_t entry, int64_t head) {
  int64_t request = 0;
  while (p.start[request + 1] <= entry) ++request;
  const Bf16* q = p.q + (request * p.heads() + head) * kHeadDim;

  AttentionSums sums{};
  for (int64_t t = entry * kPageTokens; t < (entry + 1) * kPageTokens && t < p.end_token(request);
       ++t) {
    const int64_t at = p.place(t, head);
    double dot = 0;
    for (int64_t c = 0; c < kHeadDim; ++c) dot += double{q[c]} * p.k_pool[at + c];
    const double weight = attention_weight(dot);
    for (int64_t c = 0; c < kHeadDim; ++c) sums.weighted[c] += weight * p.v_pool[at + c];
    sums.weights += weight;
    sums.squared_weights += weight * weight;
  }
  return sums;
}

template <class Run>
void check(Problem p, Run& run) {
  const Sample sample = run.sample();  // of heads
  auto* of_page = run.template scratch<AttentionSums>(p.pages * p.heads());
  run.each(p.pages * p.heads(), [=] KZOO_HD(int64_t i) {
    if (sample.includes(i % p.heads())) of_page[i] = attend(p, i / p.heads(), i % p.heads());
  });
  run.expect(p.o, p.batch * p.heads() * kHeadDim, [=] KZOO_HD(int64_t i) {
    const int64_t head = i / kHeadDim % p.heads();
    const int64_t request = i / kHeadDim / p.heads();
    if (!sample.includes(head)) return Expected::not_sampled();
    double weighted = 0;
    double weights = 0;
    double squared_weights = 0;
    for (int64_t entry = p.start[request]; entry < p.start[request + 1]; ++entry) {
      const AttentionSums& sums = of_page[entry * p.heads() + head];
      weighted += sums.weighted[i % kHeadDim];
      weights += sums.weights;
      squared_weights += sums.squared_weights;
    }
    return Expected{weighted / weights, rounding_scale(squared_weights, weights)};
  });
}

}  // namespace kzoo::reference::paged_decode
