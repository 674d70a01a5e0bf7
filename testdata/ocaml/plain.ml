(* build: cp $SRC . && ocamlopt plain.ml -o $OUT

   Old compilers can build this one too. *)

let () =
  ignore (Sys.opaque_identity Sys.ocaml_version);
  print_endline "ready";
  ignore (read_line ())
