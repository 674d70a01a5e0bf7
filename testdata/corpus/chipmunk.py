# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Chipmunk2D in the middle of a simulation, with shapes and joints of every kind."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "chipmunk/chipmunk.h"

cpSpace *space;

int main(void)
{
    space = cpSpaceNew();
    cpSpaceSetGravity(space, cpv(0, -100));
    cpBody *last = cpSpaceGetStaticBody(space);
    for (int i = 0; i < 1200; i++) {
        cpBody *body = cpSpaceAddBody(space, cpBodyNew(1 + i % 5, 10));
        cpBodySetPosition(body, cpv(i % 40 * 9.5, i / 40 * 9.5));
        cpSpaceAddShape(space, i % 3 == 0   ? cpCircleShapeNew(body, 5, cpvzero)
                               : i % 3 == 1 ? cpBoxShapeNew(body, 8, 8, 0.1)
                                            : cpSegmentShapeNew(body, cpv(-4, 0), cpv(4, 0), 1));
        cpConstraint *joint = i % 8 == 0   ? cpPinJointNew(last, body, cpvzero, cpvzero)
                              : i % 8 == 1 ? cpSlideJointNew(last, body, cpvzero, cpvzero, 5, 15)
                              : i % 8 == 2 ? cpDampedSpringNew(last, body, cpvzero, cpvzero, 10, 5, 1)
                              : i % 8 == 3 ? cpGearJointNew(last, body, 0.5, 2)
                              : i % 8 == 4 ? cpSimpleMotorNew(last, body, 1.5)
                                           : NULL;
        if (joint)
            cpSpaceAddConstraint(space, joint);
        last = body;
    }
    for (int i = 0; i < 5; i++)
        cpSpaceStep(space, 0.01);
    return getchar() != EOF;
}
"""

LABELS = r"""
cpBodyAlloc                  1n  struct cpBody
cpCircleShapeAlloc           1n  struct cpCircleShape
cpSegmentShapeAlloc          1n  struct cpSegmentShape
cpPolyShapeAlloc             1n  struct cpPolyShape
cpPinJointAlloc              1n  struct cpPinJoint
cpSlideJointAlloc            1n  struct cpSlideJoint
cpDampedSpringAlloc          1n  struct cpDampedSpring
cpGearJointAlloc             1n  struct cpGearJoint
cpSimpleMotorAlloc           1n  struct cpSimpleMotor
cpBBTreeAlloc                1n  struct cpBBTree
cpSpaceAlloc                 1n  struct cpSpace
cpArrayNew@cpArray.c:30      16  struct cpArray
cpArray\w+                   8n  void *[] | struct ... *[]
PairFromPool                 1n  struct Pair[]
NodeFromPool                 1n  struct Node[]
getUnusedBin                 1n  struct cpHashSetBin[]
cpHashSetNew@cpHashSet.c:59  1n  struct cpHashSet
cpHashSet\w+                 8n  struct cpHashSetBin *[]
cpSpaceAllocContactBuffer    1n  struct cpContactBuffer
cpSpaceArbiterSetTrans       1n  struct cpArbiter[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" chipmunk && cd source && rm src/cpHasty* && cc -g -w -Iinclude -xc - src/*.c'
                   ' -lm -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
