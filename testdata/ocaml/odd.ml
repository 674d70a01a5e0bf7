(* build: cp $SRC $HERE/truth.ml . && ocamlopt -g truth.ml odd.ml -o $OUT

   Changes what the runtime keeps, as $ODD says: its version, or the header of a block. *)

let pair = Array.init 2 (fun _ -> Bytes.create 8)

let () =
  Truth.settle ();
  (match Sys.getenv_opt "ODD" with
  | Some "version" -> Bytes.set (Bytes.unsafe_of_string Sys.ocaml_version) 0 '9'
  | Some "header" ->
      Printf.fprintf Truth.out "0x%x" (Truth.address pair.(0) - 8);
      Bytes.unsafe_set pair.(0) (-2) '\255'
  | _ -> ());
  Truth.wait ()
