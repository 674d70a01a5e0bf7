(* Each export registers a cleanup with at_exit, and the closure captures the export's record. The standard
   library's chain of exit functions so keeps every finished export with its rows.
   needs: ocaml
   build: cp "$SRC" batch.ml && ocamlopt -g -bin-annot batch.ml -o "$OUT" *)

module Names = Map.Make (Int)

type row = { label : string; amounts : float array }
type export = { mutable lock_file : string option; rows : row list }

let directory = ref Names.empty

let in_use () =
  Gc.full_major ();
  (Gc.stat ()).live_words * (Sys.word_size / 8)

let[@inline never] run_export number =
  let row n = { label = Names.find ((number + n) mod 60_000) !directory ^ " (copy)"; amounts = Array.make 12 1.5 } in
  let export = { lock_file = Some (Printf.sprintf "export-%d.lock" number); rows = List.init 40 row } in
  let remove_lock () = Option.iter Sys.remove export.lock_file in
  at_exit remove_lock;
  export.lock_file <- None;
  List.length export.rows

let () =
  for n = 0 to 59_999 do
    directory := Names.add n (Printf.sprintf "Customer %-70d" n) !directory
  done;
  let before = in_use () in
  for number = 1 to 4200 do
    ignore (run_export number)
  done;
  let truth = open_out Sys.argv.(1) in
  Printf.fprintf truth "cause\tat_exit|exit_function|remove_lock|run_export|Batch\\.(export|row)\\b\t%d\t30\n"
    (in_use () - before);
  close_out truth;
  print_endline "ready";
  try
    while true do
      ignore (run_export (String.length (read_line ())))
    done
  with End_of_file -> ()
