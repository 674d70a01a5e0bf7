(* build: cp $SRC $HERE/truth.ml . && echo 'type part = { id : int } let parts = List.init 3000 (fun id -> { id })' >parts.ml && ocamlopt -g -shared parts.ml -o parts.cmxs && ocamlopt -g -linkall -I +dynlink dynlink.cmxa truth.ml plugin.ml -o $OUT

   Loads a module whose variable holds 3000 records of two words, in list cells of three. *)

let () =
  Dynlink.loadfile (Filename.concat (Filename.dirname Sys.executable_name) "parts.cmxs");
  Truth.count "Parts.part" 3000;
  Truth.retained "Parts.parts" (3000 * 5 * 8);
  Truth.wait ()
