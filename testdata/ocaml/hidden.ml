(* build: cp $SRC $HERE/truth.ml . && ocamlopt -g -bin-annot -rectypes $FLAGS truth.ml hidden.ml -o $OUT && ${AFTER:-true} $OUT

   Values that no variable's type reaches: in a frame, in closures, in an object, behind an existential type, and in
   the collector's own tables. Some have namesakes in shape, which must not be taken for them. *)

type request = { id : int; body : string; headers : (string * string) list }
type state = { pending : (int, request) Hashtbl.t; mutable served : int }
type answer = { host : string; ports : int32 list; weight : float }
type event = Opened of string * int | Moved of float * float * string
type packed = Pack : 'a -> packed
type 'a shape = Leaf of string | Fork of 'a * 'a
type tree = tree shape

(* Only the code could tell these two apart. *)
type buyer = { buyer : string; paid : float; item : string; notes : int list }
type seller = { seller : string; earned : float; lot : string; marks : int list }

module Inner = struct
  type note = { text : string; line : int; column : int; width : float }
end

let count = 2000

let[@inline never] memoize f =
  let seen = Hashtbl.create 16 in
  fun key ->
    match Hashtbl.find_opt seen key with
    | Some value -> value
    | None -> let value = f key in Hashtbl.add seen key value; value

let resolve = memoize (fun host -> { host; ports = [ Int32.of_int (String.length host); 2l ]; weight = 0.5 })
let events = Array.init count (fun n -> Pack (Moved (float n, 1.0, string_of_int n)))
let buyers = Array.init count (fun n -> Pack { buyer = string_of_int n; paid = 1.0; item = "tea"; notes = [ n ] })
let[@inline never] rec grow n : tree = if n = 0 then Leaf (string_of_int n) else Fork (grow (n - 1), grow (n - 1))
let tree = grow 10

let[@inline never] annotate notes = Sys.opaque_identity (fun () -> print_string (List.hd notes).Inner.text)
let printer = annotate (List.init count (fun line -> { Inner.text = "x"; line; column = 0; width = 1.0 }))

type draft = { draft : bytes; cursor : int }

class editor = object
  val history : draft Stack.t = Stack.create ()
  method edit cursor = Stack.push { draft = Bytes.make 40 'd'; cursor } history
end

let editor = new editor

let[@inline never] install_alarm () =
  let history = Bytes.make 300_000 'x' in
  ignore (Gc.create_alarm (fun () -> Bytes.set history 0 'y'))

let sampled = ref [||]

let[@inline never] sample () =
  let is_first = ref true in
  let note _ = if !is_first then (is_first := false; Some (Bytes.make 400_000 'x')) else None in
  ignore (Gc.Memprof.start ~sampling_rate:1.0 { Gc.Memprof.null_tracker with alloc_major = note });
  sampled := Array.make 1000 0;
  Gc.minor () (* by which time the tracker has been called *)

let[@inline never] rec serve state =
  match input_line stdin with
  | line -> state.served <- state.served + String.length line; serve state
  | exception End_of_file -> ()

let () =
  let state = { pending = Hashtbl.create 16; served = 0 } in
  for id = 1 to count do
    Hashtbl.replace state.pending id { id; body = String.make 50 'b'; headers = [ ("id", string_of_int id) ] };
    editor#edit id;
    ignore (resolve (string_of_int id))
  done;
  install_alarm ();
  Truth.settle ();
  List.iter (fun name -> Truth.count name count) [ "Hidden.request"; "Hidden.answer"; "Hidden.event"; "Hidden.Inner.note" ];
  List.iter (fun name -> Truth.count name 0) [ "Hidden.buyer"; "Hidden.seller" ];
  Truth.count "Hidden.draft" count;
  Truth.count "object Hidden.editor" 1;
  Truth.count "Hidden.tree" 2047;
  Truth.claim "retained\tvalues given to Gc.finalise\t300000\t1";
  Truth.claim "retained\tGc.Memprof\t400000\t1";
  sample ();
  Truth.ready ();
  serve state
