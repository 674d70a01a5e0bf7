# needs: elfutils g++ libprotobuf-dev protobuf-compiler
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Protocol Buffers messages on the heap. The generated code has DWARF, and the library has none."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include "shop.pb.h"

std::vector<std::unique_ptr<shop::Order>> orders;

int main()
{
    for (int i = 0; i < 1200; i++) {
        orders.push_back(std::make_unique<shop::Order>());
        shop::Order &order = *orders.back();
        order.set_customer("customer with the number " + std::to_string(i));
        for (int k = 0; k < i % 6; k++) {
            shop::Line *line = order.add_lines();
            line->set_sku("sku-" + std::to_string(k * i));
            line->set_price(k + 0.5);
            order.add_times(1700000000 + k);
            order.add_notes("please ring twice, says note " + std::to_string(k));
        }
        if (i % 2)
            order.mutable_card()->set_number(4000000 + i);
        else
            order.set_voucher("FREE" + std::to_string(i));
    }
    return std::getchar() != EOF;
}
"""

SCHEMA = """
syntax = "proto3";
package shop;
option optimize_for = LITE_RUNTIME;
message Line { string sku = 1; double price = 2; }
message Card { int64 number = 1; }
message Order {
    string customer = 1; repeated Line lines = 2; repeated int64 times = 3; repeated string notes = 4;
    oneof payment { Card card = 5; string voucher = 6; }
}
"""

LABELS = r"""
.*make_unique<shop::Order>                             112  shop::Order
.*InternalHelper<shop::Line>::New                      40   shop::Line
.*InternalHelper<shop::Card>::New                      32   shop::Card
.*::ArenaStringPtr::Set|.*::RepeatedPtrField<.*>::Add  32   std::string
.*::RepeatedPtrFieldBase::InternalExtend               8n   google::...::RepeatedPtrFieldBase::Rep | shop::Line *[] | std::string *[]
.*::RepeatedField<long>::Reserve                       8n   google::...::RepeatedField<long>::Rep | long[]
"""

if sys.argv[1:] == ["install"]:
    with open("shop.proto", "w") as schema:
        schema.write(SCHEMA)
    subprocess.run('protoc --cpp_out=. shop.proto && cat shop.pb.cc - | g++ -g -I. -xc++ - -lprotobuf-lite -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
