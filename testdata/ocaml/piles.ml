(* Closures without a name of their own, and a buffer beside which the collector keeps as much room.
   build: cp "$SRC" piles.ml && ocamlopt -bin-annot piles.ml -o "$OUT" *)
let count = 1000 and size = 8000
let listeners = ref []
let log = Buffer.create 16

let[@inline never] subscribe page = listeners := (fun () -> String.length page) :: !listeners

let () =
  for _ = 1 to count do
    subscribe (String.make size 'p');
    Buffer.add_string log (String.make size 'l')
  done;
  Gc.full_major ();
  let truth = open_out Sys.argv.(1) in
  List.iter (fun words -> Printf.fprintf truth "cause\t%s\t%d\t10\n" words (count * size))
    [ {|Piles\.listeners.* keeps 1,000 closure Piles\.subscribe\.\(fun\)|}; {|Piles\.log|} ];
  close_out truth;
  print_endline "ready";
  try ignore (input_line stdin) with End_of_file -> ()
