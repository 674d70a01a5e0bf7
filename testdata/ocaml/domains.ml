(* build: cp $SRC $HERE/truth.ml . && ocamlopt -g -bin-annot truth.ml domains.ml -o $OUT && ${AFTER:-true} $OUT

   For OCaml 5: blocks held by other domains, left by an ended one, and on the stacks of fibers. *)

open Effect.Deep

type _ Effect.t += Pause : unit Effect.t
type result = { number : int; text : string }

let results count = List.init count (fun number -> { number; text = string_of_int number })
let paused : (unit, unit) continuation Queue.t = Queue.create ()
let inherited = ref []
let started = Semaphore.Counting.make 0
let finish = Semaphore.Counting.make 0
let scratch = Domain.DLS.new_key (fun () -> Bytes.empty)

let[@inline never] task () =
  let held = Bytes.create 200_000 in
  Effect.perform Pause;
  ignore (Sys.opaque_identity held)

let run f =
  try_with f ()
    { effc = (fun (type a) (e : a Effect.t) ->
          match e with Pause -> Some (fun (k : (a, unit) continuation) -> Queue.add k paused) | _ -> None) }

let[@inline never] worker () =
  let held = List.init 5_000 string_of_int in
  Domain.DLS.set scratch (Bytes.create 300_000);
  Semaphore.Counting.release started;
  Semaphore.Counting.acquire finish;
  ignore (Sys.opaque_identity held)

let[@inline never] in_fiber () =
  let held = Bytes.create 150_000 in
  Truth.wait ();
  ignore (Sys.opaque_identity held)

let[@inline never] in_parent () =
  let held = Bytes.create 160_000 in
  run in_fiber;
  ignore (Sys.opaque_identity held)

let () =
  for _ = 1 to 20 do run task done;
  for _ = 1 to 2 do
    ignore (Domain.spawn worker);
    Semaphore.Counting.acquire started
  done;
  let open Truth in
  claim "retained\tDomains\\.paused\t%d\t2" (20 * 200_000);
  retained "Domains.worker()" (2 * reachable (List.init 5_000 string_of_int));
  retained "Domain.DLS" (2 * 300_000);
  retained "Domains.in_fiber()" 150_000;
  retained "Domains.in_parent()" 160_000;
  count "Domains.result" 20_000;
  count "continuation" 20;
  flush out;
  Gc.full_major ();
  inherited := Domain.join (Domain.spawn (fun () -> results 20_000));
  in_parent ()
