(* build: cp $SRC $HERE/truth.ml $HERE/stubs.c . && ocamlopt -g -bin-annot -I +unix unix.cmxa stubs.c truth.ml mixed.ml -o $OUT

   References that cross between C and OCaml in both directions, and those that must not count. *)

type image

external make_image : int -> image = "make_image"
external register_static : bytes -> unit = "register_static"
external register_listener : image list -> unit = "register_listener"
external hold_and_call : int -> (unit -> unit) -> unit = "hold_and_call"

let gallery = Array.init 50 (fun _ -> make_image 20_000)
let strong = Array.init 100 (fun _ -> Bytes.create 3_000)
let weak = Weak.create 100
let dropped = ref (List.init 30 (fun _ -> make_image 70_000))
let logs = List.init 20 (fun _ -> open_out "/dev/null")
let finalised = Bytes.create 8

let mapped =
  let file = Unix.openfile "mapped.bin" [ O_RDWR; O_CREAT ] 0o600 in
  let array = Unix.map_file file Bigarray.char Bigarray.c_layout true [| 1 lsl 20 |] in
  Bigarray.Genarray.fill array 'm';
  array

let[@inline never] innermost () =
  let open Truth in
  settle ();
  live ();
  dropped := [];
  count "custom example.image" (50 + 30 + 10);
  retained "Mixed.gallery" (reachable gallery + (50 * 20_000));
  retained "Mixed.strong" (reachable strong);
  retained "Mixed.logs" (20 * 65_536);
  retained "registered" 100_000;
  retained "listener" (10 * 40_000);
  retained "Callback.register greeting" 110_000;
  retained "Gc.finalise" 120_000;
  retained "locals of C stubs" 130_000;
  retained "Mixed.outer()" 140_000;
  wait ()

(* Its frame lies beyond a C function's. *)
let[@inline never] outer () =
  let held = Bytes.create 140_000 in
  hold_and_call 130_000 innermost;
  ignore (Sys.opaque_identity held)

let () =
  Array.iteri (fun i bytes -> Weak.set weak i (Some bytes)) strong;
  register_static (Bytes.create 100_000);
  register_listener (List.init 10 (fun _ -> make_image 40_000));
  Callback.register "greeting" (Bytes.create 110_000);
  let captured = Bytes.create 120_000 in
  Gc.finalise (fun _ -> ignore (Sys.opaque_identity captured)) finalised;
  outer ()
