# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""JsonCpp holding parsed settings with their comments."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include <json/json.h>

std::vector<Json::Value> settings(700);

int main()
{
    char text[1000];
    for (int i = 0; i < 700; i++) {
        std::sprintf(text, "// tenant %d\n{\"name\": \"tenant-%d\", \"quota\": %d.5, \"hosts\": [\"a.example.org\", %d],"
                           " \"limits\": {\"open files\": 1024, \"on\": true}}", i, i, i, i);
        Json::Reader().parse(std::string(text), settings[i]);
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
Json::Value::Comments::set  96  std::array<std::string, 3...>
Json::Value::Value          48  std::map<Json::Value::CZString, Json::Value>
.*duplicate\w*StringValue   1n  char[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" libjsoncpp && cd source && cat src/lib_json/json_value.cpp - | g++ -g -w -Iinclude -Isrc/lib_json'
                   ' -xc++ - src/lib_json/json_reader.cpp src/lib_json/json_writer.cpp -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
