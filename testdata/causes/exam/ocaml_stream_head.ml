(* A lazy stream of samples is read through a cursor, but the record also keeps its first cell in the field origin,
   so every cell that was ever forced stays alive. The table of stations is the decoy.

   needs: ocaml
   build: cp "$SRC" telemetry.ml && ocamlopt -g -bin-annot telemetry.ml -o "$OUT" *)

type sample = { station : int; spectrum : float array }
type stream = Cell of sample * stream Lazy.t
type reader = { origin : stream; mutable cursor : stream; mutable energy : float }

let stations : (int, string * float array) Hashtbl.t = Hashtbl.create 1024

let rec samples_from n =
  let sample = { station = n mod 20_000; spectrum = Array.make (40 + (n mod 50)) (float n) } in
  Cell (sample, lazy (samples_from (n + 1)))

let downlink =
  let origin = samples_from 0 in
  { origin; cursor = origin; energy = 0. }

let advance reader =
  let (Cell (sample, rest)) = reader.cursor in
  let _, gains = Hashtbl.find stations sample.station in
  reader.energy <- reader.energy +. (gains.(0) *. sample.spectrum.(0));
  reader.cursor <- Lazy.force rest

let live_bytes () =
  Gc.full_major ();
  (Gc.stat ()).live_words * (Sys.word_size / 8)

let () =
  for id = 0 to 19_999 do
    Hashtbl.add stations id (Printf.sprintf "station %d" id, Array.make 24 1.)
  done;
  let before = live_bytes () in
  for _ = 1 to 100_000 do
    advance downlink
  done;
  let grown = live_bytes () - before and truth = open_out Sys.argv.(1) in
  Printf.fprintf truth "cause\t%s\t%d\t25\n" {|\borigin\b|\bdownlink\b|Telemetry\.(sample|stream|Cell)\b|} grown;
  close_out truth;
  print_endline "ready";
  try
    while true do
      ignore (read_line ());
      advance (Sys.opaque_identity downlink)
    done
  with End_of_file -> ()
