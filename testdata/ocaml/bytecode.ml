(* build: cp $SRC $HERE/truth.ml . && echo 'let () = Bytecode.run ()' >main.ml && ocamlc -g -bin-annot $FLAGS -I +unix -I +threads unix.cma threads.cma truth.ml bytecode.ml main.ml -o $OUT

   A module with a table, and two threads with lists on their stacks. *)

type entry = { key : string; hits : int }

let table : (int, entry) Hashtbl.t = Hashtbl.create 16
let find number = Hashtbl.find table number
let started = Semaphore.Counting.make 0

let worker () =
  let held = Bytes.create 400_000 in
  Semaphore.Counting.release started;
  Semaphore.Counting.acquire (Semaphore.Counting.make 0);
  ignore (Sys.opaque_identity held)

let run () =
  for i = 1 to 20_000 do Hashtbl.add table i { key = string_of_int i; hits = i } done;
  for _ = 1 to 2 do
    ignore (Thread.create worker ());
    Semaphore.Counting.acquire started
  done;
  let open Truth in
  settle ();
  live ();
  count "Bytecode.entry" 20_000;
  retained "Bytecode" (reachable table);
  retained "OCaml stack" (2 * 400_000);
  wait ()
