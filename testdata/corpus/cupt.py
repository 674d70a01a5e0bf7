# needs: elfutils cupt cupt-dbg
# build: "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Debian's cupt, a package manager in C++, asking whether to go on with a simulated upgrade.

Its root is a scratch folder with an invented archive, so the system's packages play no part.
"""
import random
from pathlib import Path

import oracle

PACKAGES, INSTALLED = 3000, 1100

LABELS = r"""
.*::parseBinaryVersion                               832  cupt::cache::BinaryVersion
.*::newBinaryPackage                                 32   cupt::cache::BinaryPackage
.*::__add_actions_to_fix_dependency                  56   cupt::internal::Solution::Action
.*::getVertexPtrForRelationExpression                24   cupt::...::RelationExpressionVertex
.*@dependencygraph.cpp:650                           32   cupt::...::VersionVertex
.*@dependencygraph.cpp:936                           32   cupt::...::CustomUnsatisfiedVertex
.*@dependencygraph.cpp:996                           80   cupt::...::UserRelationExpressionVertex
.*::PackageEntryMap>::CowMap                         32   cupt::internal::PackageEntryMap
.*::BrokenSuccessorMap>::CowMap                      32   cupt::internal::BrokenSuccessorMap
.*::__shared_count<.*::PackageEntryMap\*>            24   std::...PackageEntryMap...
.*::__shared_count<.*::BrokenSuccessorMap\*>         24   std::...BrokenSuccessorMap...
# Inside lambdas the allocator's own frames are lost.
.*::getVertexPtrForVersion.*@new_allocator.h:\d+     88   std::map<std::string, std::vector<cupt::...::BasicVertex *>> node
.*::addUserRelationExpression.*@new_allocator.h:\d+  40   std::set<cupt::...::BasicVertex *> node
"""


def stanza(i, version):
    pick = random.Random(i)

    def earlier():
        return f"libexample-part{pick.randrange(i)}" + pick.choice(["", " (>= 1.0-1)"])

    def need():
        return " | ".join(earlier() for _ in range(pick.choice([1, 1, 1, 2])))

    needs = ", ".join(need() for _ in range(pick.randrange(1, 6) if i else 0))
    return (f"Package: libexample-part{i}\nVersion: {version}\nArchitecture: amd64\nPriority: optional\nSection: libs\n"
            f"Maintainer: Team {i % 90} <team{i % 90}@example.org>\nInstalled-Size: {i + 10}\n"
            + (f"Depends: {needs}\nSuggests: {earlier()}\n" if i else "")
            + (f"Provides: example-virtual-{i % 300}\n" if i % 5 == 0 else "")
            + f"Description: part {i} of an invented distribution\n")


root = Path("root").resolve()
lists = "var/lib/cupt/lists/file____archive_dists_stable_"
files = {
    "pre.conf": f'Dir "{root}/"; Dir::State::status "{root}/status"; Cupt::Directory "{root}/";\n',
    "etc/apt/sources.list": "deb [trusted=yes] file:///archive stable main\n",
    "var/lib/apt/extended_states": "",
    "status": "".join(stanza(i, "1.0-1") + "Status: install ok installed\n\n" for i in range(INSTALLED)),
    lists + "Release": "Suite: stable\nCodename: stable\nComponents: main\nArchitectures: amd64\n",
    lists + "main_binary-amd64_Packages": "".join(
        stanza(i, f"1.{i % 2}-1") + f"Filename: pool/part{i}.deb\nSize: {i + 1000}\nSHA256: {i:064x}\n\n"
        for i in range(PACKAGES)),
}
for name, text in files.items():
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_text(text)
oracle.run(["cupt", "--simulate", "full-upgrade"], LABELS, env={"CUPT_PRE_CONFIG": str(root / "pre.conf")})
