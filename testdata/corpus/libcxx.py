# needs: elfutils clang libtomlplusplus-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""A package index on clang and libc++: manifests parsed by Debian's toml++, and the standard containers around them."""
import os
import random
import subprocess
import sys

DRIVER = r"""
#include <deque>
#include <functional>
#include <iostream>
#include <list>
#include <set>
#include <unordered_map>
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

struct Download { long at; int mirror; };
struct Author { std::string mail; int packages; };
struct Review { std::string text; int stars; };
struct Package {
    toml::table manifest;
    std::shared_ptr<Author> author;
    std::list<Review> reviews;
    std::set<int> versions;
    std::function<size_t()> on_yank;
};

std::unordered_map<std::string, std::unique_ptr<Package>> packages;
std::deque<Download> downloads;

int main()
{
    std::shared_ptr<Author> author;
    int i = 0;
    for (std::string source; std::getline(std::cin, source, '\f'); i++) {
        auto package = std::make_unique<Package>();
        package->manifest = toml::parse(source);
        std::string name = package->manifest["package"]["name"].value_or(std::string());
        if (i % 3 == 0)
            author = std::make_shared<Author>(Author{name + "@maintainers.example.org", 3});
        package->author = author;
        for (int k = 0; k < i % 4; k++)
            package->reviews.push_back({"It does what it says on the tin: " + name, k + 2});
        for (int k = 0; k <= i % 5; k++)
            package->versions.insert(100 + k);
        package->on_yank = [name, i] { return packages.erase(name) + i; };
        for (int k = 0; k < 20; k++)
            downloads.push_back({1700000000 + i * 20 + k, k % 6});
        packages[name] = std::move(package);
    }
}
"""

LABELS = r"""
.*allocator<.*__tree_node<.*toml::v3::key.*              96    std::map<toml::...key, ...> node | std::__tree_node<...toml::...key...>
.*allocator<.*__tree_node<int, .*                        32    std::set<int> node | std::__tree_node<int, void *>
.*allocator<.*__list_node<Review, .*                     48    std::list<Review> node | std::__list_node<Review, void *>
.*allocator<.*__hash_node_base<.*                        8n    std::unordered_map<std::string, ...> buckets | std::__hash_node_base<...> *[]
.*allocator<.*__hash_node<.*                             48    std::unordered_map<std::string, ...> node | std::__hash_node<...Package...>
.*allocator<.*__shared_ptr_emplace<Author.*              56    Author | std::shared_ptr<Author>... | std::__shared_ptr_emplace<Author...>
.*allocator<.*__function::__func<.*                      40    std::__function::__func<...> | ...lambda...
.*allocator<Download>::allocate                          4096  Download[] | std::deque<Download> block
.*allocator<Download\*>::allocate                        8n    Download *[] | std::deque<Download> map
.*allocator<.*unique_ptr<toml::v3::node.*                8n    std::unique_ptr<toml::...node...>[]
.*allocator<char>::allocate|std::__1::basic_string<.*    1n    char[] | std::string...
.*make_unique<Package>                                   192   Package
.*emplace_hint<toml::v3::table.*|.*::parse_inline_table  72    toml::...table
.*::parse_array                                          64    toml::...array
.*::parse_value_known_prefixes                           72    toml::...value<std::...string...>
.*::parse_value_known_prefixes                           48    toml::...value<bool>
.*::parse_value@parser.inl:2801                          56    toml::...value<double>
.*::parse_value@parser.inl:2868                          56    toml::...value<long>
.*::parse_value@parser.inl:2977                          48    toml::...value<toml::...date>
"""


def manifest(i):
    pick = random.Random(i)
    needs = "".join(f'library-{n} = {{ version = "1.{n % 9}", optional = true }}\n'
                    for n in pick.sample(range(900), pick.randrange(3)))
    return (f'[package]\nname = "a-rather-useful-package-{i}"\nedition = {2015 + i % 9}\nscore = {pick.random()}\n'
            f'released = 2024-0{1 + i % 9}-1{i % 10}\ndescription = "{"It parses things. " * pick.randrange(6)}"\n'
            f'keywords = {[f"word{k}" for k in range(pick.randrange(4))]}\n[dependencies]\n{needs}\f')


if sys.argv[1:] == ["install"]:
    subprocess.run([os.environ["HERE"] + "/oracle/clang-libcxx", "-std=c++17", "-g", "-gdwarf-aranges", "-O2", "-xc++", "-",
                    "-o", os.environ["OUT"]], input=DRIVER, text=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS, feed="".join(map(manifest, range(1500))),
               wrappers=r".*__libcpp_(operator_new|allocate).*")
