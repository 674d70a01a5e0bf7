# needs: elfutils g++ libboost1.81-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Boost's property trees, holding parsed settings."""
import os
import subprocess
import sys

DRIVER = r"""
#include <boost/property_tree/ptree.hpp>
#include <cstdio>

std::vector<boost::property_tree::ptree> accounts(600);

int main()
{
    for (int i = 0; i < 600; i++) {
        accounts[i].put("owner.name", "the account holder with number " + std::to_string(i));
        accounts[i].put("owner.age", i % 90);
        for (int k = 0; k < i % 4; k++)
            accounts[i].add("notification_addresses.mail", "user" + std::to_string(k) + "@mail.example.org");
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
.*new_allocator<boost::multi_index::detail::sequenced_index_node<.*  112  boost::multi_index...node... | boost::multi_index...head
boost::property_tree::basic_ptree<.*::basic_ptree                    32   boost::multi_index...multi_index_container<...>
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('g++ -g -w -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
