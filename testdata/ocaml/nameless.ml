(* A program as it is shipped: stripped, and without the compiler's files.
   build: cp "$SRC" nameless.ml && ocamlopt $FLAGS nameless.ml -o "$OUT" && strip "$OUT" && rm nameless.cm* *)
type visit = { id : int; page : string; a : int; b : int; c : int; d : int; e : int; f : int; g : int; h : int; i : int }

let count = 10_000
let settings = Hashtbl.create 16
let visits = Hashtbl.create 16
let[@inline never] configure name = Hashtbl.replace settings name ()
let[@inline never] find_visit id = Hashtbl.find visits id

let[@inline never] new_visit id =
  { id; page = String.make 100 'p'; a = id; b = id; c = id; d = id; e = id; f = id; g = id; h = id; i = id }

let () =
  configure "quiet";
  for id = 1 to count do
    Hashtbl.add visits id (new_visit id)
  done;
  Gc.full_major ();
  let truth = open_out Sys.argv.(1) in
  Printf.fprintf truth "cause\t%s\t%d\t10\n"
    {|Nameless\.<field \d+ used by find_visit>.* 10,000 blocks \(tag 0, 11 fields\), a shape built in Nameless\.new_visit|}
    (8 * Obj.reachable_words (Obj.repr visits));
  close_out truth;
  print_endline "ready";
  try ignore (input_line stdin) with End_of_file -> ()
