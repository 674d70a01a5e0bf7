(* build: cp "$SRC" "$HERE/snapshot_stubs.c" .; ocamlopt -g -I "$KIT/../client" -o "$OUT" snapshot_stubs.c from_ocaml.ml *)
external snapshot : string -> unit = "snapshot"

type order = { id : int; quantity : int }

let orders : order list ref = ref []

let () =
  snapshot "before";
  orders := List.init 5000 (fun id -> { id; quantity = id + 1 });
  snapshot "after";
  if List.length !orders = 5000 then print_endline "done"
