# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""tinyobjloader holding meshes and their materials."""
import os
import subprocess
import sys

DRIVER = r"""
#define TINYOBJLOADER_IMPLEMENTATION
#include "tiny_obj_loader.h"

std::map<std::string, tinyobj::ObjReader> models;

int main()
{
    for (int i = 0; i < 200; i++) {
        std::string n = std::to_string(i), mesh = "mtllib paint\n";
        for (int k = 0; k < 2 + i % 4; k++)
            mesh += "o a part of the model " + n + "\nv 0 0 " + n + "\nv 1 0 0\nv 0 1.5 0\nvn 0 0 1\nusemtl red\n"
                    "f -1//1 -2//1 -3//1\nl 1 2\n";
        models["models/vehicle_" + n].ParseFromString(mesh, "newmtl red\nKd 1 0 0\nmap_Kd textures/red_paint.png\nx y");
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" tinyobjloader && g++ -g -w -Isource -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
