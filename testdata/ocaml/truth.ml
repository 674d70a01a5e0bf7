(* What the OCaml programs use to write their truth files. *)

let address x = Nativeint.to_int (Obj.raw_field (Obj.repr (Sys.opaque_identity (ref x))) 0)
let size x = 8 * (1 + Obj.size (Obj.repr x))
let reachable x = 8 * Obj.reachable_words (Obj.repr x)
let out = open_out Sys.argv.(1)
let claim format = Printf.fprintf out (format ^^ "\n")

(* A regular expression for just that name. *)
let quote name =
  let escape = function ('a' .. 'z' | 'A' .. 'Z' | '0' .. '9') as c -> String.make 1 c | c -> Printf.sprintf "[%c]" c in
  String.concat "" (List.map escape (List.of_seq (String.to_seq name)))

let object_at x name = claim "object\t0x%x\t%d\t%s" (address x) (size x) (quote name)
let count name number = claim "count\tocaml\t%s\t%d\t0" (quote name) number
let retained root bytes = claim "retained\t%s\t%d\t1" (quote root) bytes

(* After this, blocks stay where they are. *)
let settle () =
  Gc.set { (Gc.get ()) with max_overhead = 1_000_000 };
  Gc.full_major ();
  Gc.full_major () (* the first still counts the forced lazy values that it skips *)

let live () = claim "live\tocaml\t%d\t1" (8 * (Gc.stat ()).live_words)

let ready () =
  close_out out;
  print_endline "ready"

let wait () =
  ready ();
  try while true do ignore (input_char stdin) done with End_of_file -> ()
