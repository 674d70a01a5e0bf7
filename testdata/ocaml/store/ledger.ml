(* Its interface hides variables, representations and what its functors make. *)

type order = { id : int; item : string; price : float; paid : bool; note : string option; grade : char }
type page = { order : order; mutable next : page option }
type t = { mutable first : page option }
type memo = { number : int; digits : string }

let memos : memo list ref = ref []
let create () = { first = None }
let add ledger order = ledger.first <- Some { order; next = ledger.first }

module Audit : sig
  val note : int -> unit
  val bytes : (Obj.t -> int) -> int
end = struct
  type line = Line of int * string

  let lines = Stack.create ()
  let note number = Stack.push (Line (number, string_of_int number)) lines
  let bytes measure = measure (Obj.repr lines)
end

let remember number =
  memos := { number; digits = string_of_int number } :: !memos;
  Audit.note number

let hidden_bytes measure = [ ("memos", measure (Obj.repr memos)); ("Audit.lines", Audit.bytes measure) ]

module Index = struct
  include Map.Make (String)

  let of_list pairs = of_seq (List.to_seq pairs)
end

module Ranked (Key : Set.OrderedType) = struct
  type t = Leaf | Branch of { key : Key.t; rest : t }

  let of_list keys = List.fold_left (fun rest key -> Branch { key; rest }) Leaf (List.sort Key.compare keys)
end
