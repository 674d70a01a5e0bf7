# needs: elfutils g++ libabsl-dev pkgconf
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Debian's Abseil holding a monitoring server: Swiss tables, B-trees, inlined vectors and erased callables."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include <memory>
#include <string>
#include <vector>
#include <absl/container/btree_map.h>
#include <absl/container/fixed_array.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>
#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

struct Sample { long at; double value; };
struct Label { std::string key, value; };
struct Owner { std::string team; int pager; };
struct Series {
    absl::InlinedVector<Sample, 2> recent;
    absl::flat_hash_map<int, std::string> annotations;
    std::vector<Label> labels;
    absl::StatusOr<std::unique_ptr<Owner>> owner;
};
struct Host { std::string rack; absl::flat_hash_set<long> ports; };
struct Incident { std::string summary; int severity; };
struct Bucket { double bound; long count; };
struct Histogram { absl::FixedArray<Bucket, 0> buckets; long total; };
struct Notify {
    std::string address;
    long threshold;
    bool operator()(long value) { return value > threshold && !address.empty(); }
};

absl::flat_hash_map<std::string, std::unique_ptr<Series>> series;
absl::node_hash_map<std::string, Host> hosts;
absl::btree_map<long, Incident> incidents;
absl::btree_map<int, std::unique_ptr<Histogram>> histograms;
std::vector<absl::AnyInvocable<bool(long)>> alerts;

static std::string text(const char *stem, int i) { return stem + std::to_string(i); }

static void add_series(int i)
{
    auto one = std::make_unique<Series>();
    for (int k = 0; k < i % 9; k++)
        one->recent.push_back({1700000000 + 15 * k, i * 0.25 + k});
    for (int k = 0; k < i % 3; k++)
        one->annotations[k] = text("deployed revision ", i + k);
    for (int k = 0; k <= i % 2; k++)
        one->labels.push_back({text("key", k), text("europe-west-zone-", i % 40)});
    one->owner = std::make_unique<Owner>(Owner{text("site reliability ", i % 30), i});
    series[text("http_requests_total_", i)] = std::move(one);
}

int main()
{
    for (int i = 0; i < 4000; i++) {
        add_series(i);
        incidents[i * 7919L % 100003] = {text("Disk nearly full on volume ", i), i % 4};
        if (i % 2)
            continue;
        Host &host = hosts[text("worker.cluster.example.org-", i)];
        host.rack = text("rack-", i % 64);
        for (int k = 0; k < i % 11; k++)
            host.ports.insert(8000 + k * 13);
        auto &histogram = histograms[i];
        histogram.reset(new Histogram{absl::FixedArray<Bucket, 0>(4 + i % 7, Bucket{0.5 * i, i}), i});
        alerts.push_back(Notify{text("oncall@example.org?rule=", i), i});
    }
    for (int i = 0; i < 4000; i += 10)
        series.erase(text("http_requests_total_", i));
    return std::getchar() != EOF;
}
"""

LABELS = r"""
.*make_unique<Series>                     120  Series
.*make_unique<Owner, Owner>               40   Owner
main                                      24   Histogram
.*InitializeRemoteManager<Notify.*        40   Notify
.*MallocAdapter<std::allocator<Sample>.*  16n  Sample[]
.*FixedArray<Bucket.*                     16n  Bucket[]
.*_Vector_base<Label>.*                   64n  Label[]
.*_Vector_base<absl.*                     32n  absl::...AnyInvocable<bool (long)>[]
.*NodeHashMapPolicy<.*::new_element<.*    104  std::pair<std::string, Host> | absl::...node_hash_map<std::string, Host...> node
.*btree<.*map_params<long, .*             8n   absl::...btree_node<...Incident...> | absl::...btree_map<long, Incident...> node
.*btree<.*map_params<int, .*              8n   absl::...btree_node<...Histogram...> | absl::...btree_map<int, ...Histogram...> node
# Control bytes and then slots, in one block: the name of the table, or of either part, is accepted.
.*FlatHashMapPolicy<std::string, .*       8n   ...flat_hash_map<std::string, ...Series...> buckets | ...map_slot_type<std::string, ...Series...>[] | std::pair<std::string, ...Series...>[] | absl::...ctrl_t[]
.*FlatHashMapPolicy<int, .*               8n   ...flat_hash_map<int, std::string...> buckets | ...map_slot_type<int, std::string>[] | std::pair<int, std::string>[] | absl::...ctrl_t[]
.*FlatHashSetPolicy<long>.*               8n   absl::...flat_hash_set<long...> buckets | long[] | absl::...ctrl_t[]
.*NodeHashMapPolicy<.*::initialize_slots  8n   ...node_hash_map<std::string, Host...> buckets | std::pair<std::string, Host> *[] | absl::...ctrl_t[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('g++ -std=c++17 -g -O2 -DNDEBUG -xc++ - -o "$OUT"'
                   " $(pkgconf --libs absl_flat_hash_map absl_statusor)", input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS, wrappers=r".*(new_allocator|allocator_traits)<.*::allocate|.*::Allocate<8ul>")
