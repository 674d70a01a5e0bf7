(* build: cp "$SRC" .; ocamlfind ocamlopt -g -package lablgtk3 -linkpkg -o "$OUT" widgets.ml *)
(* GTK labels that only an OCaml variable holds. *)
let locale = GMain.init ()

let labels = Array.init 5000 (fun i -> GMisc.label ~text:(string_of_int i) ())

let () =
  Gc.compact ();
  print_endline "ready";
  (try ignore (read_line ()) with End_of_file -> ());
  ignore (Sys.opaque_identity labels)
