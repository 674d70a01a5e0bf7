(* A fleet tracker stores each vehicle's latest report with Hashtbl.add where Hashtbl.replace was meant. Look-ups
   find the newest binding, and every older one stays hidden under it. The stops, the drivers and the speed grid are
   healthy. The expectation is model-labelled.

   needs: ocaml
   build: cp "$SRC" tracker.ml && ocamlopt -g -bin-annot tracker.ml -o "$OUT"
*)
type position_report = { seen_at : int; speed : float; sentence : string }
type stop = { name : string; routes : int list }

let cause = "latest_reports|position_report|GPRMC"
let stops = Array.init 40000 (fun n -> { name = Printf.sprintf "High Street %d" n; routes = [ n mod 90; n mod 7 ] })
let drivers : (int, string) Hashtbl.t = Hashtbl.create 16
let speed_grid = Array.make_matrix 700 700 0.0
let latest_reports : (int, position_report) Hashtbl.t = Hashtbl.create 1024

let ingest vehicle seen_at =
  let speed = float_of_int ((vehicle + seen_at) mod 50) in
  let sentence =
    Printf.sprintf "$GPRMC,%06d,A,51%02d.%03d,N,000%02d.%03d,W,%05.1f,084.4,230324,003.1,W" seen_at (vehicle mod 60)
      (seen_at mod 1000) (seen_at mod 60) vehicle speed
  in
  Hashtbl.add latest_reports vehicle { seen_at; speed; sentence };
  speed_grid.(vehicle mod 700).(seen_at mod 700) <- (Hashtbl.find latest_reports vehicle).speed

let live_bytes () =
  Gc.full_major ();
  (Gc.stat ()).live_words * (Sys.word_size / 8)

let () =
  for n = 1 to 20000 do
    Hashtbl.replace drivers n (Printf.sprintf "Driver %d, depot %d" n (n mod 14))
  done;
  let before = live_bytes () in
  for seen_at = 1 to 450 do
    for vehicle = 0 to 899 do
      ingest vehicle seen_at
    done
  done;
  let truth = open_out Sys.argv.(1) in
  Printf.fprintf truth "cause\t%s\t%d\t30\n" cause (live_bytes () - before);
  close_out truth;
  print_endline "ready";
  (try
     while true do
       ignore (input_line stdin)
     done
   with End_of_file -> ());
  ignore (Sys.opaque_identity (stops, drivers, speed_grid, latest_reports))
